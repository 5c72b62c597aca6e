package spread

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/member"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// checkTask finds out whether a member is ready, and clears up the Jobs that are left over there.
func (h *hub) checkTask(m *member.Member) reconcile.Task {
	return reconcile.Task{
		Apply: func(ctx context.Context) error { return h.check(ctx, m) },
		Done: func(err error) {
			if reconcile.IsFault(err) {
				h.LookAt(reconcile.NextMultiple(h.Now(), poll))
			}
		},
	}
}

func (h *hub) check(ctx context.Context, m *member.Member) error {
	var jobs []*batchv1.Job
	err := m.Use(ctx, func(c *kube.Client) (err error) {
		jobs, err = h.listOwnJobs(ctx, c)
		return err
	})
	if member.IsHubError(err) {
		return err
	}
	m.HasAnswered = err == nil
	parents := map[types.UID]*batchv1.Job{}
	for _, parent := range h.parents {
		parents[parent.UID] = parent
	}
	return kube.Each(h.Kube, jobs, func(job *batchv1.Job) error {
		return h.clearUp(ctx, m, job, parents[parentUID(job)])
	})
}

func (h *hub) listOwnJobs(ctx context.Context, c *kube.Client) ([]*batchv1.Job, error) {
	selector := fmt.Sprintf("%s,%s=%s", v1alpha1.LabelSpread, v1alpha1.LabelCluster, h.identity)
	jobs, err := kube.All[batchv1.Job](ctx, c, kube.Jobs, kube.Query{Selector: selector})
	switch {
	case err == nil, member.GotNoAnswer(err), apierrors.IsUnauthorized(err):
		return jobs, err
	case apierrors.IsForbidden(err):
		return nil, member.NewFault(member.ReasonForbidden,
			"its credentials may not list Jobs in all namespaces; apply config/spread/member there")
	}
	return nil, member.NewFault(member.ReasonUnreachable, "its server does not list Jobs; check its health, and the kubeconfig's server")
}

func parentUID(memberJob *batchv1.Job) types.UID {
	return types.UID(memberJob.Labels[v1alpha1.LabelSpread])
}

// clearUp looks after a member Job that no parent may be looking after. listedParent is nil if the pass saw none.
func (h *hub) clearUp(ctx context.Context, m *member.Member, job, listedParent *batchv1.Job) error {
	parentName := job.Annotations[v1alpha1.AnnotationParent]
	isSomeonesCopy := parentName == "" || job.Annotations[v1alpha1.AnnotationShare] != job.Namespace+"/"+job.Name
	if isSomeonesCopy || decideLeftOver(job, listedParent) == leaveAsItIs {
		return nil
	}
	// The member's list is newer than ours of the parents, so only a fresh read can show that a Job is left over.
	parent, err := h.rereadParent(ctx, kube.Jobs.Ref(job.Namespace, parentName), parentUID(job))
	if err != nil {
		return err
	}
	action := decideLeftOver(job, parent)
	if action == leaveAsItIs {
		return nil
	}
	if err := m.Use(ctx, func(c *kube.Client) error { return h.letGo(ctx, c, job, action) }); err != nil {
		logging.FromContext(ctx).Warnw("a member Job that is left over could not be cleared up",
			"member", m.Name, "job", kube.Jobs.Of(job).String(), "error", err)
	}
	return nil
}

// decideLeftOver releases a member Job whose outcome is recorded, and deletes one that is no longer anyone's share.
// The parent is nil if it has gone.
func decideLeftOver(job, parent *batchv1.Job) shareAction {
	if parent == nil {
		return deleteJob
	}
	plan, _ := readPlan(parent)
	if len(plan.Shares) == 0 {
		return leaveAsItIs // a record that is missing or damaged proves nothing
	}
	i := slices.IndexFunc(plan.Shares, func(s planner.Share) bool { return isJobOf(s, job, parent) })
	if i < 0 || plan.Shares[i].End == planner.Moved {
		return deleteJob
	}
	if !plan.Shares[i].IsOpen() && slices.Contains(job.Finalizers, v1alpha1.SpreadFinalizer) {
		return releaseJob
	}
	return leaveAsItIs
}
