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
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
)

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

// A ShortHistory is a CronJob's own limit, which removes Jobs that a policy means to keep.
type ShortHistory struct {
	CronJob kube.Ref
	outcome Outcome
	limit   int
}

func (h ShortHistory) String() string {
	return fmt.Sprintf("%s has %s %d, so it can delete %s Jobs sooner than this policy would; raise that limit",
		h.CronJob, historyFields[h.outcome], h.limit, h.outcome)
}

// shortHistories is only advice, so it ends without a fault when it has used up a share of the time.
func shortHistories(e *Entry, cronJobs []cronJob) []ShortHistory {
	var found []ShortHistory
	var share reconcile.Share
	for _, cron := range cronJobs {
		share.Spend(func() {
			if e.matches(cron.sampleJobName(), cron.jobLabels) {
				found = append(found, cron.tooShortFor(e)...)
			}
		})
	}
	return found
}

// sampleJobName is like those that the CronJob gives its Jobs: its own, and a minute since 1970.
func (c cronJob) sampleJobName() string {
	return fmt.Sprintf("%s-%d", c.ref.Name, c.created.Unix()/60)
}

func (c cronJob) tooShortFor(e *Entry) []ShortHistory {
	runs, err := schedule.Parse(c.schedule, schedule.Options{})
	if err != nil {
		return nil
	}
	var found []ShortHistory
	beforeFirst := runs.Next(c.created).Add(-time.Second)
	for outcome, expiry := range e.Expiries {
		limit := c.historyLimits[outcome]
		runsWithinTTL := runs.Count(beforeFirst, beforeFirst.Add(expiry.TTL), min(limit+1, mostRuns))
		if max(expiry.KeepLast, runsWithinTTL) > limit {
			found = append(found, ShortHistory{CronJob: c.ref, outcome: outcome, limit: limit})
		}
	}
	return found
}
