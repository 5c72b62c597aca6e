package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	g "maragu.dev/gomponents"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/wording"
)

// This file shows how far a schedule's hooks and its drill have come.

var hookPhases = map[v1alpha1.HookPhase]string{
	v1alpha1.HooksBefore:     "hook before is running",
	v1alpha1.HooksLocking:    "hook during is taking its lock",
	v1alpha1.HooksBackingUp:  "the backup is being cut",
	v1alpha1.HooksReleasing:  "the lock is being released",
	v1alpha1.HooksAfter:      "hook after is running",
	v1alpha1.HooksCleaningUp: "the hooks are being deleted",
}

func (v *view) hooksOf(s *run.Schedule) g.Node {
	hooks := s.Status.Hooks
	if !hooks.IsUnderWay() {
		return nil
	}
	v.isBusy = true
	return titled(badge("info", "Hooks"), v.inZone(cmp.Or(hooks.Problem, hookPhases[hooks.Phase])))
}

// isProofTooOld goes by the clock, since the status changes only when Upkeep next runs.
func (v *view) isProofTooOld(s *run.Schedule) bool {
	return s.Status.VerifiedUntil != nil && !s.Status.VerifiedUntil.After(v.now)
}

func (v *view) hasVerifiedBackup(s *run.Schedule) bool {
	return slices.ContainsFunc(run.Decide(s, v.now).Backups, func(b run.Judged) bool { return b.Verified && !b.Deleting })
}

// isProven reports whether a backup that is still there has passed a recent drill.
func (v *view) isProven(s *run.Schedule) bool {
	return meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionVerified) && !v.isProofTooOld(s) && v.hasVerifiedBackup(s)
}

func (v *view) drillOf(s *run.Schedule) g.Node {
	var last v1alpha1.DrillRun
	if s.Status.Drill != nil && s.Status.Drill.Run != nil {
		last = *s.Status.Drill.Run
	}
	verified := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionVerified)
	switch {
	case s.Spec.Drill == nil:
		return muted("none")
	case last.Phase == v1alpha1.DrillRunning:
		v.isBusy = true
		return titled(badge("info", "Running"), v.inZone(cmp.Or(last.Problem, describeStep(last, len(s.Spec.Drill.Steps)))))
	case verified != nil && verified.Status == metav1.ConditionFalse:
		return badge("bad", verified.Reason)
	case v.isProofTooOld(s):
		return titled(badge("bad", "Overdue"), "since "+v.clock(s.Status.VerifiedUntil.Time))
	case last.Result == v1alpha1.DrillAbandoned || last.Result == v1alpha1.DrillNotRun:
		return titled(badge("warn", string(last.Result)), v.inZone(last.Message))
	case s.Status.LastVerified == nil:
		return muted("not passed yet")
	case s.ReadFault != nil || s.Invalid != nil:
		return muted("not known")
	case !v.hasVerifiedBackup(s):
		return titled(badge("warn", "Gone"), "no backup that has passed is left")
	}
	return titled(badge("good", "Passed"), wording.Relative(s.Status.LastVerified.Time.Time, v.now))
}

// describeStep is like "step 1 of 2 (data), of orders-20270104t020000".
func describeStep(drill v1alpha1.DrillRun, steps int) string {
	if len(drill.Steps) == 0 {
		return "of " + drill.Backup
	}
	name := strings.TrimPrefix(drill.Steps[len(drill.Steps)-1].Name, drill.Name+"-")
	return fmt.Sprintf("step %d of %d (%s), of %s", len(drill.Steps), steps, name, drill.Backup)
}
