package report

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
)

func TestRecords(t *testing.T) {
	slot := time.Date(2027, 1, 1, 20, 0, 0, 0, time.UTC)
	scaled := func(slot time.Time, late time.Duration) *record {
		about := &v1alpha1.ScaleSchedule{ObjectMeta: metav1.ObjectMeta{UID: "1"}}
		return newRecord("scale", about, chore.Outcome{Name: "Scaled", Message: "3 -> 0", Slot: slot, Done: slot.Add(late)}, slot.Add(late))
	}
	onTime, late := scaled(slot, time.Minute), scaled(slot, 61*time.Second)
	if onTime.Warning || !late.Warning || late.Message != "3 -> 0 (1m1s late)" {
		t.Errorf("on time: %+v; late: %+v", onTime.Outcome, late.Outcome)
	}
	if next := scaled(slot.Add(time.Hour), 0); onTime.id != late.id || onTime.id == next.id {
		t.Errorf("ids of one slot: %s and %s; of the next: %s", onTime.id, late.id, next.id)
	}
}
