package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A workloadFilter reports whether a workload is wanted.
type workloadFilter func(*resize.Workload) bool

func isResized(workload *resize.Workload) bool {
	return workload.Original() != ""
}

// workloads lists all that can be resized. It goes on without the policies if their CRDs
// are gone or the user may not read them, since a saved size is on the workload itself.
func (c *cluster) workloads(ctx context.Context) ([]*resize.Workload, error) {
	seen, err := c.visiblePolicies(ctx)
	if err != nil {
		return nil, err
	}
	return c.workloadsUnder(ctx, seen)
}

func (c *cluster) visiblePolicies(ctx context.Context) (resize.Policies, error) {
	policies, err := c.scalePolicies(ctx)
	if kube.IsUnavailable(err) {
		return resize.Policies{}, err
	}
	// Only where the CRDs are gone is it certain that an error hides no policy.
	someAreHidden := c.forbidden.Has(policy.ClusterScaleSchedules) || kube.IgnoreNotFound(err) != nil
	return resize.Policies{Visible: policies, SomeAreHidden: someAreHidden}, nil
}

func (c *cluster) workloadsUnder(ctx context.Context, seen resize.Policies) ([]*resize.Workload, error) {
	workloads, warnings, err := resize.List(ctx, c.env, seen, c.namespace)
	for _, warning := range warnings {
		if isRefusedCustomKind(warning) {
			c.warn("%s", warning.Error()) // most users may not list those, so the page takes it as no fault
		} else {
			c.warn("%v", warning)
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

func chooseWorkloads(all []*resize.Workload, names []string, byDefault workloadFilter) ([]*resize.Workload, error) {
	if len(names) == 0 {
		return filterWorkloads(all, byDefault), nil
	}
	var chosen []*resize.Workload
	for _, name := range names {
		found, err := findWorkloads(all, name)
		if err != nil {
			return nil, err
		}
		isNew := func(workload *resize.Workload) bool { return !slices.Contains(chosen, workload) }
		chosen = append(chosen, filterWorkloads(found, isNew)...)
	}
	return chosen, nil
}

// findWorkloads returns the one with that name or, for a Knative Service, its Revisions.
func findWorkloads(all []*resize.Workload, name string) ([]*resize.Workload, error) {
	found := filterWorkloads(all, func(workload *resize.Workload) bool { return workload.Is(name) })
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no workload %q", name)
	}
	first := found[0].UserFacingObject().Ref
	for _, other := range found {
		if other.UserFacingObject().Ref != first {
			return nil, fmt.Errorf("%q could be %s or %s; write it like deployment/web", name, first, other.UserFacingObject().Ref)
		}
	}
	return found, nil
}

func filterWorkloads(all []*resize.Workload, wanted workloadFilter) []*resize.Workload {
	var found []*resize.Workload
	for _, workload := range all {
		if wanted(workload) {
			found = append(found, workload)
		}
	}
	return found
}
