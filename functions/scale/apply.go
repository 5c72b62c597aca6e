package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// stagePoll is how often a waiting stage is looked at, since no event says that a pod is ready.
const stagePoll = 3 * time.Second

// targetWork is what a pass does for one target, and what comes of it.
type targetWork struct {
	pass   *reconcile.Pass
	now    time.Time
	target target.Target // as it was last read or written
	// checkPolicies fails if the namespace's policies have changed since the pass read them.
	checkPolicies func(ctx context.Context, afterConflict bool) error
	// shrink makes a write that a freeze forbids.
	shrink      func(context.Context, func(*kube.Client) error) error
	hadConflict bool
	decision    target.Decision

	// configured are the autoscalers that were written. They outlast a conflict, unlike the other results.
	configured []target.Result
	results    []target.Result
	// attempting is the result that is being worked on, to which an error from the loop belongs.
	attempting target.Result
	// unfinished is ErrPostponed, if the work is left to another turn or pass.
	unfinished error
}

func (w *targetWork) decide() {
	w.decision = target.Decide(w.target, w.now)
	if w.decision.Waiting != nil {
		w.pass.LookAt(reconcile.NextMultiple(w.now, stagePoll))
	}
}

func (w *targetWork) task() reconcile.Task {
	return reconcile.Task{Apply: w.apply, Refresh: w.refresh, Done: w.done}
}

func (w *targetWork) apply(ctx context.Context) error {
	w.results = nil
	for _, p := range w.decision.Autoscalers {
		if err := w.keepAutoscaler(ctx, p); err != nil {
			return err
		}
	}
	if rule := w.decision.Resize; rule != nil {
		if err := w.resize(ctx, *rule); err != nil {
			return err
		}
		w.handBackIfUrgent(ctx)
	}
	// A dry run starts from the size that the live policies have just given.
	if len(w.decision.DryRuns) == 0 {
		return nil
	}
	for _, rule := range target.DecideDryRuns(w.target, w.now) {
		if err := w.dryRun(ctx, rule); err != nil {
			return err
		}
	}
	return nil
}

func (w *targetWork) resize(ctx context.Context, rule target.DueRule) error {
	r := target.Result{Policy: rule.Policy, Rule: &rule}
	w.attempting = r
	request := rule.RequestAt(w.target, w.pass.Now())
	t, steps, err := Prepare(ctx, w.pass.Kube, w.target, request)
	if err != nil {
		return w.fail(r, err)
	}
	deployer := t.UndoingDeploy(steps)
	if rule.Need == target.CheckDeploy && deployer == "" {
		steps = nil
	}
	if len(steps) > 0 && rule.MayBeOutdated(t) {
		if err := w.checkPolicies(ctx, w.hadConflict); err != nil {
			return err
		}
	}
	if err := w.write(ctx, t, steps); err != nil {
		return w.fail(r, err)
	}
	r.Pending = t.IsPutOff(request)
	r.Change = t.Describe(steps)
	r.Time = w.pass.Now()
	p := rule.Policy
	if r.Change != "" && rule.Need == target.CheckDeploy {
		r.Change += fmt.Sprintf(" (put back after a deploy by %s)", deployer)
	}
	if r.Change != "" {
		w.pass.LogChange(ctx, r.Change, policy.Ref(p), rule.Cause())
	}

	// A resize right after an edit comes from the edit, and not from a fight.
	if rule.Need == target.CheckDrift && r.Change != "" && p.Status.ObservedGeneration == p.Generation {
		r.Failure = target.Contested(t.Ref(), t.Part(steps[0].Part).SizedBy)
	}
	w.results = append(w.results, r)
	return nil
}

// write takes the steps, and leaves w.target as it is after the last that succeeds.
func (w *targetWork) write(ctx context.Context, t target.Target, steps []sizing.Step) error {
	w.target = t
	for _, step := range steps {
		err := w.writeChecked(ctx, step.Shrinks(), func(c *kube.Client) (err error) {
			w.target, err = Write(ctx, c, w.target, []sizing.Step{step})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// writeChecked makes a write, and first looks for a freeze if the write shrinks.
func (w *targetWork) writeChecked(ctx context.Context, shrinks bool, write func(*kube.Client) error) error {
	if shrinks {
		return w.shrink(ctx, write)
	}
	return write(w.pass.Kube)
}

func (w *targetWork) dryRun(ctx context.Context, rule target.DueRule) error {
	r := target.Result{Policy: rule.Policy, Rule: &rule, Time: w.now}
	w.attempting = r
	t, steps, err := Prepare(ctx, w.pass.Kube, w.target, rule.Request(w.target, rule.Need))
	if err != nil {
		return w.fail(r, err)
	}
	r.Change = t.Describe(steps)
	w.results = append(w.results, r)
	return nil
}

// fail records the target's own fault, so that the rest of the task can go on. It hands any other error to the loop.
func (w *targetWork) fail(r target.Result, err error) error {
	if kube.IsUnavailable(err) || kube.IsStale(err) || errors.Is(err, reconcile.ErrPostponed) {
		return err
	}
	w.results = append(w.results, r.Failed(w.target.Ref(), err))
	return nil
}

func (w *targetWork) refresh(ctx context.Context) error {
	t, err := Reread(ctx, w.pass.Kube, w.target)
	if errors.Is(err, ErrDeleted) {
		return reconcile.ErrPostponed // the next pass finds what is left of the target
	}
	if err != nil {
		return err
	}
	w.target = t
	w.hadConflict = true
	w.decide()
	return nil
}

func (w *targetWork) done(err error) {
	w.unfinished = nil
	if reconcile.IsFault(err) {
		w.attempting.Policy = cmp.Or(w.attempting.Policy, w.target.Concerned()[0])
		w.results = append(w.results, w.attempting.Failed(w.target.Ref(), err))
		return
	}
	w.unfinished = err
}

// resultsFor returns all that came of one policy for the target.
func (w *targetWork) resultsFor(p *rules.Policy) []target.Result {
	all := slices.Concat(w.configured, w.decision.Settled, w.results)
	if rule := w.decision.Resize; rule != nil && w.unfinished != nil {
		all = append(all, target.Result{Policy: rule.Policy, Rule: rule, Pending: true})
	}
	if w.unfinished == nil && slices.Contains(w.target.LivePolicies(), p) {
		if err := w.target.StartFailure(w.now); err != nil {
			all = append(all, target.Result{Policy: p, Failure: target.NotStarted(w.target, err)})
		} else if failure := w.target.RevertedFailure(); failure != nil {
			all = append(all, target.Result{Policy: p, Failure: failure})
		}
	}
	return slices.DeleteFunc(all, func(r target.Result) bool { return r.Policy != p })
}
