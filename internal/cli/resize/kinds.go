package resize

import (
	"context"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file finds the kinds that a cluster has for Upkeep to resize, and reads their objects.

// servedKinds are those of one cluster.
type servedKinds struct {
	// resizable have a row, or /scale.
	resizable []*kinds.Kind
	// custom are all that a policy's sleep may have put to sleep. Only the objects themselves can say so.
	custom     []kube.Resource
	shortNames map[kube.Resource][]string
}

// discover leaves out a group that does not answer.
func discover(ctx context.Context, c *kube.Client) (servedKinds, error) {
	all, err := c.ServedInGroups(ctx, func(group string) bool { return group != "" })
	if len(all) == 0 {
		return servedKinds{}, err
	}
	found := servedKinds{shortNames: map[kube.Resource][]string{}}
	for _, served := range all {
		if served.ClusterScoped {
			continue
		}
		hasRow := kinds.RowOf(served.GroupKind()) != nil
		kind := kinds.Of(served.Resource)
		found.shortNames[kind.Resource] = served.ShortNames
		if hasRow || slices.Contains(served.Subresources, "scale") {
			found.resizable = append(found.resizable, kind)
		}
		if !hasRow && policy.IsCustom(served.Group) && slices.Contains(served.Verbs, "patch") {
			found.custom = append(found.custom, served.Resource)
		}
	}
	return found, nil
}

// read returns the objects of a namespace, or of all. Those that a sleep has put to sleep come last,
// so that they replace what was read of them as objects with /scale.
func (k servedKinds) read(ctx context.Context, c *kube.Client, namespace string) (objects []*kinds.Object, warnings []error, _ error) {
	for _, kind := range k.resizable {
		found, err := list(ctx, c, kind, kube.Query{Namespace: namespace})
		if kube.IsUnavailable(err) && slices.Contains(kinds.BuiltIn, kind) {
			return nil, nil, err
		}
		if err != nil {
			warnings = append(warnings, err)
		}
		objects = append(objects, found...)
	}
	asleep := kube.Map(c, k.custom, func(r kube.Resource) []*kinds.Object {
		// Few users may list every custom kind, and a warning for each would bury the rest.
		found, _ := list(ctx, c, kinds.AsleepKind(r), kube.Query{Namespace: namespace, Selector: v1alpha1.LabelSavedSwitch})
		return found
	})
	return append(objects, slices.Concat(asleep...)...), warnings, nil
}

func list(ctx context.Context, c *kube.Client, kind *kinds.Kind, q kube.Query) ([]*kinds.Object, error) {
	gathered := kind.Gather(ctx, c, q)
	return gathered.All(), gathered.Err(q)
}
