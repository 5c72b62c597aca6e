package cleanup

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/schedule"
)

// +kubebuilder:rbac:groups=batch,resources=cronjobs,verbs=get;list

// mostRuns is the most runs of a CronJob that are counted, to compare with its history limit.
const mostRuns = 1000

// cronJob is what cleanup needs of one.
type cronJob struct {
	ref           kube.Ref
	created       time.Time
	schedule      string
	jobLabels     labels.Set
	historyLimits map[Outcome]int
	// active are the Jobs that it has not yet seen finish.
	active []corev1.ObjectReference
}

var historyFields = map[Outcome]string{Succeeded: "successfulJobsHistoryLimit", Failed: "failedJobsHistoryLimit"}

// readCronJobs must come after the Jobs were read. If a Job is deleted while its CronJob
// still lists it as active, the CronJob's lastSuccessfulTime never shows it.
func (o *Observation) readCronJobs(ctx context.Context, c *kube.Client, queries []kube.Query) error {
	o.cronJobs = kube.Gather(ctx, c, kube.CronJobs, queries, func(source *batchv1.CronJob) (cronJob, bool) {
		return cronJob{
			ref:       kube.CronJobs.Of(source),
			created:   source.CreationTimestamp.Time,
			schedule:  source.Spec.Schedule,
			jobLabels: source.Spec.JobTemplate.Labels,
			active:    source.Status.Active,
			historyLimits: map[Outcome]int{
				Succeeded: int(ptr.Deref(source.Spec.SuccessfulJobsHistoryLimit, 3)),
				Failed:    int(ptr.Deref(source.Spec.FailedJobsHistoryLimit, 1)),
			},
		}, true
	})
	return o.cronJobs.Failure(anyError)
}

// historyWarnings names the CronJobs whose own history limit removes Jobs that the entry means to keep.
// They are only advice, so they end without a fault when they have used up a share of the time.
func historyWarnings(e *Entry, cronJobs []cronJob) []string {
	var warnings []string
	var share pass.Share
	for _, cron := range cronJobs {
		share.Spend(func() {
			if e.matches(cron.sampleJobName(), cron.jobLabels) {
				warnings = append(warnings, cron.warningsFor(e)...)
			}
		})
	}
	return warnings
}

// sampleJobName is like those that the CronJob gives its Jobs: its own, and a minute since 1970.
func (c cronJob) sampleJobName() string {
	return fmt.Sprintf("%s-%d", c.ref.Name, c.created.Unix()/60)
}

func (c cronJob) warningsFor(e *Entry) []string {
	runs, err := schedule.Parse(c.schedule, schedule.Options{})
	if err != nil {
		return nil
	}
	var warnings []string
	beforeFirst := runs.Next(c.created).Add(-time.Second)
	for outcome, expiry := range e.Expiries {
		limit := c.historyLimits[outcome]
		runsWithinTTL := runs.Count(beforeFirst, beforeFirst.Add(expiry.TTL), min(limit+1, mostRuns))
		if max(expiry.KeepLast, runsWithinTTL) > limit {
			warnings = append(warnings, fmt.Sprintf(
				"%s has %s %d, so it can delete %s Jobs sooner than this policy would; raise that limit",
				c.ref, historyFields[outcome], limit, outcome))
		}
	}
	return warnings
}
