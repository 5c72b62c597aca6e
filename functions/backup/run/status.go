package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxListed is how many kept backups a status explains.
const maxListed = 50

// After returns the decision as it stands once these backups have been created.
func (d Decision) After(created []kinds.Attempt) Decision {
	if len(created) == 0 {
		return d
	}
	d.Status = d.Status.DeepCopy()
	var backups []Judged
	var verdicts []retention.Verdict
	for _, a := range created {
		b := Judged{Backup: new(d.Schedule.NewBackup(a, d.Now.Truncate(time.Second))), Blocks: true}
		d.planLookAt(b)
		backups = append(backups, b)
		verdicts = append(verdicts, retention.Verdict{Name: b.Name, Keep: true, Reason: "running"})
	}
	d.Backups = slices.Concat(backups, d.Backups)
	d.Verdicts = slices.Concat(verdicts, d.Verdicts)
	d.advanceRun()
	return d
}

// Conclude completes the status of changed with what the pass did. It returns what to report if that is stored.
func (d *Decision) Conclude(changed *v1alpha1.BackupSchedule, result Applied, actions []reconcile.Outcome) []reconcile.Outcome {
	s := d.Schedule
	status := &changed.Status
	planned := reconcile.SetLastAction(&status.PolicyStatus, actions, s.Spec.DryRun, d.Now)

	// Backups that have just been created show that the server no longer refuses them.
	isFixed := len(result.Created) > 0 && IsCreateFault(reconcile.FaultOf(s))
	wasNotTried := d.heldBack || result.Unfinished && reconcile.IsRetrying(s)
	finding := reconcile.Finding{
		Ready:       d.health(result.Fault),
		FaultStands: wasNotTried && !isFixed && !s.Spec.Suspend,
		Warnings:    status.Warnings,
		Next:        d.NextSlot,
		News:        slices.Concat(planned, d.describeFreshness(status)),
	}
	// A fault of the backups themselves comes first, and must keep its back-off.
	if s.DrillInvalid != nil && finding.Ready.OK && !finding.FaultStands && !s.Spec.Suspend {
		finding.Ready = reconcile.Invalid(fmt.Errorf("backups go on, but no drill: %w", s.DrillInvalid))
	}
	if d.hasSeenBackups() {
		d.describeKept(status)
		status.DroppedClaims = int32(len(s.droppedPVCs()))
		finding.Warnings = d.warnings()
	}
	return reconcile.Conclude(changed, s.BackupSchedule, finding, d.Now)
}

func (d *Decision) hasSeenBackups() bool {
	return d.Schedule.Invalid == nil && d.Schedule.ReadFault == nil
}

func (d *Decision) health(writeFault *reconcile.Health) reconcile.Health {
	s := d.Schedule
	if s.Invalid != nil {
		return reconcile.Invalid(s.Invalid)
	}
	if s.Spec.Suspend {
		return reconcile.Suspended
	}
	if fault := cmp.Or(s.ReadFault, s.SelectorFault, d.sourceFault(), d.blockedFault(), writeFault, d.hookFault()); fault != nil {
		return *fault
	}
	health := reconcile.Working(s.Spec.Switches)
	if health == reconcile.Active && d.NextSlot.IsZero() && !s.Slots.FromJobs {
		return reconcile.NoSlotLeft
	}
	return health
}

func (d *Decision) sourceFault() *reconcile.Health {
	if err := d.Schedule.Slots.Err; err != nil {
		return &reconcile.Health{Reason: "SourceFailed", Message: err.Error()}
	}
	return nil
}

func (d *Decision) blockedFault() *reconcile.Health {
	for _, b := range d.Backups {
		var message string
		switch {
		case !b.HasFailed() || !b.Blocks:
			continue
		case d.mayLeaveFenced(b):
			message = fmt.Sprintf("%s, so no other can start. It is a cold backup, and deleting it could leave Postgres fenced; "+
				"delete it yourself, and then check the Cluster's annotation cnpg.io/fencedInstances", d.Describe(b))
		case b.MarkedKeep:
			message = fmt.Sprintf("%s, but is marked %s, so no other can start; delete it, or remove the mark", d.Describe(b), v1alpha1.Keep)
		case d.Schedule.Overrides.IsFrozen(d.Now):
			message = fmt.Sprintf("%s, so no other can start. Upkeep would delete it, but %s; delete it yourself",
				d.Describe(b), d.Schedule.Overrides.ExplainFreeze())
		default:
			continue
		}
		return &reconcile.Health{Reason: "Blocked", Message: message}
	}
	return nil
}

func (d *Decision) describeKept(status *v1alpha1.BackupScheduleStatus) {
	status.Backups = 0
	status.Kept = nil
	for _, v := range d.Verdicts {
		if !v.Keep {
			continue
		}
		status.Backups++
		if d.Schedule.retention.AreSet() && len(status.Kept) < maxListed {
			status.Kept = append(status.Kept, v1alpha1.KeptBackup{Name: v.Name, Reason: v.Reason})
		}
	}
}

func (d *Decision) warnings() []string {
	s := d.Schedule
	warnings := slices.Concat(s.Exclusions.Warnings, s.drillWarnings(d.Status.Drill), d.wakeWarnings(), s.deletedPVCWarnings())
	if _, err := s.RunNow(); err != nil {
		warnings = append(warnings, err.Error())
	}
	if hooks := d.Status.Hooks; hooks != nil && hooks.Problem != "" {
		warnings = append(warnings, "the hooks are held up: "+hooks.Problem)
	}
	if notice := d.Status.Retention; notice != nil && notice.Announced > 0 {
		warnings = append(warnings, describeNotice(notice))
	}
	for _, v := range d.Verdicts {
		if v.AgainstRules {
			warnings = append(warnings, fmt.Sprintf("%s stays, though retention would prune it: %s", v.Name, v.Reason))
		}
	}
	pending := sets.New(ptr.Deref(d.Status.Run, v1alpha1.BackupRun{}).Pending...)
	for _, b := range d.Backups {
		if trouble := d.Describe(b); trouble != "" && !b.HasFailed() && !b.Deleting {
			warnings = append(warnings, trouble)
		}
		if !b.DeletedAt.IsZero() && d.Now.Sub(b.DeletedAt) > time.Hour {
			warnings = append(warnings, fmt.Sprintf("%s was deleted at %s, and is still there; check its finalizers",
				b.Name, instant.Format(b.DeletedAt)))
		}
		if b.Blocks && pending.Has(b.PVC) {
			warnings = append(warnings,
				fmt.Sprintf("claim %s gets no new snapshot until %s is ready, or has passed its timeout", b.PVC, b.Name))
		}
		if b.DeletionWarning != "" {
			warnings = append(warnings, b.DeletionWarning)
		}
	}
	return warnings
}
