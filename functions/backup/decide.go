package backup

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

const (
	poll = 30 * time.Second
	// claimLife is longer than any request, so whoever made an older claim has stopped working on it.
	claimLife = time.Minute
	maxMissed = 10_000
)

// A decision is the schedule with its new status, and what is left to do once that is stored.
type decision struct {
	*v1alpha1.BackupSchedule
	create   bool
	outcomes []chore.Outcome
	next     time.Time
}

func name(s *v1alpha1.BackupSchedule, slot time.Time) string {
	return kmeta.ChildName(s.Name, "-"+slot.UTC().Format(v1alpha1.SlotLayout))
}

func decide(s *v1alpha1.BackupSchedule, timings []*policy.Timing, err error, jobs []*batchv1.Job, now time.Time) decision {
	d := decision{BackupSchedule: s.DeepCopy()}
	status := &d.Status
	if t := s.Spec.Template; t.APIVersion != "batch/v1" || t.Kind != "Job" {
		err = errors.New("template must be a batch/v1 Job")
	} else if err == nil {
		err = timings[0].Err
	}
	if err != nil {
		status.NextTime, d.outcomes = nil, policy.SetReady(d.Common(), policy.Invalid(err), s.Generation, now)
		return d
	}
	slots := timings[0]
	d.settle(jobs, now)
	if status.Retry == nil || s.Spec.Suspend {
		policy.SetReady(d.Common(), policy.Working(s.Spec.Switches), s.Generation, now)
	}
	if s.Spec.Suspend {
		status.NextTime = nil
		return d
	}
	running := slices.ContainsFunc(jobs, func(j *batchv1.Job) bool { return kube.Terminal(j) == nil })
	claimed := status.Run != nil && status.Run.Phase == v1alpha1.RunClaimed
	busy := running || claimed && status.Retry == nil && now.Sub(status.Run.Since.Time) < claimLife
	last := chore.Latest(policy.From(status.LastScheduleTime), s.CreationTimestamp.Add(-time.Second))
	if slot := slots.Latest(now); slot.After(last) && !busy {
		if missed := slots.Count(last, slot, maxMissed) - 1; missed > 0 {
			status.MissedSlots += int64(missed)
			d.outcomes = append(d.outcomes, chore.Outcome{Name: "Missed", Warning: true, Slot: slot, Message: fmt.Sprintf("missed %s; only the latest is made up for", chore.Plural(missed, "slot"))})
		}
		status.Run = &v1alpha1.BackupRun{Slot: *policy.Time(slot), Phase: v1alpha1.RunClaimed, Since: *policy.Time(now)}
		status.LastScheduleTime, d.create = policy.Time(slot), true
	} else {
		d.create = claimed && !running && !policy.BackingOff(s, now)
	}
	status.NextTime = policy.Time(slots.Next(now))
	d.next = chore.Earliest(slots.Next(now), policy.RetryTime(d.Common()))
	if running {
		d.next = chore.Earliest(d.next, now.Truncate(poll).Add(poll))
	}
	return d
}

// settle moves the run on by what has become of its backup.
func (d *decision) settle(jobs []*batchv1.Job, now time.Time) {
	run := d.Status.Run
	if run == nil || run.Phase != v1alpha1.RunClaimed && run.Phase != v1alpha1.RunRunning {
		return
	}
	backup := name(d.BackupSchedule, run.Slot.Time)
	i := slices.IndexFunc(jobs, func(j *batchv1.Job) bool { return j.Name == backup })
	fail := func(phase v1alpha1.RunPhase, cause string) {
		run.Phase, d.Status.LastFailure = phase, policy.Action(fmt.Sprintf("Job %s: %s", backup, cause), now)
		d.outcomes = append(d.outcomes, chore.Failed(d.Status.LastFailure.Message))
	}
	switch {
	case i < 0 && run.Phase == v1alpha1.RunRunning:
		fail(v1alpha1.RunLost, "deleted before it finished")
	case i < 0:
	case kube.Terminal(jobs[i]) == nil:
		run.Phase, d.Status.LastBackup = v1alpha1.RunRunning, backup
	case kube.Terminal(jobs[i]).Type == batchv1.JobFailed:
		fail(v1alpha1.RunFailed, kube.Terminal(jobs[i]).Reason)
	default:
		run.Phase, d.Status.LastSuccessfulTime = v1alpha1.RunSucceeded, policy.Time(kube.Terminal(jobs[i]).LastTransitionTime.Time)
		d.outcomes = append(d.outcomes, chore.Outcome{Name: "Succeeded", Message: "Job " + backup + " succeeded", Slot: run.Slot.Time})
	}
}
