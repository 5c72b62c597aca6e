package spread

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// world is what a pass has seen of the hub.
type world struct {
	env        chore.Env
	parents    []*batchv1.Job
	members    []*member
	namespaces policy.Namespaces
	hub        string // its identity, since a member may serve several hubs
}

func readParent(job *batchv1.Job) (*batchv1.Job, bool) {
	return job, ptr.Deref(job.Spec.ManagedBy, "") == v1alpha1.SpreadManager
}

// observe returns no world if the scope holds nothing to do.
func (f *Function) observe(ctx context.Context, scope chore.Scope) (w *world, err error) {
	c, w := f.env.Kube, &world{env: f.env}
	var members kube.Query
	switch {
	case scope.About(policy.MemberClusters):
		members.Name = scope.Name
	case scope.Ping(), scope.About(kube.Jobs):
		if w.parents, err = kube.List(ctx, c, kube.Jobs, scope.Query(), readParent); err != nil || len(w.parents) == 0 && !scope.Picks(policy.MemberClusters) {
			return nil, err
		}
	default:
		return nil, nil
	}

	// After the parents, or a member that is newer than this list would look removed.
	clusters, err := policy.List[v1alpha1.MemberCluster](ctx, c, policy.MemberClusters, members)
	if kube.IgnoreNotFound(err) != nil { // without their CRD, there are no members
		return nil, err
	}
	for _, cluster := range clusters {
		w.members = append(w.members, newMember(ctx, f.env, cluster))
	}
	if len(clusters) == 0 {
		return w, nil
	}
	if w.hub, err = c.Identity(ctx); err == nil && len(w.parents) > 0 {
		w.namespaces, err = policy.ReadNamespaces(ctx, c, scope.Namespace)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

func (w *world) member(name string) *member {
	if i := slices.IndexFunc(w.members, func(m *member) bool { return m.Name == name }); i >= 0 {
		return w.members[i]
	}
	return nil
}

// reread returns the parent as it is now, or nil if it has gone.
func (w *world) reread(ctx context.Context, namespace, name string, uid types.UID) (*batchv1.Job, error) {
	found, err := kube.All[batchv1.Job](ctx, w.env.Kube, kube.Jobs, kube.Query{Namespace: namespace, Name: name})
	if len(found) == 0 || found[0].UID != uid {
		return nil, err
	}
	return found[0], nil
}
