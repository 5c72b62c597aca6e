package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/drill"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// requestDrill is requestBackup for a drill.
func requestDrill(ctx context.Context, env reconcile.Env, namespace, name string) (time.Time, error) {
	return untilStored(policy.BackupSchedules.Ref(namespace, name), func(ref kube.Ref) (time.Time, error) {
		s, err := observeForDrill(ctx, env, ref)
		if err != nil {
			return time.Time{}, err
		}
		now := env.Now().Truncate(time.Second)
		waiting, _ := drill.RequestedAt(s.BackupSchedule) // one that cannot be read is replaced
		switch {
		case !slices.ContainsFunc(s.Backups, func(b *kinds.Backup) bool { return b.Outcome == retention.Succeeded }):
			return time.Time{}, fmt.Errorf("%s has no backup to restore yet; make one with upkeep trigger --wait", ref)
		case waiting.After(now.Add(time.Minute)):
			return time.Time{}, fmt.Errorf("%s has a drill planned for %s, which this would replace; remove annotation %s first",
				ref, instant.Format(waiting), v1alpha1.AnnotationDrillNow)
		case !waiting.IsZero():
			return waiting, nil
		}
		slot := instant.Latest(now, instant.OrZero(drillsOf(s).LastDrillNow).Add(time.Second))
		return slot, annotate(ctx, env, s, v1alpha1.AnnotationDrillNow, slot)
	})
}

func drillsOf(s *run.Schedule) v1alpha1.DrillStatus {
	return ptr.Deref(s.Status.Drill, v1alpha1.DrillStatus{})
}

// observeForDrill fails for a schedule that can run no drill as it is.
func observeForDrill(ctx context.Context, env reconcile.Env, ref kube.Ref) (*run.Schedule, error) {
	s, err := observe(ctx, env, ref)
	switch {
	case err != nil:
		return nil, err
	case s.Spec.Drill == nil:
		return nil, fmt.Errorf("%s has no drill; see docs/guides/drills.md", ref)
	case s.Spec.Suspend || s.Spec.DryRun:
		return nil, fmt.Errorf("%s would run no drill: %s", ref, reconcile.Working(s.Spec.Switches).Message)
	}
	return s, s.DrillInvalid
}

// drillProgress is backupProgress for a drill.
func drillProgress(ctx context.Context, env reconcile.Env, namespace, name string, slot time.Time) (message string, done bool, err error) {
	s, err := observeForDrill(ctx, env, policy.BackupSchedules.Ref(namespace, name))
	if err != nil {
		return "", false, err
	}
	drills := drillsOf(s)
	run := drills.Run
	switch {
	case run == nil || instant.OrZero(drills.LastDrillNow).Before(slot):
		return "waiting for Upkeep to start the drill", false, nil
	case run.Slot.Time.Before(slot):
		// A later drill has replaced ours, and goes by its backup's slot. The condition has the result.
	case run.Phase == v1alpha1.DrillRunning && len(run.Steps) > 0:
		last := run.Steps[len(run.Steps)-1]
		return fmt.Sprintf("restoring %s: waiting for %s %s", run.Backup, last.Kind, last.Name), false, nil
	case len(run.Pending) > 0:
		return run.Message, false, nil
	case run.Result == v1alpha1.DrillAbandoned:
		return "", false, errors.New(run.Message)
	}
	verified := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionVerified)
	if verified == nil || verified.Status != metav1.ConditionTrue {
		return "", false, errors.New(ptr.Deref(verified, metav1.Condition{Message: run.Message}).Message)
	}
	return verified.Message, true, nil
}
