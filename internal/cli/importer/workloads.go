package importer

import (
	"maps"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// workloadKinds are those that both a downscaler and Upkeep resize.
var workloadKinds = []kube.Resource{
	kube.Deployments, kube.StatefulSets, kube.CronJobs, kube.DaemonSets, kube.Autoscalers,
	other("keda.sh/v1alpha1", "ScaledObject"), other("argoproj.io/v1alpha1", "Rollout"),
}

// workloadKindOf returns the zero value for an object that is none of them.
func workloadKindOf(object *manifest.Object) kube.Resource {
	i := slices.IndexFunc(workloadKinds, func(kind kube.Resource) bool { return kind.GroupKind() == kindOf(object) })
	if i < 0 {
		return kube.Resource{}
	}
	return workloadKinds[i]
}

// annotationsFrom returns those of an object's annotations whose keys start with the prefix.
func annotationsFrom(prefix string, object *manifest.Object) map[string]string {
	return withPrefix(prefix, marksOf(object, "annotations"))
}

func withPrefix(prefix string, marks map[string]string) map[string]string {
	maps.DeleteFunc(marks, func(key, _ string) bool { return !strings.HasPrefix(key, prefix) })
	return marks
}
