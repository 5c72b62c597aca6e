package backup

import (
	"context"

	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// namespaceWork is what a pass does in one namespace. It implements reconcile.Work.
type namespaceWork struct {
	pass      *reconcile.Pass
	seen      *observation
	schedules []*run.Schedule

	works  []*scheduleWork
	failed []reconcile.Summary
}

func (n *namespaceWork) Observe(ctx context.Context, p *reconcile.Pass) {
	n.pass = p
	n.seen.awaitBackups(ctx, n.schedules)
}

func (n *namespaceWork) Decide() (tasks []reconcile.Task) {
	for _, s := range n.schedules {
		n.seen.complete(s)
		work := &scheduleWork{pass: n.pass}
		work.decide(s)
		n.works = append(n.works, work)
		n.pass.LookAt(work.decision.NextSlot)
		if work.decision.HasWrites() {
			tasks = append(tasks, n.task(work, work.applyWhatIsDue))
		}
	}
	return tasks
}

// FollowUp has the statuses, since even a schedule with nothing due may have news for its own, and then the drills.
func (n *namespaceWork) FollowUp() (tasks []reconcile.Task) {
	for _, work := range n.works {
		if work.hasStopped {
			continue
		}
		drills := &drillWork{scheduleWork: work, failures: map[string]drill.Seen{}}
		tasks = append(tasks, n.task(work, func(ctx context.Context) error {
			if err := work.apply(ctx); err != nil {
				return err
			}
			return drills.apply(ctx)
		}))
	}
	return tasks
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

// Summaries has only the schedules whose tasks failed. The others wrote their own statuses, which hold their claims.
func (n *namespaceWork) Summaries() (failed []reconcile.Summary) {
	failed, n.failed = n.failed, nil
	return failed
}

func (n *namespaceWork) Policies() []policy.Policy {
	stored := make([]policy.Policy, len(n.schedules))
	for i, s := range n.schedules {
		stored[i] = s.BackupSchedule
	}
	return stored
}
