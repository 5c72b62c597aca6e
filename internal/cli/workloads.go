package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/overview"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A workloadFilter reports whether a workload is wanted.
type workloadFilter func(*resize.Workload) bool

// A resizeFunc changes the size of one workload, and returns a message that says how.
type resizeFunc func(context.Context, *kube.Client, *resize.Workload) (string, error)

type resizeResult struct {
	overview.ID
	Message string `json:"message"`
}

func isResized(workload *resize.Workload) bool {
	return workload.Original() != ""
}

// workloads lists all that can be resized. It goes on without the policies if their CRDs
// are gone or the user may not read them, since a saved size is on the workload itself.
func (c *cluster) workloads(ctx context.Context) ([]*resize.Workload, error) {
	policies, err := c.scalePolicies(ctx)
	if kube.IsUnavailable(err) {
		return nil, err
	}
	// Only where the CRDs are gone is it certain that an error hides no policy.
	someAreHidden := c.forbidden.Has(policy.ClusterScaleSchedules) || kube.IgnoreNotFound(err) != nil
	seen := resize.Policies{Visible: policies, SomeAreHidden: someAreHidden}
	workloads, warnings, err := resize.List(ctx, c.env, seen, c.namespace)
	for _, warning := range warnings {
		c.warn("%v", warning)
	}
	return workloads, err
}

// resizeWorkloads resizes the named workloads or, with no names, those that byDefault wants.
// One that fails stops no other.
func (p *program) resizeWorkloads(
	ctx context.Context, names []string, byDefault workloadFilter, change resizeFunc,
) error {
	if len(names) > 0 && p.connection.allNamespaces {
		return usageError("names go with one namespace, not with -A")
	}
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	all, err := c.workloads(ctx)
	if err != nil {
		return err
	}
	chosen, err := chooseWorkloads(all, names, byDefault)
	if err != nil {
		return fmt.Errorf("in namespace %s, %w", c.namespace, err)
	}

	// The slice is never nil, so that JSON has an empty array in place of null.
	results := []resizeResult{}
	var errs []error
	for _, workload := range chosen {
		if workload.IsMarkedKeep() && len(names) == 0 {
			p.warn("%s is left alone unless you name it: it is marked %s", workload.Ref(), v1alpha1.Keep)
			continue
		}
		message, err := change(ctx, c.env.Kube, workload)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", workload.Ref(), err))
			continue
		}
		results = append(results, resizeResult{ID: overview.IDOf(workload.Ref()), Message: message})
		if p.outputFormat == formatText {
			// Text is printed as the work goes, so that a long run shows its progress.
			p.stdout.Line("%s", message)
		}
	}
	printErr := p.printResult(results, func() {
		if len(chosen) == 0 {
			p.stdout.Line("nothing to do in %s", c.namespaceInWords())
		}
	})
	return errors.Join(append(errs, printErr)...)
}

func chooseWorkloads(all []*resize.Workload, names []string, byDefault workloadFilter) ([]*resize.Workload, error) {
	if len(names) == 0 {
		return filterWorkloads(all, byDefault), nil
	}
	var chosen []*resize.Workload
	for _, name := range names {
		workload, err := findWorkload(all, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen, workload) {
			chosen = append(chosen, workload)
		}
	}
	return chosen, nil
}

func findWorkload(all []*resize.Workload, name string) (*resize.Workload, error) {
	found := filterWorkloads(all, func(workload *resize.Workload) bool { return workload.Is(name) })
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no workload %q", name)
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%q could be %s or %s; write it like deployment/web",
			name, found[0].Ref(), found[1].Ref())
	}
	return found[0], nil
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
