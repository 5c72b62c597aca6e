package sample

import (
	"context"
	"errors"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/testbed"
)

// databases is the namespace whose pods run, as local processes.
const databases = "databases"

// addFinishedJob creates one that the Job controller leaves alone, so that it can have ended in the past.
func addFinishedJob(ctx context.Context, c *testbed.Cluster, metadata metav1.ObjectMeta, hasFailed bool, ended time.Time) error {
	job := &batchv1.Job{ObjectMeta: metadata}
	job.Spec.ManagedBy = new("example.com/sample")
	job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{Name: "main", Image: "busybox"}}}
	if err := c.Kube.Create(ctx, kube.Jobs, job); err != nil {
		return err
	}
	at := metav1.NewTime(ended)
	status := batchv1.JobStatus{StartTime: &at, CompletionTime: &at, Succeeded: 1}
	types := []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}
	if hasFailed {
		status = batchv1.JobStatus{StartTime: &at, Failed: 1}
		types = []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
	}
	for _, kind := range types {
		status.Conditions = append(status.Conditions,
			batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: at})
	}
	return c.Kube.Patch(ctx, kube.Jobs.Of(job).Sub("status"), statusPatch[batchv1.JobStatus]{status}, nil)
}

type statusPatch[T any] struct {
	Status T `json:"status"`
}

func addBuilds(ctx context.Context, c *testbed.Cluster, now time.Time) error {
	errs := []error{
		addFinishedJob(ctx, c, metav1.ObjectMeta{Namespace: TeamNamespace, Name: "report"}, false, now),
		addFinishedJob(ctx, c, metav1.ObjectMeta{Namespace: "shop", Name: "old-import"}, false, now.AddDate(0, 0, -12)),
	}
	for i := range 4 {
		metadata := metav1.ObjectMeta{Namespace: "ci", Name: fmt.Sprint("build-", 2181+i)}
		errs = append(errs, addFinishedJob(ctx, c, metadata, i == 2, now.Add(time.Duration(5*i-21)*time.Hour)))
	}
	return errors.Join(errs...)
}

const scheduleYAML = `
apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: %[1]s, namespace: databases, annotations: {upkeep.dev/drill-now: %[2]q}}
spec:
  schedule: "0 2 * * *"
  timeZone: Europe/Berlin
  freshWithin: 26h
  retention: {keepDaily: 14, notice: 0s}
  template:
    apiVersion: batch/v1
    kind: Job
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: dump, image: busybox, command: ["true"]}]}}}
  hooks:
    before: {template: {spec: {restartPolicy: Never, containers: [{name: flush, image: busybox, command: [sleep, "4"]}]}}}
  drill:
    schedule: "0 6 * * SUN"
    steps:
    - name: check
      template:
        apiVersion: batch/v1
        kind: Job
        spec:
          backoffLimit: 0
          template:
            spec:
              restartPolicy: Never
              containers: [{name: check, image: busybox, command: [sh, -c, "sleep 4; %[3]s", $(UPKEEP_BACKUP)]}]`

// addBackups gives two schedules two weeks of backups. The drill of one will pass, and that of the other fail.
func addBackups(ctx context.Context, c *testbed.Cluster, now time.Time) error {
	var errs []error
	for name, check := range map[string]string{"orders": "true", "reports": "false"} {
		for daysAgo := range 13 {
			slot := now.Add(-2*time.Hour).Truncate(duration.Day).Add(time.Hour).AddDate(0, 0, -daysAgo)
			metadata := metav1.ObjectMeta{
				Namespace: databases,
				Name:      name + "-" + slot.Format(v1alpha1.SlotLayout),
				Labels:    map[string]string{v1alpha1.LabelSchedule: name},
			}
			if name == "orders" && daysAgo == 7 {
				metadata.Labels[v1alpha1.LabelVerified] = "true"
			}
			errs = append(errs, addFinishedJob(ctx, c, metadata, name == "reports" && daysAgo == 4, slot.Add(4*time.Minute)))
		}
		errs = append(errs, apply(ctx, c, fmt.Sprintf(scheduleYAML, name, instant.Format(now), check)))
	}
	return errors.Join(errs...)
}

// addSavings writes the account of five weeks of nights and weekends.
func addSavings(ctx context.Context, c *testbed.Cluster, now time.Time) error {
	replicasByPolicy := map[kube.Ref]int64{
		policy.ClusterScaleSchedules.Ref("", "development"):   14,
		policy.ScaleSchedules.Ref("mobile-dev", "late-shift"): 3,
	}
	var errs []error
	for ref, replicas := range replicasByPolicy {
		asleep := v1alpha1.Freed{Replicas: replicas, CPU: float64(replicas) / 2, MemoryGiB: float64(replicas)}
		var days []v1alpha1.SavingsDay
		for hour := savings.FirstOfLast(savings.KeptDays, now); hour.Before(now); hour = hour.Add(time.Hour) {
			isWeekend := hour.Weekday() == time.Saturday || hour.Weekday() == time.Sunday
			if isWeekend || hour.Hour() < 7 || hour.Hour() >= 19 {
				days = savings.AddPeriod(days, asleep, hour, instant.Earliest(hour.Add(time.Hour), now), now)
			}
		}
		status := v1alpha1.ScaleScheduleStatus{Savings: &v1alpha1.Savings{Days: days}}
		errs = append(errs, c.Kube.Patch(ctx, ref.Sub("status"), statusPatch[v1alpha1.ScaleScheduleStatus]{status}, nil))
	}
	return errors.Join(errs...)
}
