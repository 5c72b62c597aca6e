// Package kinds reads the objects of each kind: whether they have finished, what they are part of, and what uses them.
// The rest of cleanup sees only an Object, whatever its kind.
package kinds

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// A Kind is what cleanup knows of one. A kind without a row can expire by age, or finish by an entry's outcome.
type Kind struct {
	// Resource is found by discovery where the row gives no version.
	Resource kube.Resource

	// Gather reads whole objects, to find how they have ended. It is nil for a kind that does not finish.
	Gather func(context.Context, reader) kube.Gathered[*Object]
	// onlyFinished is a field selector that spares reading the rest.
	onlyFinished string
	// partOf are the owners that an object goes with, and never by itself.
	partOf []schema.GroupKind
	// notMadeAgainBy are the controllers that do not miss finished work, whatever marks it inherits from them.
	notMadeAgainBy []schema.GroupKind
	// groupOf returns the group for which keepLast counts, unless that is the object's controller.
	groupOf func(metav1.Object) string
	// inheritsMarks says that an object gets the labels and annotations of another, a deploy tool's marks included.
	inheritsMarks bool
	// GuardsOwnTTL says that admission lets only those who may delete an object shorten its TTL.
	GuardsOwnTTL bool

	// Protect finds the objects that always stay because of others.
	Protect protector
	// HoldsData makes the default notice as long as maxAge, so that one goes only when it has been unused for that long.
	HoldsData bool
	// MaxDeletions replaces the default.
	MaxDeletions int
}

// The kinds of other projects that have a row.
var (
	PipelineRuns = catalog.PipelineRuns.Resource
	TaskRuns     = catalog.TaskRuns.Resource
	Workflows    = catalog.Workflows.Resource
)

var kinds = []Kind{
	{
		Resource:       kube.Jobs,
		Gather:         gatherBy(EndOfJob),
		notMadeAgainBy: kindsOf(kube.CronJobs),
		GuardsOwnTTL:   true,
	},
	{
		Resource:       kube.Pods,
		Gather:         gatherBy(endOfPod),
		onlyFinished:   "status.phase!=Pending,status.phase!=Running",
		partOf:         kindsOf(kube.Jobs, TaskRuns, PipelineRuns, Workflows),
		notMadeAgainBy: kindsOf(kube.ReplicaSets, kube.ReplicationControllers, kube.DaemonSets, kube.StatefulSets),
	},
	{
		Resource:      PipelineRuns,
		Gather:        gatherBy(endOfTektonRun),
		groupOf:       tektonGroup("tekton.dev/pipeline"),
		inheritsMarks: true,
	},
	{
		Resource:      TaskRuns,
		Gather:        gatherBy(endOfTektonRun),
		partOf:        kindsOf(PipelineRuns),
		groupOf:       tektonGroup("tekton.dev/task"),
		inheritsMarks: true,
	},
	{
		Resource:       Workflows,
		Gather:         gatherBy(endOfWorkflow),
		notMadeAgainBy: []schema.GroupKind{{Group: Workflows.Group, Kind: "CronWorkflow"}},
		groupOf:        workflowGroup,
	},
	{
		Resource:     kube.Namespaces,
		Protect:      protectNamespaces,
		MaxDeletions: 10,
	},
	{
		Resource:  kube.PVCs,
		Protect:   protectUsed(),
		HoldsData: true,
	},
	{
		Resource: kube.ConfigMaps,
		Protect:  protectUsed(usesByHelm),
	},
	{
		Resource: kube.Secrets,
		Protect:  protectUsed(usesByHelm, usesByIngresses, usesByServiceAccounts),
	},
	{
		Resource: kube.ServiceAccounts,
		Protect:  protectUsed(),
	},
}

// Of returns a kind's row, or an empty one.
func Of(name schema.GroupKind) Kind {
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Resource.GroupKind() == name })
	if i < 0 {
		return Kind{Resource: kube.Resource{Group: name.Group, Kind: name.Kind}}
	}
	return kinds[i]
}

// servedKind returns a kind's row, with the resource as the cluster serves it.
func servedKind(ctx context.Context, c *kube.Client, name schema.GroupKind) (_ *Kind, err error) {
	k := Of(name)
	if k.Resource.Version == "" {
		k.Resource, err = c.Discover(ctx, name.WithVersion(""), "")
	}
	return &k, err
}

func kindsOf(resources ...kube.Resource) []schema.GroupKind {
	var names []schema.GroupKind
	for _, r := range resources {
		names = append(names, r.GroupKind())
	}
	return names
}
