package kube

import (
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Resource is a kind, and where the API serves it.
type Resource struct {
	Group, Version, Kind, Plural string
	// ClusterScoped says that its objects have no namespace.
	ClusterScoped bool
}

// The resources that are known without asking the server.
var (
	Deployments         = namespaced("apps", "v1", "Deployment", "deployments")
	StatefulSets        = namespaced("apps", "v1", "StatefulSet", "statefulsets")
	DaemonSets          = namespaced("apps", "v1", "DaemonSet", "daemonsets")
	ControllerRevisions = namespaced("apps", "v1", "ControllerRevision", "controllerrevisions")
	ReplicaSets         = namespaced("apps", "v1", "ReplicaSet", "replicasets")
	Autoscalers         = namespaced("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
	CronJobs            = namespaced("batch", "v1", "CronJob", "cronjobs")
	Jobs                = namespaced("batch", "v1", "Job", "jobs")
	PingSources         = namespaced("sources.knative.dev", "v1", "PingSource", "pingsources")
	Events              = namespaced("", "v1", "Event", "events")
	PVCs                = namespaced("", "v1", "PersistentVolumeClaim", "persistentvolumeclaims")
	Pods                = namespaced("", "v1", "Pod", "pods")
	ConfigMaps          = namespaced("", "v1", "ConfigMap", "configmaps")
	Secrets             = namespaced("", "v1", "Secret", "secrets")
	Namespaces          = ClusterScoped("", "v1", "Namespace", "namespaces")

	Ingresses              = namespaced("networking.k8s.io", "v1", "Ingress", "ingresses")
	ServiceAccounts        = namespaced("", "v1", "ServiceAccount", "serviceaccounts")
	ReplicationControllers = namespaced("", "v1", "ReplicationController", "replicationcontrollers")

	APIServerSources = namespaced("sources.knative.dev", "v1", "ApiServerSource", "apiserversources")
	Brokers          = namespaced("eventing.knative.dev", "v1", "Broker", "brokers")
	Triggers         = namespaced("eventing.knative.dev", "v1", "Trigger", "triggers")
	KnativeServices  = namespaced("serving.knative.dev", "v1", "Service", "services")

	ClusterRoleBindings = ClusterScoped("rbac.authorization.k8s.io", "v1", "ClusterRoleBinding", "clusterrolebindings")
)

// ClusterScoped returns a resource whose objects have no namespace.
func ClusterScoped(group, version, kind, plural string) Resource {
	return Resource{Group: group, Version: version, Kind: kind, Plural: plural, ClusterScoped: true}
}

func namespaced(group, version, kind, plural string) Resource {
	return Resource{Group: group, Version: version, Kind: kind, Plural: plural}
}

// GroupKind identifies the resource in any version.
func (r Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// GVR is the resource as client-go's dynamic clients take it.
func (r Resource) GVR() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Plural}
}

// TypeMeta is the apiVersion and kind of the resource's objects.
func (r Resource) TypeMeta() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: path.Join(r.Group, r.Version), Kind: r.Kind}
}

// apiPath is where the server has the resource's group and version.
func (r Resource) apiPath() string {
	if r.Group == "" {
		return "/api/" + r.Version
	}
	return path.Join("/apis", r.Group, r.Version)
}

// Ref is the address of an object.
type Ref struct {
	Resource
	Namespace, Name string
	subresource     string
}

// Ref returns the address of the object with that name.
func (r Resource) Ref(namespace, name string) Ref {
	if r.ClusterScoped {
		namespace = ""
	}
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// Of returns the address of an object of this resource.
func (r Resource) Of(object metav1.Object) Ref {
	return r.Ref(object.GetNamespace(), object.GetName())
}

// Sub returns the address of a subresource.
func (r Ref) Sub(name string) Ref {
	r.subresource = name
	return r
}

// Query selects just this object.
func (r Ref) Query() Query {
	return Query{Namespace: r.Namespace, Name: r.Name}
}

func (r Ref) String() string {
	return r.Kind + " " + path.Join(r.Namespace, r.Name)
}

// Version is the state of an object that was read, for use as a precondition.
type Version struct {
	UID             types.UID
	ResourceVersion string
}

// VersionOf returns the state in which the object was read.
func VersionOf(object metav1.Object) Version {
	return Version{UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()}
}
