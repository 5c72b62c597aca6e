package reconcile

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A Change names an object that was created, updated or deleted.
type Change struct {
	Kind            schema.GroupKind
	Namespace, Name string
	Gone            bool
}

// IsAbout reports whether the object is of one of those resources.
func (c Change) IsAbout(resources ...kube.Resource) bool {
	return slices.ContainsFunc(resources, func(r kube.Resource) bool { return c.Kind == r.GroupKind() })
}

// IsValidNamespace also holds for Everywhere. Anyone may send an event, and its names become part of request paths.
func IsValidNamespace(name string) bool {
	return name == Everywhere || len(validation.IsDNS1123Label(name)) == 0
}

// Watch names objects whose changes a function wants to hear of. `upkeep run`
// watches them itself; on Knative, the sources and Triggers in triggers/ do.
type Watch struct {
	Resource kube.Resource
	Selector string
}

// UsersPingSources is the watch for policies that follow a PingSource. It leaves out our own alarms.
var UsersPingSources = Watch{Resource: kube.PingSources, Selector: "!" + v1alpha1.LabelAlarm}

// AtOnce returns an appointment that is due.
func (e Env) AtOnce(namespace string) Appointment {
	return Appointment{Time: e.Now(), Namespace: namespace}
}

// RoutePolicy is Route for a policy whose status has all of its next times.
// Most changes are our own status writes, and those cost one read.
func (e Env) RoutePolicy(ctx context.Context, c Change) (Appointment, error) {
	kind, _ := policy.KindNamed(c.Kind.Kind)
	ref := kind.Ref(c.Namespace, c.Name)
	p, err := kube.Find[struct {
		Metadata metav1.ObjectMeta     `json:"metadata"`
		Status   v1alpha1.PolicyStatus `json:"status"`
	}](ctx, e.Kube, ref)
	switch {
	case p == nil || p.Metadata.DeletionTimestamp != nil || p.Status.ObservedGeneration != p.Metadata.Generation:
		return e.AtOnce(ref.Namespace), err
	case p.Status.NextTime == nil:
		return Appointment{}, nil
	}
	return Appointment{Time: p.Status.NextTime.UTC(), Namespace: ref.Namespace}, nil
}
