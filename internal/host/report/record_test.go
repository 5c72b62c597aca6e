package report

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
)

var slot = time.Date(2027, 1, 1, 20, 0, 0, 0, time.UTC)

func scaledRecord(slot time.Time, lateness time.Duration) *record {
	about := &v1alpha1.ScaleSchedule{ObjectMeta: metav1.ObjectMeta{UID: "1"}}
	done := slot.Add(lateness)
	outcome := reconcile.Outcome{Name: "Scaled", Message: "3 -> 0", Slot: slot, Done: done}
	return newRecord("scale", about, outcome, done)
}

func TestAnActionOverAMinuteLateIsAWarning(t *testing.T) {
	onTime := scaledRecord(slot, time.Minute)
	if onTime.Warning {
		t.Errorf("on time: %+v", onTime.Outcome)
	}
	late := scaledRecord(slot, 61*time.Second)
	if !late.Warning || late.Message != "3 -> 0 (1m1s late)" {
		t.Errorf("late: %+v", late.Outcome)
	}
}

func TestTheIDDependsOnTheSlotAndNotOnTheClock(t *testing.T) {
	onTime := scaledRecord(slot, time.Minute)
	late := scaledRecord(slot, 61*time.Second)
	if onTime.id != late.id {
		t.Errorf("one slot has the ids %s and %s", onTime.id, late.id)
	}
	next := scaledRecord(slot.Add(time.Hour), 0)
	if onTime.id == next.id {
		t.Errorf("two slots have the id %s", next.id)
	}
}
