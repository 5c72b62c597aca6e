package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

// planInputs are the policies to plan for.
type planInputs struct {
	scales   []policy.Stored[policy.Scale]
	cleanups []policy.Stored[policy.Cleanup]
	backups  []policy.Stored[v1alpha1.BackupSchedule]
	// pings, calendars and overrides come only from files. Against a cluster, each function reads those that it needs.
	pings     []policy.Stored[policy.PingSource]
	calendars []policy.Stored[v1alpha1.Calendar]
	overrides []policy.Stored[override.Stored]
}

// An inputKind is a kind that plan takes from files.
type inputKind struct {
	resource kube.Resource
	add      func(*manifest.Object) error
}

func (in *planInputs) kinds() []inputKind {
	return []inputKind{
		{resource: policy.ScaleSchedules, add: appendTo(&in.scales)},
		{resource: policy.ClusterScaleSchedules, add: appendTo(&in.scales)},
		{resource: policy.CleanupPolicies, add: appendTo(&in.cleanups)},
		{resource: policy.ClusterCleanupPolicies, add: appendTo(&in.cleanups)},
		{resource: policy.BackupSchedules, add: appendTo(&in.backups)},
		{resource: policy.ClusterBackupSchedules, add: appendTo(&in.backups)},
		{resource: kube.PingSources, add: appendTo(&in.pings)},
		{resource: policy.Calendars, add: appendTo(&in.calendars)},
		{resource: policy.Overrides, add: appendTo(&in.overrides)},
		{resource: policy.ClusterOverrides, add: appendTo(&in.overrides)},
	}
}

// appendTo returns a function that decodes an object and appends it to list.
func appendTo[T any](list *[]policy.Stored[T]) func(*manifest.Object) error {
	return func(object *manifest.Object) error {
		decoded := new(T)
		if err := object.Into(decoded); err != nil {
			return fmt.Errorf("%s: %w", object, err)
		}
		*list = append(*list, policy.Stored[T]{Object: decoded})
		return nil
	}
}

func (in *planInputs) kindOf(object *manifest.Object) (_ inputKind, found bool) {
	for _, kind := range in.kinds() {
		if kind.resource.GroupKind() == object.GroupVersionKind().GroupKind() {
			return kind, true
		}
	}
	return inputKind{}, false
}

func listPlanInputs(ctx context.Context, c *cluster.Cluster) (*planInputs, error) {
	scales, err := c.ScalePolicies(ctx)
	if err != nil {
		return nil, err
	}
	cleanups, err := cluster.ListPolicies[policy.Cleanup](ctx, c, cleanup.PolicyKinds...)
	if err != nil {
		return nil, err
	}
	backups, err := cluster.ListPolicies[v1alpha1.BackupSchedule](ctx, c, policy.BackupSchedules, policy.ClusterBackupSchedules)
	if err != nil {
		return nil, err
	}
	return &planInputs{scales: scales, cleanups: cleanups, backups: backups}, nil
}

func readPlanInputs(p *program.Program, files []string, from time.Time) (*planInputs, error) {
	objects, err := ReadObjects(p, files, from, cmp.Or(p.Connection.Namespace(), metav1.NamespaceDefault))
	inputs, errs := &planInputs{}, []error{err}
	for _, object := range objects {
		kind, _ := inputs.kindOf(object)
		errs = append(errs, kind.add(object))
	}
	return inputs, errors.Join(errs...)
}

// ReadObjects returns those that a plan depends on. It refuses files that validate would, since a cluster would not take them either.
func ReadObjects(p *program.Program, files []string, from time.Time, defaultNamespace string) ([]*manifest.Object, error) {
	found, readErr := manifest.Read(files, p.Stdin, validate.Interest)
	errs := []error{readErr}
	checked := validate.CheckPolicies(p, found.Objects, from)
	p.ReportSkipped(found.Skipped, 0)
	for _, f := range checked.Faults {
		errs = append(errs, errors.New(f.String()))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	objects := slices.DeleteFunc(found.Objects, func(o *manifest.Object) bool { return slices.Contains(checked.Incomplete, o) })
	return asApplied(p, objects, defaultNamespace), nil
}

// asApplied returns the objects as a cluster would have them after kubectl apply:
// each is in a namespace if its kind has one, none has a status, and the last of one name counts.
func asApplied(p *program.Program, objects []*manifest.Object, defaultNamespace string) (inOrder []*manifest.Object) {
	inputs := &planInputs{}
	applied := map[string]*manifest.Object{}
	for _, object := range objects {
		kind, isInput := inputs.kindOf(object)
		if !isInput {
			continue
		}
		namespace := cmp.Or(object.GetNamespace(), defaultNamespace)
		if kind.resource.ClusterScoped {
			namespace = metav1.NamespaceNone
		}
		object.SetNamespace(namespace)
		delete(object.Object, "status")
		key := path.Join(object.GetKind(), namespace, object.GetName())
		if earlier := applied[key]; earlier != nil {
			p.Warn("%s would replace %s", object, earlier)
		}
		applied[key] = object
	}

	for _, key := range slices.Sorted(maps.Keys(applied)) {
		inOrder = append(inOrder, applied[key])
	}
	return inOrder
}

// followed returns the PingSources and the Calendars in the files.
func (in *planInputs) followed() policy.Followed {
	return policy.FollowedInFiles(cluster.ObjectsOf(in.pings), cluster.ObjectsOf(in.calendars))
}

// zones returns the names of the policies' time zones, in order.
func (in *planInputs) zones() []string {
	zones := sets.New[string]()
	for _, scaleSchedule := range in.scales {
		zones.Insert(cmp.Or(scaleSchedule.Object.Spec.TimeZone, "UTC"))
	}
	for _, backupSchedule := range in.backups {
		zones.Insert(cmp.Or(backupSchedule.Object.Spec.TimeZone, "UTC"))
	}
	return sets.List(zones)
}

// markCreatedAt makes the policies look as if they had been created at that time.
func (in *planInputs) markCreatedAt(created time.Time) {
	for _, scaleSchedule := range in.scales {
		scaleSchedule.Object.CreationTimestamp.Time = created
	}
	for _, o := range in.overrides {
		o.Object.CreationTimestamp.Time, o.Object.Generation = created, 1
	}
	for _, backupSchedule := range in.backups {
		backupSchedule.Object.CreationTimestamp.Time = created
		// A file that was saved from a cluster may still ask for a backup which was made long ago.
		delete(backupSchedule.Object.Annotations, v1alpha1.AnnotationRunNow)
	}
}
