package cleanup

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
)

// cronJob is what cleanup needs of one.
type cronJob struct {
	ref      kube.Ref
	active   []corev1.ObjectReference
	warnings map[*plan][]string
}

// observeCronJobs must come after the Jobs were read. A Job that is deleted while
// its CronJob still lists it as active is lost to the CronJob's lastSuccessfulTime.
func (w *world) observeCronJobs(ctx context.Context, c *kube.Client, queries ...kube.Query) error {
	active := map[types.UID]kube.Ref{}
	for _, found := range kube.Gather(ctx, c, kube.CronJobs, queries, w.readCronJob) {
		if found.Err != nil {
			return found.Err
		}
		for _, cron := range found.Items {
			for _, j := range cron.active {
				active[j.UID] = cron.ref
			}
			for p, warnings := range cron.warnings {
				p.tally.warnings = append(p.tally.warnings, warnings...)
			}
		}
	}
	for _, j := range w.jobs {
		if ref, ok := active[j.version.UID]; ok {
			j.unseen = ref.String()
		}
	}
	return nil
}

func (w *world) readCronJob(c *batchv1.CronJob) (cronJob, bool) {
	cron := cronJob{kube.CronJobs.Of(c), c.Status.Active, map[*plan][]string{}}
	// A CronJob names its Jobs by their minute since 1970.
	name := fmt.Sprintf("%s-%d", c.Name, c.CreationTimestamp.Unix()/60)
	for _, p := range w.matching(c.Namespace, name, c.Spec.JobTemplate.Labels) {
		for o, e := range p.expiries {
			if warning := undercut(c, outcome(o), e); warning != "" {
				cron.warnings[p] = append(cron.warnings[p], warning)
			}
		}
	}
	return cron, true
}

// undercut returns a warning if the CronJob's own history limit removes Jobs that the policy means to keep.
func undercut(c *batchv1.CronJob, o outcome, e *expiry) string {
	slots, err := schedule.Parse(c.Spec.Schedule, schedule.Options{})
	if e == nil || err != nil {
		return ""
	}
	field, limit := "successfulJobsHistoryLimit", int(ptr.Deref(c.Spec.SuccessfulJobsHistoryLimit, 3))
	if o == failed {
		field, limit = "failedJobsHistoryLimit", int(ptr.Deref(c.Spec.FailedJobsHistoryLimit, 1))
	}
	const most = 1000
	first := slots.Next(c.CreationTimestamp.Time)
	wanted := max(e.keepLast, slots.Count(first.Add(-time.Second), first.Add(e.ttl-time.Second), min(limit+1, most)))
	if wanted <= limit {
		return ""
	}
	return fmt.Sprintf("%s has %s %d, so it can delete %s Jobs sooner than this policy would; raise that limit", kube.CronJobs.Of(c), field, limit, o)
}
