package policy

import (
	"slices"
	"strings"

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
	ClusterBackupSchedules = clusterWide("ClusterBackupSchedule", "clusterbackupschedules")
	MemberClusters         = clusterWide("MemberCluster", "memberclusters")
)

// The kinds of Upkeep's that are no policies.
var (
	Calendars        = clusterWide("Calendar", "calendars")
	Overrides        = namespaced("Override", "overrides")
	ClusterOverrides = clusterWide("ClusterOverride", "clusteroverrides")
	OverrideKinds    = []kube.Resource{Overrides, ClusterOverrides}
)

// AllKinds is every kind that has a CRD of Upkeep's.
var AllKinds = slices.Concat(Kinds, OverrideKinds, []kube.Resource{Calendars})

// Kinds lists the policies.
var Kinds = []kube.Resource{
	ScaleSchedules, ClusterScaleSchedules,
	CleanupPolicies, ClusterCleanupPolicies,
	BackupSchedules, ClusterBackupSchedules,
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
	for _, resource := range AllKinds {
		if resource.Kind == name {
			return resource, true
		}
	}
	return kube.Resource{}, false
}

// IsCustom reports whether an API group is another's than Kubernetes' or Upkeep's own.
func IsCustom(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") && group != v1alpha1.GroupVersion.Group
}
