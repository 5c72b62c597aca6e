package target

import (
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file is scale's half of a BackupSchedule's needsAwake.

// withWakeRequests returns the target with those of its namespace's requests that are for it.
func (t Target) withWakeRequests(requests []policy.WakeRequest) Target {
	for _, r := range requests {
		if slices.ContainsFunc(t.Members(), func(o *kinds.Object) bool { return o.Scales == nil && r.IsFor(o.Ref) }) {
			t.wakeRequests = append(t.wakeRequests, r)
		}
	}
	return t
}

// isWokenForBackup reports whether a backup needs the target, which would otherwise sleep.
// One that is awake by its rules is left alone, so that a backup by day changes nothing.
func (t Target) isWokenForBackup(policies []*rules.Policy, now time.Time) bool {
	if !slices.ContainsFunc(t.wakeRequests, func(r policy.WakeRequest) bool { return r.HoldsAt(now) }) {
		return false
	}
	_, wouldSleep := t.wouldSleep(policies, now)
	return wouldSleep || t.isPutToSleep() || t.AppliedHold() == HoldAwake
}

// nextWakeChange returns when a request lapses, or a new one begins. So none depends on an event.
func (t Target) nextWakeChange(now time.Time) time.Time {
	var next time.Time
	for _, r := range t.wakeRequests {
		next = instant.Earliest(next, r.NextChange(now))
	}
	return next
}
