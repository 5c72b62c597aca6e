package resize

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A workloadFilter reports whether a workload is wanted.
type workloadFilter func(*Workload) bool

// IsResized reports whether the workload has a saved size.
func (w *Workload) IsResized() bool {
	return w.Original() != ""
}

// ReadWorkloads lists all that can be resized. It goes on without the policies if their CRDs
// are gone or the user may not read them, since a saved size is on the workload itself.
func ReadWorkloads(ctx context.Context, c *cluster.Cluster) ([]*Workload, error) {
	seen, err := visiblePolicies(ctx, c)
	if err != nil {
		return nil, err
	}
	return workloadsUnder(ctx, c, seen)
}

func visiblePolicies(ctx context.Context, c *cluster.Cluster) (Policies, error) {
	policies, err := c.ScalePolicies(ctx)
	if kube.IsUnavailable(err) {
		return Policies{}, err
	}
	// Only where the CRDs are gone is it certain that an error hides no policy.
	someAreHidden := c.Forbidden.Has(policy.ClusterScaleSchedules) || kube.IgnoreNotFound(err) != nil
	return Policies{Visible: policies, SomeAreHidden: someAreHidden}, nil
}

func workloadsUnder(ctx context.Context, c *cluster.Cluster, seen Policies) ([]*Workload, error) {
	workloads, warnings, err := List(ctx, c.Env, seen, c.Namespace)
	for _, warning := range warnings {
		if isRefusedCustomKind(warning) {
			c.Warn("%s", warning.Error()) // most users may not list those, so the page takes it as no fault
		} else {
			c.Warn("%v", warning)
		}
	}
	return workloads, err
}

func isRefusedCustomKind(err error) bool {
	refusal, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.IsForbidden(err) || refusal.ErrStatus.Details == nil {
		return false
	}
	return policy.IsCustom(refusal.ErrStatus.Details.Group)
}

func chooseWorkloads(all []*Workload, names []string, byDefault workloadFilter) ([]*Workload, error) {
	if len(names) == 0 {
		return filterWorkloads(all, byDefault), nil
	}
	var chosen []*Workload
	for _, name := range names {
		found, err := findWorkloads(all, name)
		if err != nil {
			return nil, err
		}
		isNew := func(workload *Workload) bool { return !slices.Contains(chosen, workload) }
		chosen = append(chosen, filterWorkloads(found, isNew)...)
	}
	return chosen, nil
}

// findWorkloads returns the one with that name or, for a Knative Service, its Revisions.
func findWorkloads(all []*Workload, name string) ([]*Workload, error) {
	found := filterWorkloads(all, func(workload *Workload) bool { return workload.Is(name) })
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no workload %q that you may list", name)
	}
	first := found[0].UserFacingObject().Ref
	for _, other := range found {
		if other.UserFacingObject().Ref != first {
			return nil, fmt.Errorf("%q could be %s or %s; write it like deployment/web", name, first, other.UserFacingObject().Ref)
		}
	}
	return found, nil
}

func filterWorkloads(all []*Workload, wanted workloadFilter) []*Workload {
	var found []*Workload
	for _, workload := range all {
		if wanted(workload) {
			found = append(found, workload)
		}
	}
	return found
}
