// Package backup creates backups on a schedule.
//
// A slot is claimed in the schedule's status before its backup is created, and
// marked afterwards. The claim carries a precondition and the backup's name
// follows from the slot, so any number of copies make one backup between them,
// and whichever comes next finishes the work of one that died.
package backup

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"knative.dev/pkg/kmap"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=backupschedules/status,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;create
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the backup chore.
type Function struct{ env chore.Env }

// New returns the function.
func New(env chore.Env) *Function { return &Function{env} }

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []chore.Watch {
	return []chore.Watch{{Resource: kube.BackupSchedules}, {Resource: kube.Jobs}, policy.UserPingSources}
}

// Run takes the slots that are due within scope.
func (f *Function) Run(ctx context.Context, scope chore.Scope) (time.Time, error) {
	if scope.About(kube.Jobs) {
		scope = chore.Scope{Namespace: scope.Namespace}
	}
	schedules, err := policy.Concerned[v1alpha1.BackupSchedule](ctx, f.env.Kube, kube.BackupSchedules, scope, policy.BackupTimings)
	if err != nil {
		return time.Time{}, err
	}
	defer policy.Census(ctx, f.env, scope, schedules)
	return policy.Each(ctx, f.env, schedules, func(s *v1alpha1.BackupSchedule) (time.Time, error) {
		for attempt := 1; ; attempt++ {
			next, err := f.tend(ctx, s)
			if !apierrors.IsConflict(err) || attempt == policy.Attempts {
				return next, kube.IgnoreNotFound(err)
			}
			if s, err = kube.Get[v1alpha1.BackupSchedule](ctx, f.env.Kube, policy.Ref(s)); err != nil {
				return time.Time{}, kube.IgnoreNotFound(err)
			}
		}
	})
}

func (f *Function) tend(ctx context.Context, s *v1alpha1.BackupSchedule) (time.Time, error) {
	jobs, err := kube.All[batchv1.Job](ctx, f.env.Kube, kube.Jobs, kube.Query{Namespace: s.Namespace, Selector: v1alpha1.LabelSchedule + "=" + kmeta.ChildName(s.Name, "")})
	if err != nil {
		return time.Time{}, err
	}
	timings, invalid := policy.BackupTimings(s)
	if err := policy.Resolve(ctx, f.env.Kube, timings); err != nil {
		return time.Time{}, err
	}
	now := f.env.Now()
	d := decide(s, timings, invalid, jobs, now)
	if _, err := policy.Save(ctx, f.env.Kube, s, d.BackupSchedule); err != nil {
		return time.Time{}, err
	}
	policy.Report(ctx, f.env, s, d.outcomes)
	if !d.create {
		return d.next, nil
	}
	run, after := d.Status.Run, d.DeepCopy()
	var outcomes []chore.Outcome
	switch err := f.create(ctx, s, run.Slot.Time); {
	case kube.Unavailable(err):
		return time.Time{}, err
	case err != nil && !apierrors.IsAlreadyExists(err):
		after.Status.Retry = policy.BackOff(after, now)
		outcomes = policy.SetReady(after.Common(), policy.Health{Reason: "CreateFailed", Message: err.Error()}, s.Generation, now)
	default:
		after.Status.Retry, after.Status.LastBackup = nil, name(s, run.Slot.Time)
		after.Status.Run.Phase = v1alpha1.RunRunning
		after.Status.LastAction = policy.Action("created Job "+after.Status.LastBackup, now)
		policy.SetReady(after.Common(), policy.Active, s.Generation, now)
		f.env.Report(ctx, s, chore.Outcome{Name: "Created", Message: after.Status.LastAction.Message, Slot: run.Slot.Time, Done: now})
	}
	_, err = policy.Save(ctx, f.env.Kube, d.BackupSchedule, after)
	policy.Report(ctx, f.env, s, outcomes)
	return chore.Earliest(d.next, now.Add(poll)), err
}

func (f *Function) create(ctx context.Context, s *v1alpha1.BackupSchedule, slot time.Time) error {
	var spec map[string]any
	if err := json.Unmarshal(s.Spec.Template.Spec.Raw, &spec); err != nil {
		return fmt.Errorf("template.spec: %w", err)
	}
	delete(spec, "ttlSecondsAfterFinished") // it would erase the history, perhaps before we saw the outcome
	job := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "batch/v1", "kind": "Job", "spec": spec}}
	job.SetNamespace(s.Namespace)
	job.SetName(name(s, slot))
	job.SetAnnotations(s.Spec.Template.Metadata.Annotations)
	job.SetLabels(kmap.Union(s.Spec.Template.Metadata.Labels, map[string]string{
		v1alpha1.LabelSchedule: kmeta.ChildName(s.Name, ""), v1alpha1.LabelSlot: slot.UTC().Format(v1alpha1.SlotLayout),
	}))
	return f.env.Kube.Create(ctx, kube.Jobs, job)
}
