package spread

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/member"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// An observation is what the namespaces of a pass share.
type observation struct {
	parents         []*batchv1.Job
	members         []*member.Member
	namespaceLabels policy.NamespaceLabels
	// identity tells the hub's Jobs from those of other hubs that use the same member.
	identity string
}

func observe(ctx context.Context, env reconcile.Env, namespace string) (_ *observation, err error) {
	o := &observation{}
	if o.parents, err = kube.List(ctx, env.Kube, kube.Jobs, kube.Query{Namespace: namespace}, readParent); err != nil {
		return nil, err
	}
	// The members are read after the parents, or one that is newer than the list would look removed.
	clusters, err := policy.List[v1alpha1.MemberCluster](ctx, env.Kube, policy.MemberClusters, kube.Query{})
	if len(clusters) == 0 {
		return o, kube.IgnoreNotFound(err) // without their CRD, there are no members
	}
	for _, cluster := range clusters {
		o.members = append(o.members, member.New(env, cluster.Object))
	}
	if o.identity, err = env.Kube.Identity(ctx); err != nil || len(o.parents) == 0 {
		return o, err
	}
	o.namespaceLabels, err = policy.ReadNamespaces(ctx, env.Kube, namespace)
	return o, err
}

func readParent(job *batchv1.Job) (*batchv1.Job, bool) {
	return job, ptr.Deref(job.Spec.ManagedBy, "") == v1alpha1.SpreadManager
}

// member returns nil if the pass has seen none of that name.
func (h *hub) member(name string) *member.Member {
	for _, m := range h.members {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// rereadParent returns the parent as it is now, or nil if it has gone.
func (h *hub) rereadParent(ctx context.Context, ref kube.Ref, uid types.UID) (*batchv1.Job, error) {
	parent, err := kube.Find[batchv1.Job](ctx, h.Kube, ref)
	if parent == nil || parent.UID != uid {
		return nil, err
	}
	return parent, nil
}

func readPlan(parent *batchv1.Job) (planner.Plan, error) {
	var plan planner.Plan
	record := findCondition(&parent.Status, v1alpha1.ConditionPlan)
	// The member that has shown a plan to be lost may not answer next time.
	health := findCondition(&parent.Status, v1alpha1.ConditionSpread)
	if record == nil && health != nil && health.Reason == reasonPlanDamaged {
		return plan, errors.New(health.Message)
	}
	if record != nil && json.Unmarshal([]byte(record.Message), &plan) != nil {
		return planner.Plan{}, fmt.Errorf("condition %s has been damaged, so it is not known what runs where; delete the Job",
			v1alpha1.ConditionPlan)
	}
	return plan, nil
}

// offers are the members' answers to whether they would take a Job.
type offers struct {
	usable []string
	// refusals say why each of the others is not.
	refusals []string
	// planLost is set if a member has a share of a parent that has no plan.
	planLost error
}

var (
	errNotSelected  = errors.New("its namespaceSelector does not pick this namespace")
	errNotPreferred = errors.New("the preferences give it nothing")
	errHasShare     = errors.New("it has a share of this Job already")
)

// askMembers tries the Job as a dry run in each member that it may use. That way, no work is
// given to one that lacks the namespace or the right, or has another Job of that name.
func (h *hub) askMembers(ctx context.Context, parent *batchv1.Job, plan planner.Plan) (*offers, error) {
	prefs, _ := planner.ReadPreferences(parent.Annotations) // with bad ones, nothing is placed
	answers := kube.Map(h.Kube, h.members, func(m *member.Member) error {
		if !m.Reach.Includes(parent.Namespace, h.namespaceLabels) {
			return errNotSelected
		}
		if !prefs.Of(m.Name).TakesWork() {
			return errNotPreferred
		}
		share := planner.Share{Member: m.Name, Job: nextShareName(plan, parent, m.Name), Parallelism: 1, Completions: 1}
		err := m.UseIfReady(ctx, func(c *kube.Client) error {
			return c.TryCreate(ctx, kube.Jobs, memberJob(parent, share, h.identity))
		})
		if err != nil {
			return cmp.Or(checkHasNoShare(ctx, m, parent, plan), err)
		}
		return nil
	})
	all := &offers{}
	for i, m := range h.members {
		switch err := answers[i]; {
		case member.IsHubError(err):
			return nil, err
		case errors.Is(err, errHasShare):
			all.planLost = fmt.Errorf("condition %s is gone, though %s has a share, so it is not known what runs where; delete the Job",
				v1alpha1.ConditionPlan, m.Name)
		case err != nil:
			all.refusals = append(all.refusals, fmt.Sprintf("%s: %v", m.Name, err))
		default:
			all.usable = append(all.usable, m.Name)
		}
	}
	return all, nil
}

// checkHasNoShare keeps a parent whose status has been erased from being placed a second time.
// A plan is stored before any share is made, so a share without one shows that the plan was lost.
func checkHasNoShare(ctx context.Context, m *member.Member, parent *batchv1.Job, plan planner.Plan) error {
	if len(plan.Shares) > 0 {
		return nil
	}
	var found *batchv1.Job
	// A member that cannot be read shows nothing, and the caller has its own reason not to use it.
	_ = m.UseIfReady(ctx, func(c *kube.Client) (err error) {
		found, err = kube.Find[batchv1.Job](ctx, c, kube.Jobs.Ref(parent.Namespace, parent.Name))
		return err
	})
	if found != nil && parentUID(found) == parent.UID {
		return errHasShare
	}
	return nil
}
