package cleanup

import (
	"context"
	"slices"

	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// findLeftovers returns the objects of a namespace, or of all, that policies and entries which are gone have announced.
// Nothing names their kinds any more, so it looks in all that the install lets us announce.
func findLeftovers(ctx context.Context, env reconcile.Env, namespace string) []*kinds.Object {
	env.Kube = env.Kube.NotUrgent()
	found, err := leftoverSearch{env: env, namespace: namespace}.find(ctx)
	if err != nil {
		logging.FromContext(ctx).Warnw("could not look for announcements that no longer hold", "error", err)
	}
	return found
}

type leftoverSearch struct {
	env       reconcile.Env
	namespace string
}

func (l leftoverSearch) find(ctx context.Context) ([]*kinds.Object, error) {
	c := l.env.Kube
	resources, err := c.Permitted(ctx, l.namespace, "list", "patch", "delete")
	if len(resources) == 0 {
		return nil, err
	}
	announced := slices.Concat(kube.Map(c, resources, func(r kube.Served) []*kinds.Object { return l.announcedOf(ctx, r.Resource) })...)
	if len(announced) == 0 {
		return nil, nil
	}

	// The policies are read last, so that none is missed which has made one of these announcements.
	policies, err := policy.ListActingIn[policy.Cleanup](ctx, c, PolicyKinds, l.namespace)
	if err != nil {
		return nil, err
	}
	entries := newObservation(policies, nil).entriesByKind()
	return slices.DeleteFunc(announced, func(o *kinds.Object) bool {
		isItsOwn := func(e *verdict.Entry) bool { return e.HasAnnounced(o) }
		return !o.HasOwnAnnouncement() || slices.ContainsFunc(entries[o.Kind.Resource.GroupKind()], isItsOwn)
	}), nil
}

// announcedOf leaves a kind that does not answer to the next search.
func (l leftoverSearch) announcedOf(ctx context.Context, resource kube.Resource) []*kinds.Object {
	if resource.ClusterScoped && (resource != kube.Namespaces || l.namespace != "") {
		return nil
	}
	query := kube.Query{Namespace: l.namespace, Selector: v1alpha1.LabelAnnounced}
	return kinds.ReadMetadata(ctx, l.env, resource, query)
}
