package policy

import (
	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// The kinds that configure chores.
var (
	ScaleSchedules         = namespaced("ScaleSchedule", "scaleschedules")
	ClusterScaleSchedules  = clusterWide("ClusterScaleSchedule", "clusterscaleschedules")
	CleanupPolicies        = namespaced("CleanupPolicy", "cleanuppolicies")
	ClusterCleanupPolicies = clusterWide("ClusterCleanupPolicy", "clustercleanuppolicies")
	BackupSchedules        = namespaced("BackupSchedule", "backupschedules")
	MemberClusters         = clusterWide("MemberCluster", "memberclusters")
)

// Kinds lists them all.
var Kinds = []kube.Resource{
	ScaleSchedules, ClusterScaleSchedules,
	CleanupPolicies, ClusterCleanupPolicies,
	BackupSchedules,
	MemberClusters,
}

func namespaced(kind, plural string) kube.Resource {
	api := v1alpha1.GroupVersion
	return kube.Resource{Group: api.Group, Version: api.Version, Kind: kind, Plural: plural}
}

func clusterWide(kind, plural string) kube.Resource {
	resource := namespaced(kind, plural)
	resource.ClusterScoped = true
	return resource
}

// KindNamed returns the kind with that name, if it is one of Upkeep's.
func KindNamed(name string) (kube.Resource, bool) {
	for _, resource := range Kinds {
		if resource.Kind == name {
			return resource, true
		}
	}
	return kube.Resource{}, false
}
