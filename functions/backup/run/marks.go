package run

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
)

// This file writes on each backup what must outlive the schedule's status, and in the status what must outlive the backup.

// maxMarked bounds status.marked.
const maxMarked = 1000

// A Marking is a change to a backup's metadata.
type Marking struct {
	Judged
	Labels map[string]*string
	// Disown takes the schedule out of its owners, since it should no longer go with that.
	Disown bool
}

func (d *Decision) findMarkings() {
	s := d.Schedule
	if s.Spec.DryRun {
		return
	}
	pruned := sets.New[string]()
	for _, b := range d.Prune {
		pruned.Insert(b.Name)
	}
	d.rememberMarks(pruned)
	for _, b := range d.Backups {
		m := Marking{Judged: b, Labels: d.missingLabels(b)}
		mustOutlive := b.MarkedKeep || s.Spec.DeletionPolicy != v1alpha1.DeletionDelete
		m.Disown = mustOutlive && slices.ContainsFunc(b.Owners, s.Is)
		// Only the stored status shows that such a backup has been followed, or was cut under its lock, and the new status may not.
		isUrgent := b.Overdue || b.Outcome == retention.Running || b.IsHooked && !d.isOfCurrentRun(b.Backup)
		switch {
		case len(m.Labels) == 0 && !m.Disown, b.Deleting, pruned.Has(b.Name) && !isUrgent:
		case d.isBackingOffFrom(ReasonCreateFailed, ReasonDeleteFailed, ReasonLabelFailed) && !isUrgent:
		case isUrgent && d.isBackingOffFrom(ReasonLabelFailed):
		case isUrgent:
			d.MarkFirst = append(d.MarkFirst, m)
		default:
			d.Mark = append(d.Mark, m)
		}
	}
}

func (d *Decision) missingLabels(b Judged) map[string]*string {
	labels := map[string]*string{}
	if outcome := d.outcomeLabel(b); outcome != b.Recorded {
		labels[v1alpha1.LabelOutcome] = &outcome
	}
	if b.MarkedKeep && !b.Backup.MarkedKeep {
		labels[v1alpha1.Keep] = new("true")
	}
	if !b.HasVerifiedLabel && d.Schedule.lostMarks(b.Backup).Verified {
		labels[v1alpha1.LabelVerified] = new("true")
	}
	return labels
}

func (d *Decision) outcomeLabel(b Judged) string {
	stored := d.Schedule.Status.Run
	isLeftBehind := stored != nil && b.Slot.Equal(stored.Slot.Time) && b.Retry == stored.Retry && !d.isOfCurrentRun(b.Backup)
	// One from before the status was lost must be followed too, if it will be in the way when it hangs.
	isTakenOver := b.Recorded == "" && !d.isOfCurrentRun(b.Backup) && !d.Schedule.Adapter.OverdueIsHarmless
	switch {
	case b.Outcome.HasSucceeded():
		return v1alpha1.OutcomeSucceeded
	case b.Overdue && d.isPastTimeout(b):
		return v1alpha1.OutcomeTimedOut
	case b.HasFailed():
		return v1alpha1.OutcomeFailed
	case b.Outcome == retention.Running && (isLeftBehind || isTakenOver):
		return v1alpha1.OutcomeRunning
	}
	return b.Recorded
}

// Is reports whether the schedule is that owner.
func (s *Schedule) Is(owner metav1.OwnerReference) bool {
	return owner.UID == s.UID
}

// lostMarks returns those that were on an earlier object of the backup's name.
// If they were on this very object and are gone, someone has removed them on purpose.
func (s *Schedule) lostMarks(b *kinds.Backup) v1alpha1.MarkedBackup {
	for _, marked := range s.Status.Marked {
		if marked.Name == b.Name && marked.UID != b.Version.UID {
			return marked
		}
	}
	return v1alpha1.MarkedBackup{}
}

func (d *Decision) recallMarks(b *Judged) {
	lost := d.Schedule.lostMarks(b.Backup)
	b.MarkedKeep = b.MarkedKeep || lost.Keep
	b.Verified = b.Verified || lost.Verified
}

// rememberMarks also keeps the entries of backups that are missing, since Velero may be about to create them again.
func (d *Decision) rememberMarks(pruned sets.Set[string]) {
	s := d.Schedule
	if !s.Adapter.IsSyncedFromBucket {
		return
	}
	var marked []v1alpha1.MarkedBackup
	present := sets.New[string]()
	for _, b := range d.Backups {
		present.Insert(b.Name)
		if b.Deleting || pruned.Has(b.Name) {
			continue
		}
		entry := v1alpha1.MarkedBackup{Name: b.Name, UID: b.Version.UID, Keep: b.MarkedKeep, Verified: b.Verified}
		lost := s.lostMarks(b.Backup)
		entry.WasHeld = lost.WasHeld || b.IsHooked && b.Outcome.HasSucceeded()
		lacksOutcome := lost.WasHeld && b.Recorded != v1alpha1.OutcomeSucceeded
		if isYetToGetThem := lost.Keep && !b.Backup.MarkedKeep || lost.Verified && !b.HasVerifiedLabel || lacksOutcome; isYetToGetThem {
			entry.UID = lost.UID
		}
		marked = append(marked, entry)
	}
	for _, entry := range s.Status.Marked {
		if !present.Has(entry.Name) {
			marked = append(marked, entry)
		}
	}
	d.Status.Marked = worthRemembering(marked)
}

// worthRemembering returns the marks that keep a backup: each keep, and the newest verified.
// Those that only say WasHeld come last, so that the bound cuts them first.
func worthRemembering(marked []v1alpha1.MarkedBackup) []v1alpha1.MarkedBackup {
	slices.SortFunc(marked, func(a, b v1alpha1.MarkedBackup) int { return strings.Compare(b.Name, a.Name) }) // newest first
	newestVerified := ""
	var worth, held []v1alpha1.MarkedBackup
	for _, entry := range marked {
		if entry.Verified {
			newestVerified = cmp.Or(newestVerified, entry.Name)
		}
		if entry.Keep || entry.Name == newestVerified {
			worth = append(worth, entry)
		} else if entry.WasHeld {
			held = append(held, entry)
		}
	}
	worth = append(worth, held...)
	return worth[:min(len(worth), maxMarked)]
}
