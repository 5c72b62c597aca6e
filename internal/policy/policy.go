// Package policy reads the kinds that configure chores, and the parts of their specs that they share:
// selectors, namespaces, and the sources of slots.
package policy

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// pageSize is larger than usual, since a pass keeps its policies anyway, and a further page of a custom kind is slow.
const pageSize = 1000

// Policy is any of the kinds that configure a chore.
type Policy interface {
	metav1.Object
	runtime.Object
	Common() *v1alpha1.PolicyStatus
}

// Pointer is a Policy that generic code can allocate.
type Pointer[T any] interface {
	*T
	Policy
}

// Scale holds either kind of scale policy: the cluster kind's fields include the other's.
type Scale = v1alpha1.ClusterScaleSchedule

// Cleanup holds either kind of cleanup policy, in the same way.
type Cleanup = v1alpha1.ClusterCleanupPolicy

// Ref returns the address of a policy.
func Ref(p Policy) kube.Ref {
	resource, _ := KindNamed(p.GetObjectKind().GroupVersionKind().Kind)
	return resource.Of(p)
}

// IsClusterWide reports whether a policy may act in many namespaces.
func IsClusterWide(p metav1.Object) bool {
	return p.GetNamespace() == ""
}

// List reads the selected policies of one kind, less those that are being deleted.
func List[T any, P Pointer[T]](ctx context.Context, c *kube.Client, r kube.Resource, q kube.Query) ([]Stored[T], error) {
	q.PageSize = pageSize
	policies, err := kube.List(ctx, c, r, q, func(stored *Stored[T]) (Stored[T], bool) {
		p := P(stored.Object)
		entries := p.GetManagedFields()
		for i, entry := range entries {
			// The rest is most of a policy's size, and only the time of each write is needed.
			entries[i] = metav1.ManagedFieldsEntry{Subresource: entry.Subresource, Time: entry.Time}
		}
		return *stored, p.GetDeletionTimestamp() == nil
	})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w; install the CRDs with: kubectl apply -k config/crd", err)
	}
	return policies, err
}

// ListActingIn reads the policies of several kinds that may act in a namespace, or in any if that is empty.
func ListActingIn[T any, P Pointer[T]](
	ctx context.Context, c *kube.Client, kinds []kube.Resource, namespace string,
) ([]Stored[T], error) {
	var all []Stored[T]
	for _, kind := range kinds {
		policies, err := List[T, P](ctx, c, kind, kube.Query{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		all = append(all, policies...)
	}
	return all, nil
}
