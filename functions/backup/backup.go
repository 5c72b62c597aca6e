// Package backup creates backups on a schedule, and prunes old ones.
//
// A slot is claimed in the schedule's status before its backup is created, and
// marked afterwards. The claim carries a precondition and the backup's name
// follows from the slot, so any number of copies make one backup between them,
// and whichever comes next finishes the work of one that died.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package backup

import (
	"context"
	"regexp"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules/status,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;create;patch;delete
// +kubebuilder:rbac:groups=snapshot.storage.k8s.io,resources=volumesnapshots,verbs=get;list;create;patch;delete
// +kubebuilder:rbac:groups=postgresql.cnpg.io,resources=backups,verbs=get;list;create;patch;delete
// +kubebuilder:rbac:groups=apps.nebula-graph.io,resources=nebulabackups,verbs=get;list;create;patch;delete
// +kubebuilder:rbac:groups=velero.io,resources=backups,verbs=get;list;create
// +kubebuilder:rbac:groups=velero.io,resources=deletebackuprequests,verbs=list;create
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=list
// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the backup chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{{Resource: policy.BackupSchedules}, {Resource: kube.Jobs}, policy.UserPingSources}
}

// Run takes the slots that are due within scope, and prunes.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	schedules, err := f.concerned(ctx, scope)
	if err != nil {
		return time.Time{}, err
	}
	plans, err := f.observe(ctx, schedules...)
	if err != nil {
		return time.Time{}, err
	}
	defer policy.Census(ctx, f.env, scope, plans)
	return policy.Each(ctx, f.env, plans, func(p *plan) (time.Time, error) { return f.tend(ctx, p) })
}

// tend decides and applies for one schedule, and looks again whenever what it saw is out of date.
func (f *Function) tend(ctx context.Context, p *plan) (time.Time, error) {
	var done []chore.Outcome
	for range policy.Attempts {
		next, err := f.apply(ctx, p, decide(p, f.env.Now()), &done)
		if !kube.IsStale(err) {
			return next, err
		}
		schedules, err := policy.List[v1alpha1.BackupSchedule](ctx, f.env.Kube, policy.BackupSchedules, kube.Query{Namespace: p.Namespace, Name: p.Name})
		if len(schedules) == 0 {
			return time.Time{}, err
		}
		plans, err := f.observe(ctx, schedules...)
		if err != nil {
			return time.Time{}, err
		}
		*p = *plans[0]
	}
	return f.env.Now(), nil
}

// slotInName is in the name of every backup.
var slotInName = regexp.MustCompile(`-(\d{8}t\d{6})(?:-|$)`)

// concerned returns the schedules that a pass is about. A Job concerns the one that made it, and those that follow it.
func (f *Function) concerned(ctx context.Context, scope chore.Scope) ([]*v1alpha1.BackupSchedule, error) {
	if scope.About(kube.Jobs) && slotInName.MatchString(scope.Name) {
		scope = chore.Scope{Namespace: scope.Namespace} // it may be gone, so its labels cannot say whose it is
	}
	return policy.Concerned[v1alpha1.BackupSchedule](ctx, f.env.Kube, policy.BackupSchedules, scope, policy.BackupTimings)
}
