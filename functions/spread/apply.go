package spread

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// tend takes one parent through rounds of steering its shares and recording what that shows, until nothing is new.
func (w *world) tend(ctx context.Context, parent *batchv1.Job) (next time.Time, err error) {
	for round := range 2 * policy.Attempts {
		if chore.OutOfTime(ctx) {
			break
		}
		var wrote bool
		next, wrote, err = w.round(ctx, parent, round == 0)
		if kube.IsStale(err) {
			if parent, err = w.reread(ctx, parent.Namespace, parent.Name, parent.UID); parent == nil {
				return time.Time{}, err
			}
			continue
		}
		if err != nil && !kube.IsUnavailable(err) { // a webhook on the hub, say: this Job's own fault
			w.report(ctx, parent, chore.Failed("the Job cannot be updated: "+err.Error()))
			return w.env.Now().Truncate(poll).Add(poll), nil
		}
		if err != nil || !wrote || w.env.Kube.DryRun {
			return next, err
		}
	}
	return w.env.Now(), nil
}

func (w *world) round(ctx context.Context, parent *batchv1.Job, first bool) (next time.Time, wrote bool, err error) {
	p, damaged := readPlan(parent)
	leaving, finished := parent.DeletionTimestamp != nil, kube.TerminalCondition(parent) != nil
	if !leaving && len(p.Shares) > 0 {
		if err := setFinalizer(ctx, w.env.Kube, parent, true); err != nil { // before any member Job, and again after a `kubectl replace`
			return next, false, err
		}
	}
	if !leaving && finished && first || leaving && !slices.Contains(parent.Finalizers, v1alpha1.SpreadFinalizer) {
		return next, false, nil
	}
	seen, err := w.steerAll(ctx, parent, p)
	if err != nil || finished && !leaving {
		return next, false, err
	}

	d := decide(parent, p, seen, w.env.Now())
	switch {
	case leaving:
		if next = d.leave(seen); next.IsZero() {
			return next, false, kube.IgnoreNotFound(setFinalizer(ctx, w.env.Kube, parent, false))
		}
	case damaged != nil:
		d.set(v1alpha1.ConditionSpread, policy.Health{Reason: "PlanDamaged", Message: damaged.Error()})
	default:
		if d.wantsPlacing() {
			usable, refusals, err := w.canvass(ctx, d)
			if err != nil {
				return next, false, err
			}
			d.place(usable, refusals)
		}
		next = d.conclude()
	}
	wrote, err = w.save(ctx, d)
	return next, wrote, err
}

// save stores the status, provided that nobody has written the parent since it was read.
func (w *world) save(ctx context.Context, d *decision) (wrote bool, err error) {
	if equality.Semantic.DeepEqual(d.status, &d.parent.Status) {
		return false, nil
	}
	changed := d.parent.DeepCopy()
	changed.Status = *d.status
	if err := w.env.Kube.Update(ctx, kube.Jobs.Of(changed).Sub("status"), changed); err != nil {
		return false, err
	}
	w.report(ctx, changed, d.news...)
	d.parent.ResourceVersion, d.parent.Status = changed.ResourceVersion, changed.Status
	return true, nil
}

func (w *world) report(ctx context.Context, parent *batchv1.Job, outcomes ...chore.Outcome) {
	policy.Report(ctx, w.env, &metav1.PartialObjectMetadata{TypeMeta: kube.Jobs.TypeMeta(), ObjectMeta: parent.ObjectMeta}, outcomes)
}

// canvass asks each member that the Job may use whether it would take it, so that no work
// is given to one that lacks the namespace or the right, or has a stranger of that name.
func (w *world) canvass(ctx context.Context, d *decision) (usable, refusals []string, err error) {
	errs := make([]error, len(w.members))
	sideBySide(w.members, func(i int, m *member) {
		switch {
		case !m.reach.Includes(d.parent.Namespace, w.namespaces):
			errs[i] = errNotSelected
		case !d.prefs.of(m.Name).takesWork():
			errs[i] = errors.New("the preferences give it nothing")
		default:
			trial := memberJob(d.parent, share{Member: m.Name, Job: d.plan.nextName(d.parent.Name, m.Name), Parallelism: 1, Completions: 1}, w.hub)
			errs[i] = m.use(ctx, func(c *kube.Client) error { return c.TryCreate(ctx, kube.Jobs, trial) })
		}
	})
	for i, m := range w.members {
		switch err := errs[i]; {
		case ofHub(err):
			return nil, nil, err
		case err != nil:
			refusals = append(refusals, fmt.Sprintf("%s: %v", m.Name, err))
		default:
			usable = append(usable, m.Name)
		}
	}
	return usable, refusals, nil
}

// setFinalizer adds or removes ours, on a parent or a member Job, provided that it is as it was read.
func setFinalizer(ctx context.Context, c *kube.Client, job *batchv1.Job, wanted bool) error {
	if slices.Contains(job.Finalizers, v1alpha1.SpreadFinalizer) == wanted {
		return nil
	}
	patch, finalizers := kube.PatchOf(kube.VersionOf(job)), slices.DeleteFunc(slices.Clone(job.Finalizers), func(f string) bool { return f == v1alpha1.SpreadFinalizer })
	if patch.Metadata.Finalizers = &finalizers; wanted {
		finalizers = append(finalizers, v1alpha1.SpreadFinalizer)
	}
	var reply batchv1.Job
	if err := c.Patch(ctx, kube.Jobs.Of(job), patch, &reply); err != nil {
		return err
	}
	job.ResourceVersion, job.Finalizers = reply.ResourceVersion, finalizers
	return nil
}
