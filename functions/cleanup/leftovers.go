package cleanup

import (
	"context"
	"slices"
	"time"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// leftoverWork withdraws the announcements of policies and entries that are gone. Nothing names their
// kinds any more, so it looks in all that the install lets us announce. It is a tenant of its own in the pass.
type leftoverWork struct {
	pass *reconcile.Pass
	// namespace is empty for all.
	namespace string
	found     []*Object
}

func (*leftoverWork) Name() string                                { return "" }
func (*leftoverWork) Policies() []policy.Policy                   { return nil }
func (*leftoverWork) Statuses(context.Context) []reconcile.Status { return nil }

func (l *leftoverWork) Observe(ctx context.Context) {
	var err error
	if l.found, err = l.find(kube.NotUrgent(ctx)); err != nil {
		logging.FromContext(ctx).Warnw("could not look for announcements that no longer hold", "error", err)
	}
}

func (l *leftoverWork) Decide(context.Context) ([]reconcile.Task, time.Time) {
	return withdrawals(l.pass.Env, l.found), time.Time{}
}

func (l *leftoverWork) find(ctx context.Context) ([]*Object, error) {
	c := l.pass.Kube
	resources, err := c.Permitted(ctx, l.namespace, "list", "patch", "delete")
	if len(resources) == 0 {
		return nil, err
	}
	announced := slices.Concat(kube.Map(c, resources, func(r kube.Served) []*Object { return l.announcedOf(ctx, r.Resource) })...)
	if len(announced) == 0 {
		return nil, nil
	}

	// The policies are read last, so that none is missed which has made one of these announcements.
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, c, PolicyKinds, l.namespace)
	if err != nil {
		return nil, err
	}
	entries := newObservation(policies, nil).entriesByKind()
	return slices.DeleteFunc(announced, func(o *Object) bool {
		isItsOwn := func(e *Entry) bool { return e.hasAnnounced(o) }
		return !o.hasOwnAnnouncement() || slices.ContainsFunc(entries[o.kind.resource.GroupKind()], isItsOwn)
	}), nil
}

// announcedOf leaves a kind that does not answer to the next search.
func (l *leftoverWork) announcedOf(ctx context.Context, resource kube.Resource) []*Object {
	if resource.ClusterScoped && (resource != kube.Namespaces || l.namespace != "") {
		return nil
	}
	query := kube.Query{Namespace: l.namespace, Selector: v1alpha1.LabelAnnounced}
	r := reader{env: l.pass.Env, kind: &kind{resource: resource}, queries: []kube.Query{query}}
	return r.gatherMetadata(ctx).All()
}
