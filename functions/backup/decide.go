package backup

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// namespaceWork is what a pass does in one namespace. It implements reconcile.Work.
type namespaceWork struct {
	pass      *reconcile.Pass
	seen      *observation
	name      string
	now       time.Time
	schedules []*run.Schedule

	keepings []*keeping
	works    []*scheduleWork
	// ending are those that may do nothing but see their hooks to the end.
	ending []*scheduleWork
	failed []reconcile.Summary
}

func (n *namespaceWork) Observe(ctx context.Context, p *reconcile.Pass) {
	n.pass = p
	n.seen.awaitBackups(ctx, n.schedules)
}

func (n *namespaceWork) Decide() (tasks []reconcile.Task) {
	tasks = n.decideKeeping()
	for _, s := range n.schedules {
		mayWork := n.mayWork(s)
		if !mayWork && !s.Status.Hooks.IsUnderWay() {
			continue
		}
		n.seen.complete(s)
		work := &scheduleWork{pass: n.pass, owner: n.seen.cluster.ownerOf(s), overrides: n.seen.overrides}
		work.decide(s)
		if !mayWork {
			n.ending = append(n.ending, work)
			continue
		}
		n.works = append(n.works, work)
		n.pass.LookAt(work.decision.NextSlot)
		if work.decision.HasWrites() {
			tasks = append(tasks, n.task(work, work.applyWhatIsDue))
		}
	}
	return tasks
}

// FollowUp has the statuses, since even a schedule with nothing due may have news for its own, and then the hooks and drills.
func (n *namespaceWork) FollowUp() (tasks []reconcile.Task) {
	for _, work := range n.works {
		if work.hasStopped {
			continue
		}
		steps := &stepWork{scheduleWork: work, failures: map[string]step.Seen{}}
		tasks = append(tasks, n.task(work, func(ctx context.Context) error {
			if err := work.apply(ctx); err != nil {
				return err
			}
			if err := steps.applyHooks(ctx); err != nil {
				return err
			}
			return steps.applyDrill(ctx)
		}))
	}
	for _, work := range n.ending {
		steps := &stepWork{scheduleWork: work, failures: map[string]step.Seen{}}
		tasks = append(tasks, n.task(work, steps.applyHooks))
	}
	return append(tasks, n.seen.overrides.Deletions(n.pass.Env, n.name, override.Backup, n.now)...)
}

func (n *namespaceWork) task(work *scheduleWork, apply func(context.Context) error) reconcile.Task {
	done := func(err error) {
		work.hasStopped = err != nil
		if reconcile.IsFault(err) {
			n.failed = append(n.failed, reconcile.FailedStatus(work.stored, err, work.decision.Now).AsSummary())
		}
	}
	return reconcile.Task{Apply: apply, Refresh: work.refresh, Done: done}
}

// Summaries has the cluster policies, the Overrides, and the schedules whose tasks failed.
// The others wrote their own statuses, which hold their claims.
func (n *namespaceWork) Summaries() (failed []reconcile.Summary) {
	failed, n.failed = n.failed, nil
	return slices.Concat(failed, n.summarizeKeeping(), n.seen.overrides.Summaries(n.name, override.Backup, n.now))
}

func (n *namespaceWork) Policies() []policy.Policy {
	stored := make([]policy.Policy, len(n.schedules))
	for i, s := range n.schedules {
		stored[i] = s.BackupSchedule
	}
	return stored
}
