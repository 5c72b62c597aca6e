package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// showChores applies examples/demo, and follows what scale, cleanup and backup do with it.
func (d *demo) showChores(ctx context.Context) error {
	webHasPods := func(want int32) func() error {
		return func() error {
			web, err := kube.Get[appsv1.Deployment](ctx, d.Kube, kube.Deployments.Ref("default", "web"))
			if err != nil {
				return err
			}
			return checkEqual(web.Status.Replicas, want)
		}
	}
	reportHasPods := func(want int) func() error {
		return func() error {
			pods, err := d.PodsOf(ctx, "default", "report")
			if err != nil {
				return err
			}
			return checkEqual(len(pods), want)
		}
	}
	jobCountIs := func(query kube.Query, want int) func() error {
		return func() error {
			jobs, err := kube.All[batchv1.Job](ctx, d.Kube, kube.Jobs, query)
			if err != nil {
				return err
			}
			return checkEqual(len(jobs), want)
		}
	}
	finishReport := func() error {
		return d.EndJob(ctx, "default", "report", corev1.PodSucceeded)
	}
	drillOf := func(schedule string, want v1alpha1.DrillResult) func() error {
		return func() error {
			s, err := kube.Get[v1alpha1.BackupSchedule](ctx, d.Kube, policy.BackupSchedules.Ref("drills", schedule))
			if err != nil {
				return err
			}
			verified := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionVerified)
			return checkEqual(ptr.Deref(verified, metav1.Condition{}).Reason, string(want))
		}
	}
	report := kube.Query{Name: "report"}
	backups := kube.Query{Selector: v1alpha1.LabelSchedule + "=dump"}

	if err := d.showKubectl(ctx, "apply", "-f", "examples/demo"); err != nil {
		return err
	}
	err := d.runSteps(ctx, []step{
		{"scale: Deployment web has 3 pods", webHasPods(3)},
		{"cleanup: Job report has a pod", reportHasPods(1)},
		{"cleanup: the demo marked that pod Succeeded, and the Job is Complete", finishReport},
		{"cleanup: its TTL of 3s ran out, and the Job is deleted", jobCountIs(report, 0)},
		{"cleanup: so is its pod", reportHasPods(0)},
		{"scale: night has come, and web has 0 pods", webHasPods(0)},
		{"backup: schedule dump has created a Job", jobCountIs(backups, 1)},
		{"scale: morning has come, and web has its 3 pods back", webHasPods(3)},
		{"backup: a drill has read the backup of schedule sound, which is now verified", drillOf("sound", v1alpha1.DrillVerified)},
		{"backup: that of schedule cut succeeded too, but has failed its drill", drillOf("cut", v1alpha1.DrillUnrestorable)},
	})
	if err != nil {
		return err
	}
	if err := d.showOverride(ctx, webHasPods); err != nil {
		return err
	}
	if err := d.showKubectl(ctx, "get", "upkeep"); err != nil {
		return err
	}
	if err := d.showKubectl(ctx, "events", "--for", "scaleschedule/short-day"); err != nil {
		return err
	}
	return d.showUpkeep(ctx, "backups", "-n", "drills")
}

// showOverride wakes web in the night, for longer than the demo runs.
func (d *demo) showOverride(ctx context.Context, webHasPods func(int32) func() error) error {
	if err := d.runSteps(ctx, []step{{"scale: it is night again, and web has 0 pods", webHasPods(0)}}); err != nil {
		return err
	}
	if err := d.showUpkeep(ctx, "wake", "-n", "default", "--for", "4h", "--reason", "late release"); err != nil {
		return err
	}
	if err := d.runSteps(ctx, []step{{"scale: an Override has woken web, which has 3 pods", webHasPods(3)}}); err != nil {
		return err
	}
	return d.showUpkeep(ctx, "why", "deployment/web", "-n", "default")
}
