package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// unwritableRecheck is when to look again at a policy whose status cannot be written, and so cannot hold a back-off.
const unwritableRecheck = time.Minute

// backlogRecheck is when to look again at a policy for which an earlier pass is still working.
const backlogRecheck = 15 * time.Second

// A Status is what a pass has to record for one policy.
type Status struct {
	Policy policy.Policy // as it was read
	// Time is the reading of the clock by which the pass decided.
	Time time.Time
	// Actions are what was done, or in a dry run, would have been.
	Actions []Outcome
	// ForTeams are outcomes with ForTeam set. They are only reported.
	ForTeams []Outcome
	DryRun   bool
	// Describe sets the function's own fields in the status of changed, a copy of the policy.
	// After a conflict it is called again, with a newer copy that has no spec.
	// If it is nil, the actions are reported, and the status is left to another pass.
	Describe func(changed policy.Policy) Finding
	// Count, unless nil, adds what was done to the totals in the status of changed. It comes before Describe,
	// and is called even if a pass with a newer spec has described the policy since.
	Count func(changed policy.Policy)
	// Busy says that an earlier pass is still working for the policy, and will see to a retry that is due.
	Busy bool
	// OwnNext is when something is next due among the objects that this pass has seen. It is only needed with Busy.
	OwnNext time.Time

	// ScopeOf, unless nil, returns where to look at the next time in the status of changed. The default is its namespace.
	ScopeOf func(changed policy.Policy) Scope

	onlyActions bool
}

// FailedStatus is that of a policy whose work ended in an error that the function could not put down
// to any one object. It changes only what it must, since the server may have refused the rest.
func FailedStatus(p policy.Policy, err error, now time.Time) Status {
	fault := Health{Reason: "PassFailed", Message: err.Error()}
	if errors.Is(err, errPanic) {
		fault.Reason = reasonInternalError
	}
	describe := func(changed policy.Policy) Finding {
		status := changed.Common()
		next := instant.EarliestAfter(now, instant.OrZero(status.NextTime))
		return Finding{Ready: fault, Warnings: status.Warnings, Next: next}
	}
	return Status{Policy: p, Time: now, Describe: describe}
}

// StatusOfActions records what was done for a policy, by a pass that has seen too little to say how it is doing.
func StatusOfActions(p policy.Policy, actions []Outcome, now time.Time) Status {
	return Status{Policy: p, Time: now, Actions: actions, onlyActions: len(actions) > 0}
}

// recordAll comes after the tasks, and gives way to those of other namespaces: only tasks have to be on time.
func (p *Pass) recordAll(ctx context.Context, statuses []Status) {
	ctx = kube.NotUrgent(ctx)
	_ = kube.EachInTurn(p.Kube, statuses, p.turnOf(ctx, notUrgent), func(s Status) error {
		if !s.DryRun {
			p.ReportAll(ctx, s.Policy, slices.Concat(s.Actions, s.ForTeams))
		}
		if s.Describe == nil && !s.onlyActions {
			return nil
		}
		err := p.writeStatus(ctx, s)
		if IsFault(err) {
			err = p.writeStatus(ctx, FailedStatus(s.Policy, err, s.Time))
		}
		if IsFault(err) {
			p.Report(ctx, s.Policy, Failed(err.Error()))
			p.WakeAt(NextMultiple(s.Time, unwritableRecheck))
		}
		return nil
	})
}

// writeStatus returns what a task would be told.
func (p *Pass) writeStatus(ctx context.Context, s Status) error {
	w := &statusWrite{pass: p, Status: s, current: s.Policy}
	defer w.endTurn()
	return p.runToTheEnd(ctx, Task{Apply: w.apply, Refresh: w.refresh})
}

// A statusWrite is the task of storing a Status.
type statusWrite struct {
	Status
	pass    *Pass
	current policy.Policy // nil if there is no more need
	release func()        // of its turn, if it has taken one
}

func (w *statusWrite) apply(ctx context.Context) error {
	if w.current == nil {
		return nil
	}
	changed := w.current.DeepCopyObject().(policy.Policy)
	news := SetLastAction(changed.Common(), w.Actions, w.DryRun, w.Time)
	if w.Count != nil {
		w.Count(changed)
	}
	if w.onlyActions {
		_, err := w.pass.SaveStatus(ctx, w.current, changed, nil)
		return err
	}
	finding := w.Describe(changed)
	news = append(news, Conclude(changed, w.Policy, finding, w.Time)...)
	if _, err := w.pass.SaveStatus(ctx, w.current, changed, news); err != nil {
		// The next slot must not be missed because the status cannot be written.
		w.pass.LookAt(NamespaceOf(changed), finding.Next)
		return err
	}
	next := instant.OrZero(changed.Common().NextTime)
	if w.Busy && !next.After(w.Time) {
		// What is overdue is the earlier pass's work. To look again at once would list a backlog over and over.
		next = instant.EarliestAfter(w.Time, finding.Next, w.OwnNext, NextMultiple(w.Time, backlogRecheck))
	}
	w.pass.LookAt(w.scopeOf(changed), next)
	return nil
}

func (w *statusWrite) scopeOf(changed policy.Policy) Scope {
	if w.ScopeOf == nil {
		return NamespaceOf(changed)
	}
	return w.ScopeOf(changed)
}

func (w *statusWrite) refresh(ctx context.Context) (err error) {
	if w.release == nil {
		// A burst of events for one policy takes turns, or most of it would conflict again.
		w.release, err = w.pass.loop.rewriting.Acquire(ctx, w.Policy.GetUID())
		if err != nil {
			return err
		}
	}
	current, err := policy.RereadStatus(ctx, w.pass.Kube, w.Policy)
	if err != nil {
		return err
	}
	w.current = current
	if current != nil && current.Common().ObservedGeneration > w.Policy.GetGeneration() {
		w.pass.LookAt(NamespaceOf(current), instant.OrZero(current.Common().NextTime))
		// A pass that had a newer spec has said how the policy is doing. Only the totals are left to add.
		w.onlyActions = true
		if w.Count == nil || w.DryRun || len(w.Actions) == 0 {
			w.current = nil
		}
	}
	return nil
}

func (w *statusWrite) endTurn() {
	if w.release != nil {
		w.release()
	}
}

// SaveStatus writes the status of changed, a copy of read, if it differs, and then reports the news.
// It fails with a conflict if anyone has written the policy since it was read.
func (p *Pass) SaveStatus(ctx context.Context, read, changed policy.Policy, news []Outcome) (wrote bool, err error) {
	if equality.Semantic.DeepEqual(read, changed) {
		return false, nil
	}
	if err := policy.WriteStatus(ctx, p.Kube, changed); err != nil {
		return false, err
	}
	p.states.Store(changed.GetUID(), stateOf(changed))
	p.ReportAll(ctx, read, news)
	return true, nil
}
