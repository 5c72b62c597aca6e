package cleanup

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// A kind is what cleanup knows of one. A kind without a row can expire by age, or finish by an entry's outcome.
type kind struct {
	// resource is found by discovery where the row gives no version.
	resource kube.Resource

	// gather reads whole objects, to find how they have ended. It is nil for a kind that does not finish.
	gather func(context.Context, reader) kube.Gathered[*Object]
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
	// guardsOwnTTL says that admission lets only those who may delete an object shorten its TTL.
	guardsOwnTTL bool

	// protect finds the objects that always stay because of others.
	protect protector
	// holdsData makes the default notice as long as maxAge, so that one goes only when it has been unused for that long.
	holdsData bool
	// maxDeletions replaces the default.
	maxDeletions int
}

var (
	pipelineRuns = catalog.PipelineRuns.Resource
	taskRuns     = catalog.TaskRuns.Resource
	workflows    = catalog.Workflows.Resource
)

var kinds = []kind{
	{
		resource:       kube.Jobs,
		gather:         gatherBy(endOfJob),
		notMadeAgainBy: kindsOf(kube.CronJobs),
		guardsOwnTTL:   true,
	},
	{
		resource:       kube.Pods,
		gather:         gatherBy(endOfPod),
		onlyFinished:   "status.phase!=Pending,status.phase!=Running",
		partOf:         kindsOf(kube.Jobs, taskRuns, pipelineRuns, workflows),
		notMadeAgainBy: kindsOf(kube.ReplicaSets, kube.ReplicationControllers, kube.DaemonSets, kube.StatefulSets),
	},
	{
		resource:      pipelineRuns,
		gather:        gatherBy(endOfTektonRun),
		groupOf:       tektonGroup("tekton.dev/pipeline"),
		inheritsMarks: true,
	},
	{
		resource:      taskRuns,
		gather:        gatherBy(endOfTektonRun),
		partOf:        kindsOf(pipelineRuns),
		groupOf:       tektonGroup("tekton.dev/task"),
		inheritsMarks: true,
	},
	{
		resource:       workflows,
		gather:         gatherBy(endOfWorkflow),
		notMadeAgainBy: []schema.GroupKind{{Group: workflows.Group, Kind: "CronWorkflow"}},
		groupOf:        workflowGroup,
	},
	{
		resource:     kube.Namespaces,
		protect:      protectNamespaces,
		maxDeletions: 10,
	},
	{
		resource:  kube.Claims,
		protect:   protectUsed(),
		holdsData: true,
	},
	{
		resource: kube.ConfigMaps,
		protect:  protectUsed(usesByHelm),
	},
	{
		resource: kube.Secrets,
		protect:  protectUsed(usesByHelm, usesByIngresses, usesByServiceAccounts),
	},
	{
		resource: kube.ServiceAccounts,
		protect:  protectUsed(),
	},
}

// rowOf returns a kind's row, or an empty one.
func rowOf(name schema.GroupKind) kind {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.resource.GroupKind() == name })
	if i < 0 {
		return kind{resource: kube.Resource{Group: name.Group, Kind: name.Kind}}
	}
	return kinds[i]
}

// servedKind returns a kind's row, with the resource as the cluster serves it.
func servedKind(ctx context.Context, c *kube.Client, name schema.GroupKind) (_ *kind, err error) {
	k := rowOf(name)
	if k.resource.Version == "" {
		k.resource, err = c.Discover(ctx, name.WithVersion(""), "")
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
