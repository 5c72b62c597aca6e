// Package trigger is what `trigger` does: it asks a BackupSchedule for a backup or a drill, and follows that.
package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// requestBackup asks for a backup now, and returns its slot. A request that is still waiting is joined.
func requestBackup(ctx context.Context, env reconcile.Env, namespace, name string) (time.Time, error) {
	return untilStored(policy.BackupSchedules.Ref(namespace, name), func(ref kube.Ref) (time.Time, error) {
		return request(ctx, env, ref)
	})
}

// untilStored repeats a request that meets a write by someone else.
func untilStored(ref kube.Ref, ask func(kube.Ref) (time.Time, error)) (slot time.Time, err error) {
	err = reconcile.Repeat(apierrors.IsConflict, func() (err error) {
		slot, err = ask(ref)
		return err
	})
	if apierrors.IsConflict(err) {
		return slot, fmt.Errorf("%s keeps changing; try again", ref)
	}
	return slot, err
}

func request(ctx context.Context, env reconcile.Env, ref kube.Ref) (time.Time, error) {
	stored, err := kube.Get[v1alpha1.BackupSchedule](ctx, env.Kube, ref)
	if err != nil {
		return time.Time{}, err
	}
	s := run.Parse(stored, policy.Followed{})
	now := env.Now().Truncate(time.Second)
	waiting, _ := s.RunNow() // one that cannot be read is replaced
	switch {
	case s.Invalid != nil:
		return time.Time{}, fmt.Errorf("%s is invalid: %w", ref, s.Invalid)
	case s.Spec.Suspend || s.Spec.DryRun:
		return time.Time{}, fmt.Errorf("%s would make no backup: %s", ref, reconcile.Working(s.Spec.Switches).Message)
	case waiting.After(now.Add(time.Minute)):
		return time.Time{}, fmt.Errorf("%s has a backup planned for %s, which this would replace; remove annotation %s first",
			ref, instant.Format(waiting), v1alpha1.AnnotationRunNow)
	case !waiting.IsZero():
		return waiting, nil
	}

	// The slot comes after every one that is taken, whose backup would otherwise pass for this one.
	status := s.Status
	lastTaken := instant.Latest(
		instant.OrZero(status.LastRunNow), instant.OrZero(status.LastRunNowSlot), instant.OrZero(status.LastScheduleTime))
	slot := instant.Latest(now, lastTaken.Add(time.Second))
	return slot, annotate(ctx, env, s, v1alpha1.AnnotationRunNow, slot)
}

func annotate(ctx context.Context, env reconcile.Env, s *run.Schedule, key string, slot time.Time) error {
	patch := kube.PatchOf(kube.VersionOf(s))
	patch.Metadata.Annotations = map[string]*string{key: new(instant.Format(slot))}
	return env.Kube.Patch(ctx, policy.BackupSchedules.Of(s), patch, nil)
}

// backupProgress says how the backup of a requested slot is doing. Its failure is the error.
func backupProgress(ctx context.Context, env reconcile.Env, namespace, name string, slot time.Time) (message string, done bool, err error) {
	s, err := observe(ctx, env, policy.BackupSchedules.Ref(namespace, name))
	if err != nil {
		return "", false, err
	}
	isTaken := !instant.OrZero(s.Status.LastRunNow).Before(slot)
	if slot.Equal(instant.OrZero(s.Status.LastRunNow)) {
		slot = instant.Latest(slot, instant.OrZero(s.Status.LastRunNowSlot)) // a request that had to wait got a later one
	}
	backups := backupsOfSlot(run.Decide(s, env.Now()), slot)
	current := ptr.Deref(s.Status.Run, v1alpha1.BackupRun{})
	isCurrent := current.Slot.Time.Equal(slot)
	isClaimed := isCurrent && current.Phase == v1alpha1.RunClaimed

	switch fault := reconcile.FaultOf(s); {
	case isClaimed && run.IsCreateFault(fault):
		return "", false, errors.New(fault.Message)
	case len(backups.running) > 0:
		return fmt.Sprintf("%s %s is running", s.Resource.Kind, wording.FirstFew(backups.running, ", ")), false, nil
	case !isTaken || isClaimed:
		return "waiting for " + backups.waitsFor, false, nil
	case len(backups.failures) > 0 && isCurrent && current.Retry < s.Spec.Retries:
		return backups.failures[0] + "; waiting for a retry", false, nil
	case len(backups.failures) > 0:
		return "", false, errors.New(wording.FirstFew(backups.failures, "; "))
	case len(backups.succeeded) == 0:
		return "", false, errors.New("the backup was deleted before its outcome was seen")
	}
	return fmt.Sprintf("%s %s succeeded", s.Resource.Kind, wording.FirstFew(backups.succeeded, ", ")), true, nil
}

// observe fails for a schedule that can make no backup as it is.
func observe(ctx context.Context, env reconcile.Env, ref kube.Ref) (*run.Schedule, error) {
	stored, err := kube.Get[policy.Stored[v1alpha1.BackupSchedule]](ctx, env.Kube, ref)
	if err != nil {
		return nil, err
	}
	schedules, err := backup.Observe(ctx, env, []policy.Stored[v1alpha1.BackupSchedule]{*stored})
	if err != nil {
		return nil, err
	}
	s := schedules[0]
	if fault := cmp.Or(s.ReadFault, s.SelectorFault); fault != nil && s.Invalid == nil {
		return nil, errors.New(fault.Message)
	}
	return s, s.Invalid
}

// slotBackups are the last attempts of one slot, one for each claim.
type slotBackups struct {
	succeeded, running []string // their names
	failures           []string // a message for each
	// waitsFor is what keeps the slot from being taken, if it has not been.
	waitsFor string
}

func backupsOfSlot(d run.Decision, slot time.Time) slotBackups {
	all := slotBackups{waitsFor: "Upkeep to take the slot"}
	claims := sets.New[string]()
	for _, b := range d.Backups { // newest first
		if !b.Slot.Equal(slot) && b.Blocks {
			all.waitsFor = b.Name + " to end"
		}
		if !b.Slot.Equal(slot) || claims.Has(b.PVC) {
			continue
		}
		claims.Insert(b.PVC)
		switch {
		case b.Outcome == retention.Succeeded:
			all.succeeded = append(all.succeeded, b.Name)
		case b.Outcome != retention.Running:
			all.failures = append(all.failures, d.Describe(b))
		default:
			all.running = append(all.running, b.Name)
		}
	}
	return all
}
