package spread

import (
	"cmp"
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/member"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file brings each member Job in line with the plan that is recorded.

// A shareAction is the one write that a share needs.
type shareAction int

const (
	leaveAsItIs shareAction = iota
	createJob
	followParent
	releaseJob // from our finalizer, since its outcome is recorded
	deleteJob
)

// decideShare returns what to do for a share. found is the Job of its name in its member, or nil.
func decideShare(s planner.Share, parent, found *batchv1.Job) (shareAction, error) {
	parentIsDeleted := parent.DeletionTimestamp != nil
	if found == nil || !isJobOf(s, found, parent) {
		mustNeverRun := s.UID != "" || !s.IsOpen() || parentIsDeleted || isFailing(&parent.Status)
		if mustNeverRun {
			return leaveAsItIs, nil
		}
		return createJob, nameIsTaken(s, parent, found)
	}
	if parentIsDeleted {
		return deleteJob, nil
	}
	if !s.IsOpen() {
		return releaseJob, nil
	}
	hasEnded := kube.TerminalCondition(found) != nil || found.DeletionTimestamp != nil
	if hasEnded || equality.Semantic.DeepEqual(followingSpecOf(found), followingSpecOf(memberJob(parent, s, ""))) {
		return leaveAsItIs, nil
	}
	return followParent, nil
}

// nameIsTaken returns an error if some other Job has the share's name.
func nameIsTaken(s planner.Share, parent, found *batchv1.Job) error {
	if found == nil {
		return nil
	}
	if found.Labels[v1alpha1.LabelSpread] == string(parent.UID) {
		return fmt.Errorf("it is the same cluster as %s; delete MemberCluster %s",
			found.Annotations[v1alpha1.AnnotationMember], s.Member)
	}
	return fmt.Errorf("it has a Job %s that is not this share; delete that", s.Job)
}

// syncShares goes to all members side by side. It returns an error only if that is the hub's.
func (h *hub) syncShares(ctx context.Context, parent *batchv1.Job, plan planner.Plan) ([]observedShare, error) {
	shares := kube.Map(h.Kube, plan.Shares, func(s planner.Share) observedShare { return h.syncShare(ctx, parent, s) })
	for _, seen := range shares {
		if member.IsHubError(seen.err) {
			return nil, seen.err
		}
	}
	return shares, nil
}

func (h *hub) syncShare(ctx context.Context, parent *batchv1.Job, s planner.Share) observedShare {
	if s.End == planner.Moved {
		return observedShare{}
	}
	m := h.member(s.Member)
	if m == nil {
		return h.confirmRemoved(ctx, s.Member)
	}
	lostARace := func(err error) bool {
		return !member.IsHubError(err) && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err))
	}
	var seen observedShare
	err := m.UseIfReady(ctx, func(c *kube.Client) error {
		return reconcile.Repeat(lostARace, func() (err error) {
			seen, err = h.syncInMember(ctx, c, m, parent, s)
			return err
		})
	})
	seen.err = err
	return seen
}

// confirmRemoved looks once more for a member, since a parent that was read again may name one that is newer than our list.
func (h *hub) confirmRemoved(ctx context.Context, name string) observedShare {
	found, err := policy.List[v1alpha1.MemberCluster](ctx, h.Kube, policy.MemberClusters, kube.Query{Name: name})
	if len(found) == 0 && kube.IgnoreNotFound(err) == nil {
		return observedShare{memberRemoved: true}
	}
	return observedShare{err: member.OfHub(cmp.Or(err, kube.ErrChanged))}
}

func (h *hub) syncInMember(
	ctx context.Context, c *kube.Client, m *member.Member, parent *batchv1.Job, s planner.Share,
) (observedShare, error) {
	found, err := kube.Find[batchv1.Job](ctx, c, kube.Jobs.Ref(parent.Namespace, s.Job))
	if err != nil {
		return observedShare{}, err
	}
	seen := observedShare{wasRead: true}
	if found != nil && isJobOf(s, found, parent) {
		seen.job = found
	}
	action, err := decideShare(s, parent, found)
	if err != nil {
		return seen, err
	}

	switch action {
	case createJob:
		seen.job, err = h.createShare(ctx, c, m, parent, s)
	case followParent:
		err = h.updateShare(ctx, c, parent, s, found)
	case releaseJob, deleteJob:
		err = h.letGo(ctx, c, found, action)
	}
	return seen, err
}

func (h *hub) createShare(
	ctx context.Context, c *kube.Client, m *member.Member, parent *batchv1.Job, s planner.Share,
) (*batchv1.Job, error) {
	if !m.Reach.Includes(parent.Namespace, h.namespaceLabels) {
		return nil, errNotSelected
	}
	// The share may have been made, run and deleted since we read the parent. If so, the parent shows that by now.
	if err := h.requireUnchanged(ctx, parent); err != nil {
		return nil, err
	}
	job := memberJob(parent, s, h.identity)
	if err := c.Create(ctx, kube.Jobs, job); err != nil {
		return nil, err
	}
	return job, nil
}

func (h *hub) updateShare(ctx context.Context, c *kube.Client, parent *batchv1.Job, s planner.Share, job *batchv1.Job) error {
	// The member Job may differ because another pass has already brought it in line with a newer parent.
	if err := h.requireUnchanged(ctx, parent); err != nil {
		return err
	}
	patch := kube.PatchOf(kube.VersionOf(job))
	patch.Spec = followingSpecOf(memberJob(parent, s, h.identity))
	return c.Patch(ctx, kube.Jobs.Of(job), patch, nil)
}

// requireUnchanged stands in for a precondition on the parent, which a write in another cluster cannot have.
func (h *hub) requireUnchanged(ctx context.Context, parent *batchv1.Job) error {
	current, err := h.rereadParent(ctx, kube.Jobs.Of(parent), parent.UID)
	if current == nil || current.ResourceVersion != parent.ResourceVersion {
		return member.OfHub(cmp.Or(err, kube.ErrChanged))
	}
	return nil
}

// letGo takes our finalizer off a member Job, and deletes the Job too if that is the action.
func (h *hub) letGo(ctx context.Context, c *kube.Client, job *batchv1.Job, action shareAction) error {
	job, err := withFinalizer(ctx, c, job, false)
	if err == nil && action == deleteJob && job.DeletionTimestamp == nil && !policy.IsMarkedKeep(job) {
		err = c.Delete(ctx, kube.Jobs.Of(job), kube.VersionOf(job), metav1.DeletePropagationBackground)
		if err == nil {
			reason := "it is the share in " + job.Annotations[v1alpha1.AnnotationMember] + " of a Job that was deleted"
			h.LogDeletion(ctx, kube.Jobs.Of(job), job.UID, kube.Jobs.Ref(job.Namespace, job.Annotations[v1alpha1.AnnotationParent]), reason)
		}
	}
	return kube.IgnoreNotFound(err)
}
