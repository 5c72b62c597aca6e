package resize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A resizeFunc changes the size of one workload, and returns a message that says how.
type resizeFunc func(context.Context, *kube.Client, *Workload) (string, error)

// A Result says what was done to one workload. docs/reference/cli.md promises these fields.
type Result struct {
	program.ID
	Message string `json:"message"`
}

// A Resizer is one run of wake or restore.
type Resizer struct {
	*program.Program
	// ByDefault picks the workloads if none is named.
	ByDefault workloadFilter
	Change    resizeFunc
	// StageTimeout is the longest to wait for a stage to be ready before going on to the next.
	StageTimeout time.Duration
	// ByUpkeep, unless nil, are the results of an Override that Upkeep has answered. Upkeep also sees the kinds that the user cannot.
	ByUpkeep []Result

	client *kube.Client
	// mu guards the results, and the program's streams.
	mu      sync.Mutex
	results []Result
	errs    []error
}

// Run resizes the named workloads, or else those that ByDefault wants. One that fails stops no other.
func (r *Resizer) Run(ctx context.Context, names []string) error {
	if len(names) > 0 && r.Connection.AllNamespaces {
		return program.UsageError("names go with one namespace, not with -A")
	}
	c, err := r.Connect(ctx)
	if err != nil {
		return err
	}
	r.client = c.Env.Kube
	if r.ByUpkeep != nil {
		c = c.Quiet() // Upkeep has seen to all that the user may not list
	}
	policies, err := visiblePolicies(ctx, c)
	if err != nil {
		return err
	}
	all, err := workloadsUnder(ctx, c, policies)
	if err != nil {
		return err
	}
	chosen, err := chooseWorkloads(all, names, r.ByDefault)
	if err != nil {
		return fmt.Errorf("in namespace %s, %w", c.Namespace, err)
	}
	toResize := filterWorkloads(chosen, func(workload *Workload) bool {
		isKept := workload.IsMarkedKeep() && len(names) == 0
		if isKept {
			r.Warn("%s is left alone unless you name it: it is marked %s", workload.Ref(), v1alpha1.Keep)
		}
		return !isKept
	})

	// The slice is never nil, so that JSON has an empty array in place of null.
	r.results = []Result{}
	for _, result := range r.ByUpkeep {
		r.add(result)
	}
	// The namespaces go side by side, so that one that waits for a stage holds up no other.
	var namespaces sync.WaitGroup
	for _, inNamespace := range ByNamespace(toResize) {
		namespaces.Go(func() { r.resizeInStages(ctx, inNamespace) })
	}
	namespaces.Wait()
	if len(names) == 0 && r.ByUpkeep == nil {
		r.errs = append(r.errs, Unseen(ctx, r.client, policies, toResize, c.Namespace)...)
	}

	slices.SortStableFunc(r.results, func(a, b Result) int { return cmp.Compare(a.Namespace, b.Namespace) })
	printErr := r.PrintResult(r.results, func() {
		if len(chosen)+len(r.results)+len(r.errs) == 0 {
			r.Stdout.Line("nothing to do in %s", c.NamespaceInWords())
		}
	})
	return errors.Join(append(r.errs, printErr)...)
}

func (r *Resizer) resizeInStages(ctx context.Context, workloads []*Workload) {
	stages := ByStage(workloads)
	for i, stage := range stages {
		for _, workload := range stage {
			message, err := r.Change(ctx, r.client, workload)
			r.record(workload, message, err)
		}
		if isLast := i == len(stages)-1; !isLast && r.StageTimeout > 0 {
			r.awaitReady(ctx, stage)
		}
	}
}

func (r *Resizer) awaitReady(ctx context.Context, stage []*Workload) {
	r.mu.Lock()
	r.Stderr.Line("waiting for stage %d in %s to be ready", stage[0].Stage(), stage[0].Ref().Namespace)
	r.mu.Unlock()
	notReady := AwaitReady(ctx, r.client, stage, r.StageTimeout)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, workload := range notReady {
		r.Warn("%s is not ready after %s; going on", workload.Ref(), duration.Format(r.StageTimeout))
	}
}

func (r *Resizer) record(workload *Workload, message string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s: %w", workload.Ref(), err))
		return
	}
	r.add(Result{ID: program.IDOf(workload.Ref()), Message: message})
}

func (r *Resizer) add(result Result) {
	r.results = append(r.results, result)
	if r.OutputFormat == program.FormatText {
		// Text is printed as the work goes, so that a long run shows its progress.
		r.Stdout.Line("%s", result.Message)
	}
}
