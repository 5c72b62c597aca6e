package policy

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// ScheduleLabel is the value of upkeep.dev/schedule on a schedule's backups: its name, if that fits in a label.
func ScheduleLabel(name string) string { return kmeta.ChildName(name, "") }

// afterJob has a slot whenever a matching Job finishes.
type afterJob struct {
	query    kube.Query
	selector labels.Selector
	outcome  v1alpha1.JobOutcome
	own      string // the label of the policy's own backups, which never count
	recorded time.Time
}

// ending is how a Job finished.
type ending struct {
	at       time.Time
	outcome  v1alpha1.JobOutcome
	schedule string
}

func endingOf(j *batchv1.Job) (e ending) {
	if end := kube.TerminalCondition(j); end != nil {
		e = ending{end.LastTransitionTime.UTC(), v1alpha1.JobSucceeded, j.Labels[v1alpha1.LabelSchedule]}
		if end.Type == batchv1.JobFailed {
			e.outcome = v1alpha1.JobFailed
		}
	}
	return e
}

func newAfterJob(p Policy, spec *v1alpha1.AfterJob, recorded time.Time) (*afterJob, error) {
	selector, err := Selector("afterJob.selector", spec.Selector)
	a := &afterJob{
		query:    kube.Query{Namespace: p.GetNamespace(), Name: spec.Name, Selector: selector.String()},
		selector: selector, outcome: cmp.Or(spec.Outcome, v1alpha1.JobSucceeded), recorded: recorded,
	}
	if _, ok := p.(*v1alpha1.BackupSchedule); ok {
		a.own = ScheduleLabel(p.GetName())
	}
	return a, err
}

func (a *afterJob) counts(e ending) bool {
	return !e.at.IsZero() && (a.outcome == v1alpha1.JobAny || a.outcome == e.outcome) && (a.own == "" || a.own != e.schedule)
}

func (a *afterJob) slots(endings []ending) (slots []time.Time) {
	if !a.recorded.IsZero() {
		slots = append(slots, a.recorded)
	}
	for _, e := range endings {
		if a.counts(e) {
			slots = append(slots, e.at)
		}
	}
	return slots
}

// Awaits reports whether the Job gives a slot that the policy's status does not have yet.
func (t *Timing) Awaits(j *batchv1.Job) bool {
	a, e := t.afterJob, endingOf(j)
	return a != nil && j.Namespace == a.query.Namespace && (a.query.Name == "" || a.query.Name == j.Name) && a.selector.Matches(labels.Set(j.Labels)) &&
		a.counts(e) && e.at.After(a.recorded) && !e.at.Before(t.calendar.Created) && !t.calendar.Exclude.Has(e.at.In(t.calendar.Zone))
}
