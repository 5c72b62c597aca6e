package cleanup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// newStatus returns what to record for a policy. sawAll says that the pass has seen all of its Jobs.
func newStatus(p *Policy, t tally, sawAll bool, now time.Time) pass.Status {
	if !t.next.IsZero() {
		t.next = instant.Latest(t.next, batchUntil(t, p.Status.LastAction, now))
	}
	return pass.Status{
		Policy:  p.Cleanup,
		Time:    now,
		Actions: t.actions(),
		DryRun:  p.Spec.DryRun,
		Busy:    t.busy,
		Describe: func(changed policy.Policy) pass.Finding {
			return describe(p, t, sawAll, changed.(*policy.Cleanup), now)
		},
	}
}

func (t tally) actions() []pass.Outcome {
	if t.deleted == 0 {
		return nil
	}
	message := fmt.Sprintf("deleted %s: %s", wording.Count(t.deleted, "Job"), strings.Join(t.examples, "; "))
	if more := t.deleted - len(t.examples); more > 0 {
		message += fmt.Sprintf("; and %d more", more)
	}
	return []pass.Outcome{{Name: "Deleted", Count: t.deleted, Message: message}}
}

// describe puts what the pass found and did into the status of changed.
func describe(p *Policy, t tally, sawAll bool, changed *policy.Cleanup, now time.Time) pass.Finding {
	status := &changed.Status
	if !p.Spec.DryRun {
		status.Deleted += int64(t.deleted)
	}
	if !sawAll {
		t = t.onTopOf(status)
	}
	status.Waiting = t.waiting
	status.Kept = 0
	status.KeptBy = nil
	for _, reason := range slices.Sorted(maps.Keys(t.kept)) {
		status.Kept += t.kept[reason].Count
		status.KeptBy = append(status.KeptBy, t.kept[reason])
	}

	// A deletion that failed is tried again only after the back-off, and only by a pass that sees its Job.
	mayHaveSkippedIt := (!sawAll || t.busy) && pass.IsRetrying(changed)
	return pass.Finding{
		Ready:       health(p, t),
		Tried:       len(t.faults) > 0,
		FailedIn:    t.failedIn,
		FaultStands: pass.IsBackingOff(changed, now) || mayHaveSkippedIt,
		Warnings:    t.warnings,
		Next:        t.next,
	}
}

func health(p *Policy, t tally) pass.Health {
	if invalid := cmp.Or(p.Invalid, t.overspent); invalid != nil {
		return pass.Invalid(invalid)
	}
	if len(t.faults) > 0 {
		return pass.Health{Reason: "DeleteFailed", Message: wording.FirstFew(t.faults, "; ")}
	}
	return pass.Working(p.Spec.Switches)
}

// onTopOf is for a pass that saw only some of the Jobs. It cannot tell which of those
// the status has counted before, so it raises no count past what it saw itself.
func (t tally) onTopOf(status *v1alpha1.CleanupPolicyStatus) tally {
	kept := map[string]v1alpha1.KeptJobs{}
	maps.Copy(kept, t.kept)
	for _, old := range status.KeptBy {
		if old.Count >= kept[old.Reason].Count {
			kept[old.Reason] = old
		}
	}
	t.kept = kept
	t.waiting = max(t.waiting, status.Waiting)
	t.warnings = slices.Concat(t.warnings, status.Warnings)
	t.next = joinPlannedSweep(t.next, status)
	return t
}
