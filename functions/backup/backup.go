// Package backup creates backups on a schedule, and prunes old ones.
//
// A slot is claimed in the schedule's status before its backup is created, and
// marked afterwards. The claim carries a precondition and the backup's name
// follows from the slot, so any number of copies make one backup between them,
// and whichever comes next finishes the work of one that died.
//
// This package is the pass. Below it, package run decides, package retention says which backups stay,
// and package kinds knows each kind of backup. Packages hook and drill decide the steps around a backup, and after it.
// Package clusterwide decides for a ClusterBackupSchedule.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package backup

import (
	"context"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=upkeep.dev,resources=clusterbackupschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=calendars,verbs=list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules/status;clusterbackupschedules/status,verbs=update
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// These are for Overrides, and for the other cluster policies' maxOverride.
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides;clusteroverrides,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=upkeep.dev,resources=overrides/status;clusteroverrides/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=clusterscaleschedules;clustercleanuppolicies,verbs=list;watch

// Function is the backup chore.
type Function struct{}

// New returns the function.
func New() reconcile.Function {
	return Function{}
}

// IsPunctual implements reconcile.Function.
func (Function) IsPunctual() bool {
	return true
}

// Watches names the objects whose changes can make something due.
func (Function) Watches() []reconcile.Watch {
	return append([]reconcile.Watch{
		{Resource: policy.BackupSchedules},
		{Resource: policy.ClusterBackupSchedules},
		{Resource: policy.Calendars},
		{Resource: kube.Jobs},
		reconcile.UsersPingSources,
	}, override.Watches...)
}

// Route implements reconcile.Function.
func (Function) Route(ctx context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	if c.IsAbout(policy.ClusterBackupSchedules) {
		return env.RoutePolicy(ctx, c)
	}
	// A Job may be gone, and its labels with it, so only its name can say whether it is a backup, a hook or a drill's step.
	matters := c.IsAbout(policy.BackupSchedules, policy.Calendars, kube.PingSources, policy.Overrides, policy.ClusterOverrides) ||
		c.IsAbout(kube.Jobs) && kinds.SlotInName.MatchString(c.Name)
	var err error
	if !matters && c.IsAbout(kube.Jobs) {
		job := kube.Jobs.Ref(c.Namespace, c.Name)
		matters, err = policy.IsAwaited[v1alpha1.BackupSchedule](ctx, env.Kube, job, policy.BackupSchedules, policy.BackupSources)
	}
	if !matters {
		return reconcile.Appointment{}, err
	}
	return env.AtOnce(c.Namespace), nil
}

// Observe implements reconcile.Function.
func (Function) Observe(ctx context.Context, env reconcile.Env, namespace string) (reconcile.Snapshot, error) {
	stored, err := policy.List[v1alpha1.BackupSchedule](ctx, env.Kube, policy.BackupSchedules, kube.Query{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	cluster, err := observeCluster(ctx, env, namespace)
	if err != nil {
		return nil, err
	}
	seen, err := observeShared(ctx, env, stored, cluster, namespace)
	if err != nil {
		return nil, err
	}
	for _, read := range seen.kinds {
		go func() { _ = reconcile.Safely(read) }() // so that these are read ahead too; awaitBackups meets their errors
	}
	return seen.split, nil
}

func (o *observation) split(now time.Time) map[string]reconcile.Work {
	parts := map[string]reconcile.Work{}
	in := func(namespace string) *namespaceWork {
		if parts[namespace] == nil {
			parts[namespace] = &namespaceWork{seen: o, name: namespace, now: now}
		}
		return parts[namespace].(*namespaceWork)
	}
	for _, s := range o.schedules {
		in(s.Namespace).schedules = append(in(s.Namespace).schedules, s)
	}
	for _, namespace := range o.overrides.Namespaces(override.Backup) {
		in(namespace)
	}
	whole := &clusterWork{overrides: o.overrides, now: now}
	for _, p := range o.cluster.policies {
		whole.summaries = append(whole.summaries, p.NewSummary(now))
		for namespace := range o.cluster.namespaces {
			if p.Reach.Includes(namespace, o.cluster.namespaces) {
				in(namespace)
			}
		}
	}
	parts[reconcile.Everywhere] = whole
	return parts
}
