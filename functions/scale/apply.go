package scale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// targetWork is what a pass does for one target, and what comes of it.
type targetWork struct {
	pass   *reconcile.Pass
	now    time.Time
	target Target // as it was last read or written
	// checkPolicies fails if the namespace's policies have changed since the pass read them.
	checkPolicies func(ctx context.Context, afterConflict bool) error
	hadConflict   bool
	decision      decision

	// configured are the autoscalers that were written. They outlast a conflict, unlike the other results.
	configured []result
	results    []result
	// attempting is the result that is being worked on, to which an error from the loop belongs.
	attempting result
	// unfinished is ErrPostponed, if the work is left to another turn or pass.
	unfinished error
}

func (w *targetWork) decide() {
	w.decision = decide(w.target, w.now)
	if w.decision.waiting != nil {
		w.pass.LookAt(reconcile.NextMultiple(w.now, stagePoll))
	}
}

func (w *targetWork) task() reconcile.Task {
	return reconcile.Task{Apply: w.apply, Refresh: w.refresh, Done: w.done}
}

func (w *targetWork) apply(ctx context.Context) error {
	w.results = nil
	for _, p := range w.decision.autoscalers {
		if err := w.keepAutoscaler(ctx, p); err != nil {
			return err
		}
	}
	if rule := w.decision.resize; rule != nil {
		if err := w.resize(ctx, *rule); err != nil {
			return err
		}
	}
	// A dry run starts from the size that the live policies have just given.
	if len(w.decision.dryRuns) == 0 {
		return nil
	}
	for _, rule := range decideDryRuns(w.target, w.now) {
		if err := w.dryRun(ctx, rule); err != nil {
			return err
		}
	}
	return nil
}

func (w *targetWork) resize(ctx context.Context, rule dueRule) error {
	r := result{policy: rule.Policy, rule: &rule}
	w.attempting = r
	target, steps, err := Prepare(ctx, w.pass.Kube, w.target, rule.request(w.target, w.pass.Now()))
	if err != nil {
		return w.fail(r, err)
	}
	deployer := target.UndoingDeploy(steps)
	if rule.need == CheckDeploy && deployer == "" {
		steps = nil
	}
	if len(steps) > 0 && rule.mayBeOutdated(target) {
		if err := w.checkPolicies(ctx, w.hadConflict); err != nil {
			return err
		}
	}
	w.target, err = Write(ctx, w.pass.Kube, target, steps)
	if err != nil {
		return w.fail(r, err)
	}
	r.change = target.Describe(steps)
	r.time = w.pass.Now()
	p := rule.Policy
	if r.change != "" && rule.need == CheckDeploy {
		r.change += fmt.Sprintf(" (put back after a deploy by %s)", deployer)
	}
	if r.change != "" {
		w.pass.LogChange(ctx, r.change, policy.Ref(p), fmt.Sprintf("rule %q", rule.Rule.Name))
	}

	// A resize right after an edit comes from the edit, and not from a fight.
	if rule.need == CheckDrift && r.change != "" && p.Status.ObservedGeneration == p.Generation {
		r.failure = contested(target.Ref(), target.part(steps[0].Part).sizedBy)
	}
	w.results = append(w.results, r)
	return nil
}

func (w *targetWork) dryRun(ctx context.Context, rule dueRule) error {
	r := result{policy: rule.Policy, rule: &rule, time: w.now}
	w.attempting = r
	target, steps, err := Prepare(ctx, w.pass.Kube, w.target, rule.Request(w.target, rule.need))
	if err != nil {
		return w.fail(r, err)
	}
	r.change = target.Describe(steps)
	w.results = append(w.results, r)
	return nil
}

// fail records the target's own fault, so that the rest of the task can go on. It hands any other error to the loop.
func (w *targetWork) fail(r result, err error) error {
	if kube.IsUnavailable(err) || kube.IsStale(err) {
		return err
	}
	w.results = append(w.results, r.failed(w.target.Ref(), err))
	return nil
}

func (w *targetWork) refresh(ctx context.Context) error {
	target, err := Reread(ctx, w.pass.Kube, w.target)
	if errors.Is(err, ErrDeleted) {
		return reconcile.ErrPostponed // the next pass finds what is left of the target
	}
	if err != nil {
		return err
	}
	w.target = target
	w.hadConflict = true
	w.decide()
	return nil
}

func (w *targetWork) done(err error) {
	w.unfinished = nil
	if reconcile.IsFault(err) {
		w.attempting.policy = cmp.Or(w.attempting.policy, w.target.Concerned()[0])
		w.results = append(w.results, w.attempting.failed(w.target.Ref(), err))
		return
	}
	w.unfinished = err
}

// resultsFor returns all that came of one policy for the target.
func (w *targetWork) resultsFor(p *Policy) []result {
	all := slices.Concat(w.configured, w.decision.settled, w.results)
	if rule := w.decision.resize; rule != nil && w.unfinished != nil {
		all = append(all, result{policy: rule.Policy, rule: rule, pending: true})
	}
	if err := w.target.StartFailure(w.now); err != nil && w.unfinished == nil && slices.Contains(w.target.LivePolicies(), p) {
		all = append(all, result{policy: p, failure: notStarted(w.target, err)})
	}
	return slices.DeleteFunc(all, func(r result) bool { return r.policy != p })
}
