package reconcile

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func TestTheStatusThatFollowsFromEachFinding(t *testing.T) {
	fault := Health{Reason: "Refused", Message: "no"}
	p := &policy.Scale{}
	p.Generation = 1
	for _, step := range []struct {
		name    string
		after   time.Duration
		edited  bool
		finding Finding
		// The reason of Ready, the attempts, how long after noon the next time is, and the number of reports.
		want string
	}{
		{name: "all is well", finding: Finding{Ready: Active, Next: noon.Add(time.Hour)}, want: "Active 0 1h0m0s 0"},
		{name: "a fault", finding: Finding{Ready: fault, Next: noon.Add(time.Hour)}, want: "Refused 1 15s 1"},
		{name: "the event from that status", after: time.Second, finding: Finding{Ready: fault}, want: "Refused 1 15s 0"},
		{name: "the retry fails", after: 15 * time.Second, finding: Finding{Ready: fault}, want: "Refused 2 45s 0"},
		{name: "it is not tried", after: time.Minute, finding: Finding{Ready: Active, FaultStands: true}, want: "Refused 2 45s 0"},
		{name: "an edit starts afresh", after: time.Minute, edited: true, finding: Finding{Ready: fault}, want: "Refused 1 1m15s 0"},
		{name: "a bad spec is not retried", finding: Finding{Ready: Invalid(errors.New("typo"))}, want: "InvalidSpec 0 none 1"},
		{name: "a time past 9999", finding: Finding{Ready: Active, Next: noon.AddDate(8000, 0, 0)}, want: "Active 0 none 0"},
		{name: "a warning", finding: Finding{Ready: Active, Warnings: []string{"a", "a"}}, want: "Active 0 none 1"},
		{name: "only the new one", finding: Finding{Ready: Active, Warnings: []string{"b", "a"}}, want: "Active 0 none 1"},
	} {
		if step.edited {
			p.Generation++
		}
		news := Conclude(p, p, step.finding, noon.Add(step.after))
		next := "none"
		if p.Status.NextTime != nil {
			next = p.Status.NextTime.Sub(noon).String()
		}
		attempts := ptr.Deref(p.Status.Retry, v1alpha1.Retry{}).Attempts
		if got := fmt.Sprint(p.Status.Conditions[0].Reason, " ", attempts, " ", next, " ", len(news)); got != step.want {
			t.Errorf("%s: got %q, want %q", step.name, got, step.want)
		}
	}
}

func TestTheDelayDoublesUpToTenMinutes(t *testing.T) {
	for failures, want := range map[int32]time.Duration{
		1: 15 * time.Second, 2: 30 * time.Second, 6: 8 * time.Minute, 7: 10 * time.Minute, math.MaxInt32: 10 * time.Minute,
	} {
		if got := Delay(failures); got != want {
			t.Errorf("after %d failures: got %v, want %v", failures, got, want)
		}
	}
}

func TestADryRunReportsOnlyWhatIsNew(t *testing.T) {
	var status v1alpha1.PolicyStatus
	for _, step := range []struct {
		name      string
		slot, now time.Time
		want      int
	}{
		{"the first time", noon, noon, 1},
		{"the same again", noon, noon.Add(time.Minute), 0},
		{"the same for a new slot", noon.Add(time.Hour), noon.Add(time.Hour), 1},
	} {
		actions := []Outcome{{Name: "Scaled", Message: "3 -> 0", Slot: step.slot}}
		if got := SetLastAction(&status, actions, true, step.now); len(got) != step.want {
			t.Errorf("%s: it reports %v", step.name, got)
		}
	}
}
