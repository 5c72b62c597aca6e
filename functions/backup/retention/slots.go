package retention

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// The snapshots of an application's PVCs may be of use only together. So the rules also run over
// the whole slots, which are those in which every PVC has a success.

// keepWholeSlots takes the backups of all PVCs, newest first.
func (r Rules) keepWholeSlots(backups []Backup, kept reasons) {
	if !r.limitSuccesses() {
		return
	}
	isReady := func(o Outcome) bool { return o == Succeeded }
	for _, counts := range []func(Outcome) bool{Outcome.HasSucceeded, isReady} {
		slots := wholeSlots(backups, counts)
		// One backup stands for each slot.
		representatives := make([]Backup, len(slots))
		for i, slot := range slots {
			representatives[i] = slot[0]
		}
		wanted := r.wanted(representatives)
		for _, slot := range slots {
			why := wanted[slot[0].Name]
			if len(why) == 0 {
				continue
			}
			for _, b := range slot {
				kept.addIfUnwanted(b.Name, "of the whole slots, "+strings.Join(why, ", "))
			}
		}
	}
}

// NewestWholeSlot takes the backups of all PVCs, newest first. It returns zero if no slot is whole and ready.
func NewestWholeSlot(backups []Backup) time.Time {
	backups = slices.DeleteFunc(slices.Clone(backups), func(b Backup) bool { return b.Deleting })
	if slots := wholeSlots(backups, func(o Outcome) bool { return o == Succeeded }); len(slots) > 0 {
		return slots[0][0].Slot
	}
	return time.Time{}
}

// wholeSlots returns the successes of each, newest first.
func wholeSlots(backups []Backup, isSuccess func(Outcome) bool) [][]Backup {
	var slots [][]Backup
	for _, b := range backups {
		if !isSuccess(b.Outcome) {
			continue
		}
		if len(slots) == 0 || !slots[len(slots)-1][0].Slot.Equal(b.Slot) {
			slots = append(slots, nil)
		}
		slots[len(slots)-1] = append(slots[len(slots)-1], b)
	}
	spans := pvcSpans(backups)
	return slices.DeleteFunc(slots, func(slot []Backup) bool { return lacksAPVC(slot, spans) })
}

func lacksAPVC(slot []Backup, spans map[string]span) bool {
	has := sets.New[string]()
	for _, b := range slot {
		has.Insert(b.PVC)
	}
	for pvc, s := range spans {
		if s.includes(slot[0].Slot) && !has.Has(pvc) {
			return true
		}
	}
	return false
}

// A span is the slots that were meant to have a snapshot of one PVC. Its failures may have been pruned,
// so it runs from the PVC's oldest success to its newest attempt, or to the latest slot if the PVC is still selected.
type span struct{ first, last time.Time }

func (s span) includes(slot time.Time) bool {
	return !s.first.IsZero() && !slot.Before(s.first) && !slot.After(s.last)
}

func pvcSpans(backups []Backup) map[string]span {
	spans := map[string]span{}
	for _, b := range backups {
		s, isKnown := spans[b.PVC]
		if b.Outcome.HasSucceeded() {
			s.first = b.Slot
		}
		if b.PVCIsSelected {
			s.last = backups[0].Slot
		} else if !isKnown {
			s.last = b.Slot
		}
		spans[b.PVC] = s
	}
	return spans
}
