package harness

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// Ref returns a reference to an object, which is in the test's namespace unless its kind is cluster-scoped.
func (b *Bed) Ref(resource kube.Resource, name string) kube.Ref {
	if resource.ClusterScoped {
		return resource.Ref("", name)
	}
	return resource.Ref(b.NS, name)
}

// Get reads an object.
func Get[T any](b *Bed, resource kube.Resource, name string) *T {
	b.Helper()
	object, err := kube.Get[T](b.Ctx, b.Kube, b.Ref(resource, name))
	b.Must(err)
	return object
}

// Replicas returns the size of a Deployment.
func (b *Bed) Replicas(name string) int32 {
	b.Helper()
	return *Get[appsv1.Deployment](b, kube.Deployments, name).Spec.Replicas
}

// Names returns the sorted names of a resource's objects in the test's namespace.
func (b *Bed) Names(resource kube.Resource) []string {
	b.Helper()
	nameOf := func(object *metav1.PartialObjectMetadata) (name string, keep bool) {
		return object.Name, true
	}
	names, err := kube.List(b.Ctx, b.Kube, resource, kube.Query{Namespace: b.NS}, nameOf)
	b.Must(err)
	slices.Sort(names)
	return names
}

// Condition returns "Status Reason: message", or "" if the object has no such condition.
func (b *Bed) Condition(resource kube.Resource, name, conditionType string) string {
	b.Helper()
	object := Get[struct{ Status v1alpha1.PolicyStatus }](b, resource, name)
	condition := meta.FindStatusCondition(object.Status.Conditions, conditionType)
	if condition == nil {
		return ""
	}
	return fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message)
}

// Ready returns the Ready condition, in the form that Condition gives.
func (b *Bed) Ready(resource kube.Resource, name string) string {
	b.Helper()
	return b.Condition(resource, name, v1alpha1.ConditionReady)
}

// Events returns the Kubernetes Events about an object, as "Type Reason" and sorted.
func (b *Bed) Events(name string) []string {
	b.Helper()
	summarize := func(event *corev1.Event) (summary string, keep bool) {
		keep = event.InvolvedObject.Name == name
		return event.Type + " " + event.Reason, keep
	}
	events, err := kube.List(b.Ctx, b.Kube, kube.Events, kube.Query{Namespace: b.NS}, summarize)
	b.Must(err)
	slices.Sort(events)
	return events
}
