package main

import (
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const backupsEach = 30

// measureBackups makes n BackupSchedules fall due in one second. Each has a month of daily backups, and keeps them all.
func (b *bench) measureBackups(n, rounds int) {
	schedules := b.spreadOver(n/perNamespace, policy.BackupSchedules, n)
	size := b.createPastBackups(schedules)
	upkeep, bareClient := b.startFunction("backup")
	spec, err := json.Marshal(b.newJob().Spec)
	b.must(err)
	b.must(kube.Each(b.Kube, schedules, func(ref kube.Ref) error {
		return b.createIn(ref.Namespace, ref.Resource, `
metadata: {name: %s}
spec: {schedule: "@date 2099-01-01", retention: {keepLast: %d, notice: 0s}, template: {apiVersion: batch/v1, kind: Job, spec: %s}}`,
			ref.Name, backupsEach, spec)
	}))
	work := fmt.Sprintf("%d BackupSchedules, with %d Jobs of %s each", n, backupsEach, size)
	b.pingUntilIdle(upkeep)
	upkeep = b.restart(upkeep)
	b.measureIdleHeartbeat(upkeep, work)

	watchCreations := func() *changeWatcher { return b.watchChanges(kube.Jobs, watch.Added, n) }
	var upkeepTimes, bareTimes []time.Duration
	var lastCost cost
	for round := range rounds {
		if round > 0 {
			upkeep, _ = b.startFunction("backup")
			b.pingUntilIdle(upkeep)
		}
		slot := b.giveSlot(upkeep, schedules, func(date string) string { return fmt.Sprintf(`{"spec": {"schedule": %q}}`, date) })
		upkeep = b.restart(upkeep)
		var elapsed time.Duration
		elapsed, lastCost = b.timeSlot(upkeep, slot, watchCreations)
		upkeepTimes = append(upkeepTimes, elapsed)
		upkeep.Kill()                      // it would poll the backups, which never finish here, during the bare client's turn
		b.deleteBackupsOf(slot, schedules) // or they would be in the way of the next round's

		creations, start := watchCreations(), time.Now()
		b.must(kube.Each(bareClient, schedules, func(schedule kube.Ref) error {
			return bareClient.Create(b.ctx, kube.Jobs, b.newBackup(schedule, slot))
		}))
		bareTimes = append(bareTimes, b.timeToLastChange(creations, start)+b.timeBareClaims(bareClient))
		b.deleteBackupsOf(slot, schedules)
	}
	b.printRow(work, "one slot: time to the last backup", "%s", formatComparison(upkeepTimes, bareTimes))
	b.printRow(work, "one slot: all its work", "%s", lastCost)
}

// timeBareClaims writes each schedule's status once, as Upkeep must before it may create a backup.
// The bare client's time is that of both writes.
func (b *bench) timeBareClaims(bareClient *kube.Client) time.Duration {
	schedules, err := policy.List[v1alpha1.BackupSchedule](b.ctx, bareClient, policy.BackupSchedules, kube.Query{})
	b.must(err)
	start := time.Now()
	b.must(kube.Each(bareClient, schedules, func(s policy.Stored[v1alpha1.BackupSchedule]) error {
		s.Object.Status.MissedSlots++ // any change will do, and this one gives Upkeep nothing to finish
		return policy.WriteStatus(b.ctx, bareClient, s.Object)
	}))
	return time.Since(start)
}

// newBackup returns the Job that a schedule makes for a slot.
func (b *bench) newBackup(schedule kube.Ref, slot time.Time) *batchv1.Job {
	job := b.newJob()
	job.Namespace, job.Name = schedule.Namespace, schedule.Name+"-"+slot.Format(v1alpha1.SlotLayout)
	job.Labels = map[string]string{v1alpha1.LabelSchedule: schedule.Name, v1alpha1.LabelSlot: slot.Format(v1alpha1.SlotLayout)}
	job.Annotations = map[string]string{v1alpha1.AnnotationStarted: instant.Format(slot)}
	return job
}

// createPastBackups returns the size of one.
func (b *bench) createPastBackups(schedules []kube.Ref) string {
	var slot time.Time
	for day := range backupsEach {
		slot = time.Now().UTC().AddDate(0, 0, -day-1).Truncate(time.Hour)
		b.must(kube.Each(b.Kube, schedules, func(schedule kube.Ref) error {
			job := b.newBackup(schedule, slot)
			job.Labels[v1alpha1.LabelOutcome] = v1alpha1.OutcomeSucceeded
			return b.createFinishedJob(kube.Jobs.Of(job), job, slot.Add(time.Minute))
		}))
	}
	return b.sizeOf(kube.Jobs.Of(b.newBackup(schedules[0], slot)))
}

func (b *bench) deleteBackupsOf(slot time.Time, schedules []kube.Ref) {
	b.must(kube.Each(b.Kube, schedules, func(schedule kube.Ref) error {
		return b.deleteWith(b.Kube, kube.Jobs.Of(b.newBackup(schedule, slot)))
	}))
}

func (b *bench) deleteWith(client *kube.Client, ref kube.Ref) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return client.Metadata.Resource(ref.GVR()).Namespace(ref.Namespace).Delete(b.ctx, ref.Name, options)
}
