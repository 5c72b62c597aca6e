package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file says which backups are pruned, and when.

const defaultNotice = duration.Day

// A Pruning is a backup to delete, with the reason.
type Pruning struct {
	Judged
	Reason string
}

func (d *Decision) applyRetention() {
	d.Verdicts = retention.Apply(d.Schedule.retention, d.asRetentionCounts(), d.Schedule.NeededBases)
	d.explainFormerPVCs()
	d.giveNotice()
	d.holdForLease()
	d.holdForFreeze()
}

// holdForLease keeps a backup that has failed at once. A slower copy that is about to create it must find that it exists.
func (d *Decision) holdForLease() {
	for _, b := range d.backupsOfRun() {
		end := instant.RoundUp(b.Started.Add(leaseLife))
		if !b.HasFailed() || !end.After(d.Now) {
			continue
		}
		if i := slices.IndexFunc(d.Verdicts, func(v retention.Verdict) bool { return v.Name == b.Name && !v.Keep }); i >= 0 {
			d.Verdicts[i].Keep = true
			d.Verdicts[i].Reason += ", but it stays for its first minute"
			d.NextPruning = instant.Earliest(d.NextPruning, end)
			d.lookAgainAt(end)
		}
	}
}

// holdForFreeze keeps every backup until the freeze ends.
func (d *Decision) holdForFreeze() {
	overrides := d.Schedule.Overrides
	end := overrides.FreezeEnd(d.Now)
	if end.IsZero() {
		return
	}
	d.NextPruning = instant.Earliest(d.NextPruning, end)
	d.lookAgainAt(end)
	for i, v := range d.Verdicts {
		if !v.Keep {
			d.Verdicts[i].Keep = true
			d.Verdicts[i].Reason += ", but " + overrides.ExplainFreeze()
		}
	}
}

// NewestWholeSlot returns the latest in which every PVC has a backup that is ready, or zero.
func (d *Decision) NewestWholeSlot() time.Time {
	return retention.NewestWholeSlot(d.asRetentionCounts())
}

func (d *Decision) asRetentionCounts() []retention.Backup {
	s := d.Schedule
	selected := s.selectedPVCs().Insert(s.droppedPVCs()...)
	lastHolders := d.lastGroupsOfPVCs()
	backups := make([]retention.Backup, 0, len(d.Backups))
	for _, b := range d.Backups {
		counted := b.Backup.Backup
		counted.Outcome, counted.MarkedKeep, counted.Verified = b.Outcome, b.MarkedKeep, b.Verified
		counted.PVCIsSelected = selected.Has(b.PVC)
		counted.MustStay = cmp.Or(d.whyItMustStay(b), lastHolders[b.Name])
		counted.UnderDrill = d.isUnderDrill(b.Name)
		backups = append(backups, counted)
	}
	return backups
}

// lastGroupsOfPVCs says, by name, why an older group stays: it has the last snapshot of a PVC that the newer ones lack.
func (d *Decision) lastGroupsOfPVCs() map[string]string {
	why, inNewer := map[string]string{}, sets.New[string]()
	for _, b := range d.Backups {
		if b.Outcome != retention.Succeeded || b.Deleting {
			continue
		}
		isNewest := inNewer.Len() == 0
		for _, m := range b.Members {
			if !isNewest && !inNewer.Has(m.PVC) {
				why[b.Name] = "it has the last snapshot of PersistentVolumeClaim " + m.PVC
			}
			inNewer.Insert(m.PVC)
		}
	}
	return why
}

func (d *Decision) isUnderDrill(backup string) bool {
	drills := d.Status.Drill
	isUnderWay := drills != nil && drills.Run != nil && drills.Run.Phase != v1alpha1.DrillEnded
	return isUnderWay && (drills.Run.Backup == backup || slices.Contains(drills.Run.Others, backup))
}

// whyItMustStay returns what forbids pruning a backup, whatever retention says, if anything does.
func (d *Decision) whyItMustStay(b Judged) string {
	s := d.Schedule
	restore := cmp.Or(s.Restores[b.Name], s.Restores[b.RestoreID])
	switch {
	case restore != "":
		return restore + " is being restored from it"
	case s.RestoresErr != nil:
		return "whether something is being restored from it is unknown: " + s.RestoresErr.Error()
	case b.Overdue && s.Adapter.CannotDeleteRunning:
		return "its operator does not delete a backup that is running"
	case d.mayLeaveFenced(b):
		return "it is a cold backup that has not ended, and deleting it could leave Postgres fenced"
	case b.Snapshots != "" && !s.MakesSnapshots():
		// Admission checks the right to delete VolumeSnapshots only for a template that makes them.
		return "it has VolumeSnapshots, which a schedule with another method may not delete; delete it by hand"
	}
	return ""
}

