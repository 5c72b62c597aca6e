// Package backup creates backups on a schedule, and prunes old ones.
//
// A slot is claimed in the schedule's status before its backup is created, and
// marked afterwards. The claim carries a precondition and the backup's name
// follows from the slot, so any number of copies make one backup between them,
// and whichever comes next finishes the work of one that died.
//
// Package drill says how a backup is proven to restore, and wake.go how a workload is woken for one.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package backup

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=calendars,verbs=list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules/status,verbs=update
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the backup chore.
type Function struct{ *reconcile.Loop }

// New returns the function.
func New(env reconcile.Env) *Function {
	return &Function{reconcile.NewLoop(env, observeScope)}
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []reconcile.Watch {
	return []reconcile.Watch{
		{Resource: policy.BackupSchedules},
		{Resource: policy.Calendars},
		{Resource: kube.Jobs},
		reconcile.UsersPingSources,
	}
}

// schedulesInScope gives a Job to the schedule that made it, as a backup or for a drill, and to those that follow it.
func schedulesInScope(ctx context.Context, p *reconcile.Pass) ([]storedSchedule, error) {
	scope := p.Scope
	if !scope.IsAbout(kube.Jobs) || !slotInName.MatchString(scope.Name) {
		return reconcile.PoliciesInScope[v1alpha1.BackupSchedule](ctx, p.Kube, scope, policy.BackupSchedules, policy.BackupSources)
	}
	// It may be gone, and its labels with it, so only its name can say whose it is.
	stored, err := policy.List[v1alpha1.BackupSchedule](ctx, p.Kube, policy.BackupSchedules, kube.Query{Namespace: scope.Namespace})
	followsJobs := func(s policy.Source) bool { return s.AfterJob != nil }
	return slices.DeleteFunc(stored, func(s storedSchedule) bool {
		return !mayHaveMade(s.Object.Name, scope.Name) && !slices.ContainsFunc(policy.BackupSources(s.Object), followsJobs)
	}), err
}

// observeScope is the function's reconcile.Observer.
func observeScope(ctx context.Context, p *reconcile.Pass) (reconcile.Work, error) {
	stored, err := schedulesInScope(ctx, p)
	if err != nil {
		return reconcile.Work{}, err
	}
	seen, err := observeShared(ctx, p.Env, stored)
	if err != nil {
		return reconcile.Work{}, err
	}

	var work reconcile.Work
	byName := map[string]*namespaceWork{}
	for _, s := range seen.schedules {
		n := byName[s.Namespace]
		if n == nil {
			n = &namespaceWork{pass: p, seen: seen, name: s.Namespace}
			byName[s.Namespace] = n
			work.Namespaces = append(work.Namespaces, n)
		}
		n.schedules = append(n.schedules, s)
	}
	return work, nil
}

// namespaceWork is one namespace's part of a pass.
type namespaceWork struct {
	pass      *reconcile.Pass
	seen      *observation
	name      string
	schedules []*Schedule

	works  []*scheduleWork
	failed []reconcile.Status
}

func (n *namespaceWork) Name() string {
	return n.name
}

func (n *namespaceWork) Observe(ctx context.Context) {
	n.seen.awaitBackups(ctx, n.schedules)
}

// Decide returns a task for every schedule, since even one with nothing due may have news for its status.
func (n *namespaceWork) Decide(ctx context.Context) ([]reconcile.Task, time.Time) {
	var withWrites, statusOnly []reconcile.Task
	var next time.Time
	for _, s := range n.schedules {
		if reconcile.OutOfTime(ctx) {
			n.pass.Again()
			break
		}
		n.seen.complete(s)
		work := &scheduleWork{pass: n.pass}
		work.decide(s)
		n.works = append(n.works, work)
		next = instant.Earliest(next, work.decision.NextSlot)
		task := n.taskFor(work)
		if work.decision.hasWrites() {
			task.Apply = work.applyWhatIsDue
			withWrites = append(withWrites, task)
		} else {
			statusOnly = append(statusOnly, task)
		}
	}
	return append(withWrites, statusOnly...), next // what is due comes first
}

func (n *namespaceWork) taskFor(work *scheduleWork) reconcile.Task {
	return reconcile.Task{
		Apply:        work.apply,
		Refresh:      work.refresh,
		WritesStatus: true,
		Done: func(err error) {
			if reconcile.IsFault(err) {
				n.failed = append(n.failed, reconcile.FailedStatus(work.stored, err, work.decision.now))
			}
		},
	}
}

// TidyUp implements reconcile.Tidier. Its tasks are the drills, and what follows a backup's creation.
func (n *namespaceWork) TidyUp() []reconcile.Task {
	var tasks []reconcile.Task
	for _, work := range n.works {
		if work.begun != nil {
			tasks = append(tasks, n.taskFor(work))
		} else if work.hasDrill() {
			task := n.taskFor(work)
			task.Key = "drill/" + string(work.stored.UID)
			task.Apply = (&drillWork{scheduleWork: work, failures: map[string]drill.Seen{}}).apply
			task.WritesStatus = false // its creates must end before its claim does
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func (n *namespaceWork) Policies() []policy.Policy {
	stored := make([]policy.Policy, len(n.schedules))
	for i, s := range n.schedules {
		stored[i] = s.BackupSchedule
	}
	return stored
}

// Statuses has only those of the tasks that failed. The others wrote their own, since the status holds the claim.
func (n *namespaceWork) Statuses(context.Context) []reconcile.Status {
	n.works = nil // the other namespaces can use their memory
	return n.failed
}
