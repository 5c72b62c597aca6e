package backup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// maxListed is how many kept backups a status explains.
const maxListed = 50

// after returns the decision as it stands once these backups have been created.
func (d Decision) after(created []Attempt) Decision {
	if len(created) == 0 {
		return d
	}
	d.Status = d.Status.DeepCopy()
	var backups []Judged
	var verdicts []retention.Verdict
	for _, a := range created {
		b := Judged{Backup: new(d.schedule.NewBackup(a, d.now.Truncate(time.Second))), Blocks: true}
		d.planLookAt(b)
		backups = append(backups, b)
		verdicts = append(verdicts, retention.Verdict{Name: b.Name, Keep: true, Reason: "running"})
	}
	d.Backups = slices.Concat(backups, d.Backups)
	d.Verdicts = slices.Concat(verdicts, d.Verdicts)
	d.advanceRun()
	return d
}

// describe completes the status of changed with what the pass did. It returns what to report if that is stored.
func (d *Decision) describe(changed *v1alpha1.BackupSchedule, result applied, actions []reconcile.Outcome) []reconcile.Outcome {
	s := d.schedule
	status := &changed.Status
	planned := reconcile.SetLastAction(&status.PolicyStatus, actions, s.Spec.DryRun, d.now)

	// Backups that have just been created show that the server no longer refuses them.
	isMended := len(result.created) > 0 && IsCreateFault(reconcile.FaultOf(s))
	wasNotTried := d.heldBack || result.unfinished && reconcile.IsRetrying(s)
	finding := reconcile.Finding{
		Ready:       d.health(result.fault),
		FaultStands: wasNotTried && !isMended && !s.Spec.Suspend,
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
		finding.Warnings = d.warnings()
	}
	return reconcile.Conclude(changed, s.BackupSchedule, finding, d.now)
}

func (d *Decision) hasSeenBackups() bool {
	return d.schedule.Invalid == nil && d.schedule.ReadFault == nil
}

func (d *Decision) health(writeFault *reconcile.Health) reconcile.Health {
	s := d.schedule
	if s.Invalid != nil {
		return reconcile.Invalid(s.Invalid)
	}
	if s.Spec.Suspend {
		return reconcile.Suspended
	}
	if fault := cmp.Or(s.ReadFault, s.ClaimsFault, d.sourceFault(), d.blockedFault(), writeFault); fault != nil {
		return *fault
	}
	health := reconcile.Working(s.Spec.Switches)
	if health == reconcile.Active && d.NextSlot.IsZero() && !s.Slots.FromJobs {
		return reconcile.NoSlotLeft
	}
	return health
}

func (d *Decision) sourceFault() *reconcile.Health {
	if err := d.schedule.Slots.Err; err != nil {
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
		if d.schedule.retention.AreSet() && len(status.Kept) < maxListed {
			status.Kept = append(status.Kept, v1alpha1.KeptBackup{Name: v.Name, Reason: v.Reason})
		}
	}
}

func (d *Decision) warnings() []string {
	s := d.schedule
	warnings := slices.Concat(s.Exclusions.Warnings, s.drillWarnings(d.Status.Drill), d.wakeWarnings(), s.deletedClaimWarnings())
	if _, err := s.RunNow(); err != nil {
		warnings = append(warnings, err.Error())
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
		if !b.deletedAt.IsZero() && d.now.Sub(b.deletedAt) > time.Hour {
			warnings = append(warnings, fmt.Sprintf("%s was deleted at %s, and is still there; check its finalizers",
				b.Name, instant.Format(b.deletedAt)))
		}
		if b.Blocks && pending.Has(b.Claim) {
			warnings = append(warnings,
				fmt.Sprintf("claim %s gets no new snapshot until %s is ready, or has passed its timeout", b.Claim, b.Name))
		}
		if b.deletionWarning != "" {
			warnings = append(warnings, b.deletionWarning)
		}
	}
	return warnings
}
