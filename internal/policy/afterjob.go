package policy

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
)

// FinishedJob is what afterJob needs to know of one.
type FinishedJob struct {
	Name    string
	Labels  labels.Set
	Outcome v1alpha1.JobOutcome
	Time    time.Time
}

// ReadFinishedJob returns false for a Job that has not finished.
func ReadFinishedJob(job *batchv1.Job) (FinishedJob, bool) {
	end := kube.TerminalCondition(job)
	if end == nil {
		return FinishedJob{}, false
	}
	outcome := v1alpha1.JobSucceeded
	if end.Type == batchv1.JobFailed {
		outcome = v1alpha1.JobFailed
	}
	return FinishedJob{Name: job.Name, Labels: job.Labels, Outcome: outcome, Time: end.LastTransitionTime.UTC()}, true
}

// A jobFilter picks the Jobs in a policy's namespace that give it slots.
type jobFilter struct {
	query    kube.Query
	selector labels.Selector
	outcome  v1alpha1.JobOutcome
	// makesBackups says that the policy is a BackupSchedule. If its own backups, hooks or drills counted, each would start the next.
	makesBackups     bool
	followsBackupsOf sets.Set[string]
}

func (s Source) jobFilter() (jobFilter, error) {
	selector, err := Selector("afterJob.selector", s.AfterJob.Selector)
	filter := jobFilter{
		query:    kube.Query{Namespace: s.Policy.GetNamespace(), Name: s.AfterJob.Name, Selector: selector.String()},
		selector: selector,
		outcome:  cmp.Or(s.AfterJob.Outcome, v1alpha1.JobSucceeded),
	}
	_, filter.makesBackups = s.Policy.(*v1alpha1.BackupSchedule)
	filter.followsBackupsOf = s.FollowsBackupsOf
	return filter, err
}

func (f jobFilter) matches(job FinishedJob) bool {
	if job.Time.IsZero() {
		return false
	}
	if f.query.Name != "" && f.query.Name != job.Name {
		return false
	}
	if f.outcome != v1alpha1.JobAny && f.outcome != job.Outcome {
		return false
	}
	madeBy, isBackup := job.Labels[v1alpha1.LabelSchedule]
	mayLoop := IsStep(job.Labels) || isBackup && !f.followsBackupsOf.Has(madeBy)
	if f.makesBackups && mayLoop {
		return false
	}
	return f.selector.Matches(job.Labels)
}

func (s Source) jobSlots(options schedule.Options, followed Followed) (Slots, error) {
	filter, err := s.jobFilter()
	var times []time.Time
	if !s.Recorded.IsZero() {
		times = append(times, s.Recorded)
	}
	for _, job := range followed.jobs.In(filter.query.Namespace, filter.query.Name) {
		if filter.matches(job) {
			times = append(times, job.Time)
		}
	}
	return Slots{Schedule: schedule.Of(times, options), Err: followed.jobs.Err(filter.query), FromJobs: true}, err
}

// IsAwaited reports whether a Job has finished, and may give a slot to one of its namespace's policies of that kind.
func IsAwaited[T any, P Pointer[T]](
	ctx context.Context, c *kube.Client, job kube.Ref, kind kube.Resource, sourcesOf func(P) []Source,
) (bool, error) {
	finished, err := kube.List(ctx, c, kube.Jobs, job.Query(), ReadFinishedJob)
	if len(finished) == 0 {
		return false, err
	}
	policies, err := List[T, P](ctx, c, kind, kube.Query{Namespace: job.Namespace})
	return slices.ContainsFunc(policies, func(p Stored[T]) bool {
		return slices.ContainsFunc(sourcesOf(p.Object), func(s Source) bool { return s.mayAwait(finished[0]) })
	}), err
}

// mayAwait reports whether a Job may give a slot that the status does not have yet. It leaves the excluded days out.
func (s Source) mayAwait(job FinishedJob) bool {
	if s.AfterJob == nil || !job.Time.After(s.Recorded) {
		return false
	}
	filter, err := s.jobFilter()
	return err == nil && filter.matches(job)
}
