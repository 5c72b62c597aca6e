package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A resizeFunc changes the size of one workload, and returns a message that says how.
type resizeFunc func(context.Context, *kube.Client, *resize.Workload) (string, error)

type resizeResult struct {
	status.ID
	Message string `json:"message"`
}

// A resizer is one run of wake or restore.
type resizer struct {
	*program
	// byDefault picks the workloads if none is named.
	byDefault workloadFilter
	change    resizeFunc
	// stageTimeout is the longest to wait for a stage to be ready before going on to the next.
	stageTimeout time.Duration

	client *kube.Client
	// mu guards the results, and the program's streams.
	mu      sync.Mutex
	results []resizeResult
	errs    []error
}

// run resizes the named workloads, or else those that byDefault wants. One that fails stops no other.
func (r *resizer) run(ctx context.Context, names []string) error {
	if len(names) > 0 && r.connection.allNamespaces {
		return usageError("names go with one namespace, not with -A")
	}
	c, err := r.connect(ctx)
	if err != nil {
		return err
	}
	r.client = c.env.Kube
	policies, err := c.visiblePolicies(ctx)
	if err != nil {
		return err
	}
	all, err := c.workloadsUnder(ctx, policies)
	if err != nil {
		return err
	}
	chosen, err := chooseWorkloads(all, names, r.byDefault)
	if err != nil {
		return fmt.Errorf("in namespace %s, %w", c.namespace, err)
	}
	toResize := filterWorkloads(chosen, func(workload *resize.Workload) bool {
		isKept := workload.IsMarkedKeep() && len(names) == 0
		if isKept {
			r.warn("%s is left alone unless you name it: it is marked %s", workload.Ref(), v1alpha1.Keep)
		}
		return !isKept
	})

	// The slice is never nil, so that JSON has an empty array in place of null.
	r.results = []resizeResult{}
	// The namespaces go side by side, so that one that waits for a stage holds up no other.
	var namespaces sync.WaitGroup
	for _, inNamespace := range resize.ByNamespace(toResize) {
		namespaces.Go(func() { r.resizeInStages(ctx, inNamespace) })
	}
	namespaces.Wait()
	if len(names) == 0 {
		r.errs = append(r.errs, resize.Unseen(ctx, r.client, policies, toResize, c.namespace)...)
	}

	slices.SortStableFunc(r.results, func(a, b resizeResult) int { return cmp.Compare(a.Namespace, b.Namespace) })
	printErr := r.printResult(r.results, func() {
		if len(chosen) == 0 && len(r.errs) == 0 {
			r.stdout.Line("nothing to do in %s", c.namespaceInWords())
		}
	})
	return errors.Join(append(r.errs, printErr)...)
}

func (r *resizer) resizeInStages(ctx context.Context, workloads []*resize.Workload) {
	stages := resize.ByStage(workloads)
	for i, stage := range stages {
		for _, workload := range stage {
			message, err := r.change(ctx, r.client, workload)
			r.record(workload, message, err)
		}
		if isLast := i == len(stages)-1; !isLast && r.stageTimeout > 0 {
			r.awaitReady(ctx, stage)
		}
	}
}

func (r *resizer) awaitReady(ctx context.Context, stage []*resize.Workload) {
	r.mu.Lock()
	r.stderr.Line("waiting for stage %d in %s to be ready", stage[0].Stage(), stage[0].Ref().Namespace)
	r.mu.Unlock()
	notReady := resize.AwaitReady(ctx, r.client, stage, r.stageTimeout)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, workload := range notReady {
		r.warn("%s is not ready after %s; going on", workload.Ref(), duration.Format(r.stageTimeout))
	}
}

func (r *resizer) record(workload *resize.Workload, message string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", workload.Ref(), err))
		return
	}
	r.results = append(r.results, resizeResult{ID: status.IDOf(workload.Ref()), Message: message})
	if r.outputFormat == formatText {
		// Text is printed as the work goes, so that a long run shows its progress.
		r.stdout.Line("%s", message)
	}
}
