package kinds

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
)

// CronJob is what cleanup needs of one.
type CronJob struct {
	Ref           kube.Ref
	Created       time.Time
	Schedule      string
	JobLabels     labels.Set
	HistoryLimits map[Outcome]int
	// Active are the Jobs that it has not yet seen finish.
	Active []corev1.ObjectReference
}

// ReadCronJobs must come after the Jobs were read. If a Job is deleted while its CronJob
// still lists it as active, the CronJob's lastSuccessfulTime never shows it.
func ReadCronJobs(ctx context.Context, c *kube.Client, queries []kube.Query) kube.Gathered[CronJob] {
	return kube.Gather(ctx, c, kube.CronJobs, queries, func(source *batchv1.CronJob) (CronJob, bool) {
		return CronJob{
			Ref:       kube.CronJobs.Of(source),
			Created:   source.CreationTimestamp.Time,
			Schedule:  source.Spec.Schedule,
			JobLabels: source.Spec.JobTemplate.Labels,
			Active:    source.Status.Active,
			HistoryLimits: map[Outcome]int{
				Succeeded: int(ptr.Deref(source.Spec.SuccessfulJobsHistoryLimit, 3)),
				Failed:    int(ptr.Deref(source.Spec.FailedJobsHistoryLimit, 1)),
			},
		}, true
	})
}
