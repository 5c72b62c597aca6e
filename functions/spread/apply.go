package spread

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// maxRounds bounds how often a pass goes from a new status to the members again.
const maxRounds = 10

// parentWork is what a pass does for one parent.
type parentWork struct {
	*hub
	// parent is as it was last read or written, or nil if it has gone.
	parent *batchv1.Job
	// hasSeenItRun says that the parent was not finished when the pass first read it.
	hasSeenItRun bool
	err          error
}

func (w *parentWork) task() reconcile.Task {
	return reconcile.Task{Apply: w.apply, Refresh: w.refresh, Done: func(err error) { w.err = err }}
}

// apply brings the shares in line and records what that shows, in rounds, until nothing is new.
func (w *parentWork) apply(ctx context.Context) error {
	for range maxRounds {
		if w.parent == nil || !w.needsWork() {
			return nil
		}
		wrote, err := w.round(ctx)
		if err != nil || !wrote || w.Kube.DryRun {
			return err
		}
	}
	return reconcile.ErrPostponed
}

func (w *parentWork) needsWork() bool {
	isDeleted := w.parent.DeletionTimestamp != nil
	return !isDeleted || slices.Contains(w.parent.Finalizers, v1alpha1.SpreadFinalizer)
}

func (w *parentWork) round(ctx context.Context) (wrote bool, err error) {
	s := situation{}
	s.plan, s.planErr = readPlan(w.parent)
	isDeleted := w.parent.DeletionTimestamp != nil
	if !isDeleted && len(s.plan.Shares) > 0 {
		// The finalizer comes before any member Job, and again after a `kubectl replace`.
		held, err := withFinalizer(ctx, w.Kube, w.parent, true)
		if err != nil {
			return false, err
		}
		w.parent = held
	}

	// A parent that has just finished takes one more round, which releases its member Jobs.
	isOver := kube.TerminalCondition(w.parent) != nil && !isDeleted
	if isOver && !w.hasSeenItRun {
		return false, nil
	}
	w.hasSeenItRun = true
	s.parent = w.parent
	if s.shares, err = w.syncShares(ctx, s.parent, s.plan); err != nil || isOver {
		return false, err
	}

	d, err := w.decide(ctx, s)
	if err != nil {
		return false, err
	}
	if d.releaseParent {
		_, err := withFinalizer(ctx, w.Kube, w.parent, false)
		return false, kube.IgnoreNotFound(err)
	}
	if wrote, err = w.save(ctx, d); !wrote || w.Kube.DryRun {
		w.LookAt(d.next)
	}
	return wrote, err
}

// decide asks the members for offers if, and only if, there is work to place.
func (w *parentWork) decide(ctx context.Context, s situation) (decision, error) {
	s.now = w.Now()
	d := decide(s)
	if !d.needsOffers {
		return d, nil
	}
	var err error
	if s.offers, err = w.askMembers(ctx, s.parent, s.plan); err != nil {
		return decision{}, err
	}
	s.planErr = s.offers.planLost
	return decide(s), nil
}

// save stores the status, provided that nobody has written the parent since it was read.
func (w *parentWork) save(ctx context.Context, d decision) (wrote bool, err error) {
	if equality.Semantic.DeepEqual(d.status, &w.parent.Status) {
		return false, nil
	}
	changed := w.parent.DeepCopy()
	d.status.DeepCopyInto(&changed.Status)
	if err := w.Kube.Update(ctx, kube.Jobs.Of(changed).Sub("status"), changed); err != nil {
		return false, err
	}
	w.parent = changed
	w.ReportAll(ctx, w.subject(), d.news)
	return true, nil
}

// subject is the parent as reports name it. A Job that was read as protobuf does not know its kind.
func (w *parentWork) subject() reconcile.Object {
	return &metav1.PartialObjectMetadata{TypeMeta: kube.Jobs.TypeMeta(), ObjectMeta: w.parent.ObjectMeta}
}

func (w *parentWork) refresh(ctx context.Context) error {
	current, err := w.rereadParent(ctx, kube.Jobs.Of(w.parent), w.parent.UID)
	if err == nil {
		w.parent = current
	}
	return err
}

// withFinalizer adds or removes ours, on a parent or a member Job, provided that it is as it was read.
// It returns the Job as it is then.
func withFinalizer(ctx context.Context, c *kube.Client, job *batchv1.Job, wanted bool) (*batchv1.Job, error) {
	if slices.Contains(job.Finalizers, v1alpha1.SpreadFinalizer) == wanted {
		return job, nil
	}
	changed := job.DeepCopy()
	changed.Finalizers = slices.DeleteFunc(changed.Finalizers, func(f string) bool { return f == v1alpha1.SpreadFinalizer })
	if wanted {
		changed.Finalizers = append(changed.Finalizers, v1alpha1.SpreadFinalizer)
	}
	patch := kube.PatchOf(kube.VersionOf(job))
	patch.Metadata.Finalizers = &changed.Finalizers
	var reply batchv1.Job
	if err := c.Patch(ctx, kube.Jobs.Of(job), patch, &reply); err != nil {
		return nil, err
	}
	changed.ResourceVersion = reply.ResourceVersion
	return changed, nil
}
