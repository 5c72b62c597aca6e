package reconcile

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// Scope says where to look. The zero Scope is everything.
type Scope struct {
	// Kind is that of the object that changed. It is empty for a ping, whose
	// namespace and name, where set, pick policies.
	Kind            schema.GroupKind
	Namespace, Name string
	// Gone says that the object was deleted.
	Gone bool
}

// IsSweep reports whether the scope is everything.
func (s Scope) IsSweep() bool {
	return s == Scope{}
}

// IsPing reports whether the scope picks policies of any kind, rather than naming one object.
func (s Scope) IsPing() bool {
	return s.Kind.Empty()
}

// IsNamespace reports whether the scope is all of one namespace. That includes what cluster-wide policies do there.
func (s Scope) IsNamespace() bool {
	return s.Namespace != "" && s == Scope{Namespace: s.Namespace}
}

// HasValidNames is checked because anyone may send an event, and its names become part of request paths.
func (s Scope) HasValidNames() bool {
	namespaceIsValid := s.Namespace == "" || len(validation.IsDNS1123Label(s.Namespace)) == 0
	nameIsValid := s.Name == "" || len(validation.IsDNS1123Subdomain(s.Name)) == 0
	return namespaceIsValid && nameIsValid
}

// CanBePlanned reports whether an agenda may have the scope: one that picks policies, or names one.
func (s Scope) CanBePlanned() bool {
	return s.IsPing() || s.Kind.Group == v1alpha1.GroupVersion.Group && !s.Gone
}

// NamespaceOf returns the scope that has all that a policy acts on. For a cluster-wide one, that is a sweep.
func NamespaceOf(p policy.Policy) Scope {
	return Scope{Namespace: p.GetNamespace()}
}

// Naming returns the scope of a change to a policy.
func Naming(p policy.Policy) Scope {
	ref := policy.Ref(p)
	return Scope{Kind: ref.GroupKind(), Namespace: ref.Namespace, Name: ref.Name}
}

// IsAbout reports whether the scope names an object of that resource.
func (s Scope) IsAbout(r kube.Resource) bool {
	return s.Kind == r.GroupKind()
}

// Picks reports whether the scope picks policies of that kind: as a ping, or by naming one that still exists.
func (s Scope) Picks(r kube.Resource) bool {
	if s.IsPing() {
		return s.Namespace == "" || !r.ClusterScoped
	}
	return s.IsAbout(r) && !s.Gone
}

// Query selects the objects that the scope names.
func (s Scope) Query() kube.Query {
	return kube.Query{Namespace: s.Namespace, Name: s.Name}
}

// Watch names objects whose changes a function wants to hear of. `upkeep run`
// watches them itself; on Knative, the sources and Triggers in triggers/ do.
type Watch struct {
	Resource kube.Resource
	Selector string
}

// UsersPingSources is the watch for policies that follow a PingSource. It leaves out our own alarms.
var UsersPingSources = Watch{Resource: kube.PingSources, Selector: "!" + v1alpha1.LabelAlarm}

// PoliciesInScope returns the policies of one kind for which an event may have made a slot due:
// those that a ping picks, the one that changed, or those that follow the Job, PingSource or Calendar that did.
func PoliciesInScope[T any, P policy.Pointer[T]](
	ctx context.Context, c *kube.Client, scope Scope, kind kube.Resource, sourcesOf func(P) []policy.Source,
) ([]policy.Stored[T], error) {
	if scope.Picks(kind) {
		return policy.List[T, P](ctx, c, kind, scope.Query())
	}
	if kind.ClusterScoped && !scope.IsAbout(policy.Calendars) {
		return nil, nil // its rules follow nothing else
	}
	follows, err := followersOf(ctx, c, scope)
	if follows == nil {
		return nil, err
	}
	policies, err := policy.List[T, P](ctx, c, kind, kube.Query{Namespace: scope.Namespace})
	return slices.DeleteFunc(policies, func(p policy.Stored[T]) bool {
		return !slices.ContainsFunc(sourcesOf(p.Object), follows)
	}), err
}

// followersOf returns a test of whether a source follows the object that changed, or nil if none can.
func followersOf(ctx context.Context, c *kube.Client, scope Scope) (func(policy.Source) bool, error) {
	if scope.IsAbout(kube.PingSources) {
		return func(s policy.Source) bool { return s.PingSource == scope.Name }, nil
	}
	if scope.IsAbout(policy.Calendars) {
		return func(s policy.Source) bool { return slices.Contains(s.Calendars, scope.Name) }, nil
	}
	if !scope.IsAbout(kube.Jobs) || scope.Gone {
		return nil, nil
	}
	finished, err := kube.List(ctx, c, kube.Jobs, scope.Query(), policy.ReadFinishedJob)
	if len(finished) == 0 {
		return nil, err
	}
	return func(s policy.Source) bool { return s.MayAwait(finished[0]) }, nil
}
