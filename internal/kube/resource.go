package kube

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Resource is a kind, and where the API serves it.
type Resource struct{ Group, Version, Kind, Plural string }

// The resources that Upkeep knows without asking.
var (
	ScaleSchedules         = Resource{"upkeep.dev", "v1alpha1", "ScaleSchedule", "scaleschedules"}
	ClusterScaleSchedules  = Resource{"upkeep.dev", "v1alpha1", "ClusterScaleSchedule", "clusterscaleschedules"}
	CleanupPolicies        = Resource{"upkeep.dev", "v1alpha1", "CleanupPolicy", "cleanuppolicies"}
	ClusterCleanupPolicies = Resource{"upkeep.dev", "v1alpha1", "ClusterCleanupPolicy", "clustercleanuppolicies"}
	BackupSchedules        = Resource{"upkeep.dev", "v1alpha1", "BackupSchedule", "backupschedules"}
	MemberClusters         = Resource{"upkeep.dev", "v1alpha1", "MemberCluster", "memberclusters"}

	Deployments  = Resource{"apps", "v1", "Deployment", "deployments"}
	StatefulSets = Resource{"apps", "v1", "StatefulSet", "statefulsets"}
	Autoscalers  = Resource{"autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"}
	CronJobs     = Resource{"batch", "v1", "CronJob", "cronjobs"}
	Jobs         = Resource{"batch", "v1", "Job", "jobs"}
	PingSources  = Resource{"sources.knative.dev", "v1", "PingSource", "pingsources"}
	Events       = Resource{"", "v1", "Event", "events"}
	Claims       = Resource{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"}
	Secrets      = Resource{"", "v1", "Secret", "secrets"}
	Namespaces   = Resource{"", "v1", "Namespace", "namespaces"}
)

// PolicyKinds are the kinds that configure chores.
var PolicyKinds = []Resource{ScaleSchedules, ClusterScaleSchedules, CleanupPolicies, ClusterCleanupPolicies, BackupSchedules, MemberClusters}

// PolicyKind returns the one of those with that name.
func PolicyKind(kind string) (r Resource, known bool) {
	if i := slices.IndexFunc(PolicyKinds, func(r Resource) bool { return r.Kind == kind }); i >= 0 {
		return PolicyKinds[i], true
	}
	return r, false
}

// ClusterScoped reports whether one of Upkeep's own kinds has no namespace.
func (r Resource) ClusterScoped() bool {
	return r.Group == "upkeep.dev" && strings.Contains(r.Kind, "Cluster")
}

// GroupKind identifies the resource in any version.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// GVR is the resource as client-go's dynamic clients take it.
func (r Resource) GVR() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
}

// TypeMeta is the apiVersion and kind of the resource's objects.
func (r Resource) TypeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: path.Join(r.Group, r.Version), Kind: r.Kind}
}

func (r Resource) root() string {
	if r.Group == "" {
		return "/api/" + r.Version
	}
	return path.Join("/apis", r.Group, r.Version)
}

// Ref is the address of an object.
type Ref struct {
	Resource
	Namespace, Name, subresource string
}

// Ref returns the address of the object with that name.
func (r Resource) Ref(namespace, name string) Ref {
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// Of returns the address of an object of this resource.
func (r Resource) Of(object metav1.Object) Ref { return r.Ref(object.GetNamespace(), object.GetName()) }

// Sub returns the address of a subresource.
func (r Ref) Sub(name string) Ref {
	r.subresource = name
	return r
}

func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// Version is the state of an object that was read, for use as a precondition.
type Version struct {
	UID             types.UID
	ResourceVersion string
}

// VersionOf returns the state in which the object was read.
func VersionOf(object metav1.Object) Version {
	return Version{object.GetUID(), object.GetResourceVersion()}
}