// explainFormerPVCs adds to the verdicts on snapshots that no newer ones will replace.
func (d *Decision) explainFormerPVCs() {
	why := map[string]string{} // by the backup's name
	for pvc, backups := range d.Schedule.formerPVCs() {
		for _, name := range backups {
			why[name] = d.Schedule.whyPVCGetsNoMore(pvc)
		}
	}
	for i, v := range d.Verdicts {
		if v.Keep && why[v.Name] != "" {
			d.Verdicts[i].Reason += "; " + why[v.Name]
		}
	}
}

// dateRetention records when the fields that decide what is pruned were last changed, and reports whether that is news.
func (d *Decision) dateRetention() (wasEdited bool) {
	s := d.Schedule
	if !s.retention.AreSet() {
		d.Status.Retention = nil
		return false
	}
	rules := s.Spec.Retention
	rules.Notice = ""
	hash := policy.Hash(rules, s.Spec.TimeZone, s.Spec.Outcome, kinds.TemplateKind(&s.Spec).GroupKind())
	if d.Status.Retention != nil && d.Status.Retention.SpecHash == hash {
		return false
	}
	// A status that has no hash, but lists what this very spec keeps, shows that the retention has been in force.
	hasSeenBackups := reconcile.FaultOf(s).OK || IsCreateFault(reconcile.FaultOf(s))
	isInForce := d.Status.Retention == nil && s.Status.ObservedGeneration == s.Generation && s.Status.Kept != nil && hasSeenBackups
	d.Status.Retention = &v1alpha1.RetentionStatus{SpecHash: hash}
	if !isInForce {
		d.Status.Retention.SpecTime = instant.ToAPI(d.Now.Truncate(time.Second))
	}
	return !isInForce
}

// giveNotice keeps the backups from before the retention was edited, until its notice has run out.
func (d *Decision) giveNotice() {
	wasEdited := d.dateRetention()
	status := d.Status.Retention
	if status == nil {
		return
	}
	edited := instant.OrZero(status.SpecTime)
	end := d.noticeEnd(edited)
	status.Announced, status.PruneTime = 0, nil
	if !end.After(d.Now) {
		return
	}
	isFromBefore := sets.New[string]()
	for _, b := range d.Backups {
		if b.Started.Before(edited) {
			isFromBefore.Insert(b.Name)
		}
	}
	for i, v := range d.Verdicts {
		if !v.Keep && isFromBefore.Has(v.Name) {
			d.Verdicts[i].Keep = true
			d.Verdicts[i].Reason += fmt.Sprintf(", but retention is new or edited, so it stays until %s", instant.Format(end))
			status.Announced++
		}
	}
	if status.Announced == 0 {
		return
	}
	status.PruneTime = instant.ToAPI(end)
	d.NextPruning = end
	d.lookAgainAt(end)
	if wasEdited && !d.Schedule.Spec.DryRun {
		announced := reconcile.Outcome{Name: "Announced", Warning: true, Count: int(status.Announced), Message: describeNotice(status)}
		d.News = append(d.News, announced)
	}
}

// noticeEnd returns the end of the notice of an edit, which each freeze during it starts again.
func (d *Decision) noticeEnd(edited time.Time) time.Time {
	s := d.Schedule
	end := instant.RoundUp(edited.Add(s.notice))
	byAge := func(a, b override.Override) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	for _, freeze := range slices.SortedFunc(slices.Values(s.Overrides), byAge) {
		if freeze.End.After(edited) && freeze.CreationTimestamp.Time.Before(end) {
			end = instant.Latest(end, instant.RoundUp(freeze.End.Add(s.notice)))
		}
	}
	// The status remembers a freeze that has been deleted.
	if announced := d.Status.Retention.PruneTime; announced != nil && s.Status.ObservedGeneration == s.Generation {
		end = instant.Latest(end, instant.Earliest(announced.Time, instant.RoundUp(d.Now.Add(s.notice))))
	}
	return end
}

func describeNotice(status *v1alpha1.RetentionStatus) string {
	return fmt.Sprintf("retention is new or edited, and will prune %s at %s; upkeep backups lists them",
		wording.Count(status.Announced, "backup"), instant.Format(status.PruneTime.Time))
}

func (d *Decision) findPrunings() {
	s := d.Schedule
	reasons := map[string]string{}
	for _, v := range d.Verdicts {
		if !v.Keep {
			reasons[v.Name] = v.Reason
		}
	}
	for _, b := range d.Remove {
		delete(reasons, b.Name)
	}
	for _, b := range slices.Backward(d.Backups) { // if the pass is cut short, the oldest are gone
		reason, isUnwanted := reasons[b.Name]
		if b.HalfDeleted && !b.MarkedKeep && s.retention.AreSet() {
			reason = "its deletion did not finish"
			isUnwanted = true
		}
		if isUnwanted && !d.isBackingOffFrom(ReasonCreateFailed, ReasonDeleteFailed) {
			d.Prune = append(d.Prune, Pruning{Judged: b, Reason: reason})
		}
	}
}
