// Package v1alpha1 holds the kinds of the API group upkeep.dev.
//
// +kubebuilder:object:generate=true
// +groupName=upkeep.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "upkeep.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds, for clients of your own.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&ScaleSchedule{}, &ScaleScheduleList{},
		&ClusterScaleSchedule{}, &ClusterScaleScheduleList{},
		&CleanupPolicy{}, &CleanupPolicyList{},
		&ClusterCleanupPolicy{}, &ClusterCleanupPolicyList{},
		&BackupSchedule{}, &BackupScheduleList{},
		&ClusterBackupSchedule{}, &ClusterBackupScheduleList{},
		&MemberCluster{}, &MemberClusterList{},
		&Calendar{}, &CalendarList{},
		&Override{}, &OverrideList{},
		&ClusterOverride{}, &ClusterOverrideList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
