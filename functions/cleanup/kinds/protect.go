package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

const reasonProtected = "Protected"

// A protector returns a reason for each of the objects that always stays. If it cannot find out, none may go.
type protector func(ctx context.Context, env reconcile.Env, objects []*Object) (map[*Object]*Reason, error)

// queriesAround returns one for the namespace of each object.
func queriesAround(objects []*Object, selector string) []kube.Query {
	queries := make([]kube.Query, len(objects))
	for i, o := range objects {
		queries[i] = kube.Query{Namespace: o.Home(), Selector: selector}
	}
	return queries
}

// A keeper is a sort of object that keeps its Namespace.
type keeper struct {
	resource kube.Resource
	selector string
	// what it is, in a reason.
	what string
	// is picks among those that the selector matches, unless it is nil.
	is func(metav1.Object) bool
}

func protectNamespaces(ctx context.Context, env reconcile.Env, namespaces []*Object) (map[*Object]*Reason, error) {
	keepers, err := findKeepers(ctx, env.Kube)
	if err != nil {
		return nil, err
	}
	reasons := map[*Object]*Reason{}
	for _, t := range keepers {
		held := kube.Gather(ctx, env.Kube, t.resource, queriesAround(namespaces, t.selector), func(o *kube.Metadata) (string, bool) {
			return o.Name, (t.is == nil || t.is(o)) && !isRestoredByDrill(o)
		})
		if err := held.Failure(AnyError); err != nil {
			return nil, fmt.Errorf("looking for what keeps a Namespace: %w", err)
		}
		for _, namespace := range namespaces {
			if names := held.In(namespace.Name, ""); len(names) > 0 && reasons[namespace] == nil {
				reasons[namespace] = Because(reasonProtected, "it holds %s %s, %s", t.resource.Kind, names[0], t.what)
			}
		}
	}
	for _, namespace := range namespaces {
		if namespace.Name == metav1.NamespaceDefault || policy.IsSystem(namespace.Name, env.OwnNamespaces()) {
			reasons[namespace] = Because(reasonProtected, "the cluster or Upkeep needs it")
		}
	}
	return reasons, nil
}

func findKeepers(ctx context.Context, c *kube.Client) ([]keeper, error) {
	keepers := []keeper{
		{resource: policy.BackupSchedules, what: "which makes backups"},
		{resource: kube.PVCs, what: "which is marked " + v1alpha1.Keep, is: policy.IsMarkedKeep},
	}
	backupKinds, err := findBackupKinds(ctx, c)
	for _, r := range backupKinds {
		keepers = append(keepers, keeper{resource: r, selector: v1alpha1.LabelSchedule, what: "which is a backup"})
	}
	return keepers, err
}

// findBackupKinds returns the built-in ones that are installed. A backup can outlive its schedule, and then
// nothing says which other kinds have some. So it adds all those that the install lets us list.
func findBackupKinds(ctx context.Context, c *kube.Client) ([]kube.Resource, error) {
	permitted, err := c.Permitted(ctx, "", "list")
	if err != nil {
		return nil, err
	}
	var found []kube.Resource
	for _, r := range permitted {
		canBeABackup := !r.ClusterScoped && slices.Contains(r.Verbs, "create") && r.Group != v1alpha1.GroupVersion.Group
		if canBeABackup && !catalog.Of(r.GroupKind()).IsBackup {
			found = append(found, r.Resource)
		}
	}
	for _, k := range catalog.Backups() {
		r, err := c.Discover(ctx, k.GroupKind().WithVersion(""), "")
		if errors.Is(err, kube.ErrNotInstalled) {
			continue
		}
		if err != nil {
			return nil, err
		}
		found = append(found, r)
	}
	return found, nil
}

// AnyError picks every error of a list.
func AnyError(error) bool { return true }
