package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

var errNotSelected = errors.New("its namespaceSelector does not pick this namespace")

// steerAll brings each member Job in line with the recorded plan, without waiting for any other.
func (w *world) steerAll(ctx context.Context, parent *batchv1.Job, p plan) ([]sighting, error) {
	seen := make([]sighting, len(p.Shares))
	sideBySide(p.Shares, func(i int, s share) {
		m := w.member(s.Member)
		switch {
		case s.End == moved:
		case m == nil:
			// A parent that was read again may name a member that is newer than our list.
			found, err := policy.List[v1alpha1.MemberCluster](ctx, w.env.Kube, policy.MemberClusters, kube.Query{Name: s.Member})
			if seen[i].removed = len(found) == 0 && kube.IgnoreNotFound(err) == nil; !seen[i].removed {
				seen[i].err = hubError{cmp.Or(err, kube.ErrChanged)}
			}
		default:
			seen[i].err = m.use(ctx, func(c *kube.Client) (err error) {
				for range policy.Attempts {
					err = w.steer(ctx, c, m, parent, s, &seen[i])
					if ofHub(err) || !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
						break
					}
				}
				return err
			})
		}
	})
	for _, s := range seen {
		if ofHub(s.err) {
			return nil, s.err
		}
	}
	return seen, nil
}

func (w *world) steer(ctx context.Context, c *kube.Client, m *member, parent *batchv1.Job, s share, seen *sighting) error {
	found, err := kube.All[batchv1.Job](ctx, c, kube.Jobs, kube.Query{Namespace: parent.Namespace, Name: s.Job})
	if *seen = (sighting{read: err == nil}); err != nil {
		return err
	}
	if len(found) > 0 && s.is(found[0], parent) {
		seen.job = found[0]
	}
	want, leaving := memberJob(parent, s, w.hub), parent.DeletionTimestamp != nil
	switch job := seen.job; {
	case job == nil && (s.UID != "" || s.End != "" || leaving || holding(&parent.Status, batchv1.JobFailureTarget) != nil):
		return nil
	case job == nil && len(found) > 0 && found[0].Labels[v1alpha1.LabelSpread] == string(parent.UID):
		return fmt.Errorf("it is the same cluster as %s; delete MemberCluster %s", found[0].Annotations[v1alpha1.AnnotationMember], s.Member)
	case job == nil && len(found) > 0:
		return fmt.Errorf("it has a Job %s that is not this share; delete that", s.Job)
	case job == nil && !m.reach.Includes(parent.Namespace, w.namespaces):
		return errNotSelected
	case job == nil:
		// Had it been made and deleted before our look, the parent would show that by now.
		if now, err := w.reread(ctx, parent.Namespace, parent.Name, parent.UID); now == nil || now.ResourceVersion != parent.ResourceVersion {
			return hubError{cmp.Or(err, kube.ErrChanged)}
		}
		if err = c.Create(ctx, kube.Jobs, want); err == nil {
			seen.job = want
		}
		return err
	case leaving:
		return remove(ctx, c, job)
	case s.End != "":
		return kube.IgnoreNotFound(setFinalizer(ctx, c, job, false))
	case kube.TerminalCondition(job) != nil || job.DeletionTimestamp != nil || equality.Semantic.DeepEqual(mutableOf(job), mutableOf(want)):
		return nil
	default:
		patch := kube.PatchOf(kube.VersionOf(job))
		patch.Spec = mutableOf(want)
		return c.Patch(ctx, kube.Jobs.Of(job), patch, nil)
	}
}

func remove(ctx context.Context, c *kube.Client, job *batchv1.Job) error {
	err := setFinalizer(ctx, c, job, false)
	if err == nil && job.DeletionTimestamp == nil && !policy.IsMarkedKeep(job) {
		err = c.Delete(ctx, kube.Jobs.Of(job), kube.VersionOf(job), metav1.DeletePropagationBackground)
	}
	return kube.IgnoreNotFound(err)
}

// tidy looks after a member Job that no parent may be looking after: it releases one
// whose outcome is recorded, and deletes one that is no longer anyone's share.
func (w *world) tidy(ctx context.Context, m *member, job *batchv1.Job) error {
	uid, name := types.UID(job.Labels[v1alpha1.LabelSpread]), job.Annotations[v1alpha1.AnnotationParent]
	if name == "" || job.Annotations[v1alpha1.AnnotationShare] != job.Namespace+"/"+job.Name {
		return nil // someone's copy
	}
	if i := slices.IndexFunc(w.parents, func(p *batchv1.Job) bool { return p.UID == uid }); i >= 0 && leftOver(job, w.parents[i]) == nil {
		return nil
	}
	// The member's list is newer than ours of the parents, so only a fresh read can condemn it.
	parent, err := w.reread(ctx, job.Namespace, name, uid)
	if mend := leftOver(job, parent); err == nil && mend != nil {
		if err := m.try(ctx, func(c *kube.Client) error { return mend(ctx, c, job) }); err != nil {
			logging.FromContext(ctx).Warnw("a member Job that is left over could not be tidied", "member", m.Name, "job", kube.Jobs.Of(job).String(), "error", err)
		}
	}
	return err
}

// leftOver returns what is to be done with a member Job, if anything. The parent is nil if it has gone.
func leftOver(job, parent *batchv1.Job) func(context.Context, *kube.Client, *batchv1.Job) error {
	if parent == nil {
		return remove
	}
	p, _ := readPlan(parent)
	switch i := slices.IndexFunc(p.Shares, func(s share) bool { return s.is(job, parent) }); {
	case len(p.Shares) == 0: // the record is missing, which proves nothing
	case i < 0 || p.Shares[i].End == moved:
		return remove
	case p.Shares[i].End != "" && slices.Contains(job.Finalizers, v1alpha1.SpreadFinalizer):
		return func(ctx context.Context, c *kube.Client, job *batchv1.Job) error {
			return setFinalizer(ctx, c, job, false)
		}
	}
	return nil
}
