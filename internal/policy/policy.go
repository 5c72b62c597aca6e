// Package policy is what the functions share in handling their policies:
// reading them, keeping their status, and backing off from their failures.
package policy

import (
	"context"
	"fmt"
	"hash/crc32"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
)

// Attempts bounds how often a pass reads and decides again after conflicts.
const Attempts = 5

// Policy is any of the kinds that configure a chore.
type Policy interface {
	chore.Object
	Common() *v1alpha1.PolicyStatus
}

// Pointer is a Policy that generic code can allocate.
type Pointer[T any] interface {
	*T
	Policy
}

// Ref returns the address of a policy.
func Ref(p Policy) kube.Ref {
	r, _ := KindNamed(p.GetObjectKind().GroupVersionKind().Kind)
	return r.Of(p)
}

// List reads the selected policies, less those that are being deleted.
func List[T any, P Pointer[T]](ctx context.Context, c *kube.Client, r kube.Resource, q kube.Query) ([]P, error) {
	if r.ClusterScoped {
		q.Namespace = ""
	}
	policies, err := kube.List(ctx, c, r, q, func(object *T) (P, bool) {
		p := P(object)
		entries := p.GetManagedFields()
		for i := range entries {
			entries[i].FieldsV1 = nil // most of a policy's size; only the times are read
		}
		return p, p.GetDeletionTimestamp() == nil
	})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w; install the CRDs with: kubectl apply -k config/crd", err)
	}
	return policies, err
}

// Acting returns the policies of a namespaced kind and its cluster-wide twin that may act in a namespace, or in any.
func Acting[T any, P Pointer[T]](ctx context.Context, c *kube.Client, kinds []kube.Resource, namespace string) (policies []P, err error) {
	for _, r := range kinds {
		some, err := List[T, P](ctx, c, r, kube.Query{Namespace: namespace})
		if err != nil {
			return nil, err
		}
		policies = append(policies, some...)
	}
	return policies, nil
}

// Save writes the status of changed, a copy of p, if it differs. It fails with
// a conflict if anyone has written the policy since p was read.
func Save[P Policy](ctx context.Context, c *kube.Client, p, changed P) (wrote bool, err error) {
	if equality.Semantic.DeepEqual(p, changed) {
		return false, nil
	}
	entries := changed.GetManagedFields()
	changed.SetManagedFields(nil) // which leaves them as they are on the server
	defer changed.SetManagedFields(entries)
	if err := c.Update(ctx, Ref(p).Sub("status"), changed); err != nil {
		return false, fmt.Errorf("writing the status of %s: %w", Ref(p), err)
	}
	return true, nil
}

var turns [64]sync.Mutex

// Update records what a pass did with p: it lets change edit the status of a
// copy and saves that, starting from a fresh copy after a conflict. It returns
// the copy, and whether it was written.
func Update[T any, P Pointer[T]](ctx context.Context, c *kube.Client, p P, change func(P)) (P, bool, error) {
	for current, attempt := p, 1; ; attempt++ {
		changed := current.DeepCopyObject().(P)
		change(changed)
		wrote, err := Save(ctx, c, current, changed)
		if !apierrors.IsConflict(err) || attempt == Attempts {
			return changed, wrote, kube.IgnoreNotFound(err)
		}
		if attempt == 1 {
			// A burst of events for one policy takes turns, or most of it would conflict again.
			turn := &turns[crc32.ChecksumIEEE([]byte(p.GetUID()))%uint32(len(turns))]
			turn.Lock()
			defer turn.Unlock()
		}
		if current, err = kube.Get[T](ctx, c, Ref(p)); err != nil {
			return changed, false, kube.IgnoreNotFound(err)
		}
		if current.GetUID() != p.GetUID() || current.Common().ObservedGeneration > p.GetGeneration() {
			return changed, false, nil // a pass with a newer spec has spoken
		}
	}
}
