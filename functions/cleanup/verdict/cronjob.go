package verdict

import (
	"fmt"
	"time"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
)

// mostRuns is the most runs of a CronJob that are counted, to compare with its history limit.
const mostRuns = 1000

var historyFields = map[kinds.Outcome]string{kinds.Succeeded: "successfulJobsHistoryLimit", kinds.Failed: "failedJobsHistoryLimit"}

// A ShortHistory is a CronJob's own limit, which removes Jobs that a policy means to keep.
type ShortHistory struct {
	CronJob kube.Ref
	outcome kinds.Outcome
	limit   int
}

func (h ShortHistory) String() string {
	return fmt.Sprintf("%s has %s %d, so it can delete %s Jobs sooner than this policy would; raise that limit",
		h.CronJob, historyFields[h.outcome], h.limit, h.outcome)
}

// shortHistories is only advice, so it ends without a fault when it has used up a budget.
func shortHistories(e *Entry, cronJobs []kinds.CronJob) []ShortHistory {
	var found []ShortHistory
	var budget reconcile.Budget
	for _, cron := range cronJobs {
		budget.Spend(func() {
			if e.matches(sampleJobName(cron), cron.JobLabels) {
				found = append(found, tooShortFor(cron, e)...)
			}
		})
	}
	return found
}

// sampleJobName is like those that the CronJob gives its Jobs: its own, and a minute since 1970.
func sampleJobName(c kinds.CronJob) string {
	return fmt.Sprintf("%s-%d", c.Ref.Name, c.Created.Unix()/60)
}

func tooShortFor(c kinds.CronJob, e *Entry) []ShortHistory {
	runs, err := schedule.Parse(c.Schedule, schedule.Options{})
	if err != nil {
		return nil
	}
	var found []ShortHistory
	beforeFirst := runs.Next(c.Created).Add(-time.Second)
	for outcome, expiry := range e.Expiries {
		limit := c.HistoryLimits[outcome]
		runsWithinTTL := runs.Count(beforeFirst, beforeFirst.Add(expiry.TTL), min(limit+1, mostRuns))
		if max(expiry.KeepLast, runsWithinTTL) > limit {
			found = append(found, ShortHistory{CronJob: c.Ref, outcome: outcome, limit: limit})
		}
	}
	return found
}
