// Package backups is what `backups` shows: each backup, and what becomes of it.
package backups

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// lookAhead is how far retention is followed, to say when a backup goes.
const lookAhead = 35 * duration.Day

// A Backup is one line of the list. docs/reference/cli.md promises these fields.
type Backup struct {
	Namespace string    `json:"namespace"`
	Schedule  string    `json:"schedule"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Claim     string    `json:"claim,omitempty"`
	Started   time.Time `json:"started"`
	// Outcome is Running, Succeeded, Failed, NotReady or Unknown.
	Outcome  string `json:"outcome"`
	Verified bool   `json:"verified"`
	// Message says what is wrong with the backup, or why its last drill has failed.
	Message string `json:"message,omitempty"`
	// Reason says why it stays for now, or why it does not.
	Reason string `json:"reason"`
	// Goes is when it is deleted, if the backups to come succeed. It is left out if that is not within 35 days.
	Goes time.Time `json:"goes,omitzero"`
}

// HasFailedItsDrill reports whether the backup has succeeded, and could not be restored.
func (b Backup) HasFailedItsDrill() bool {
	return b.Outcome == "Succeeded" && b.Message != ""
}

// Of returns a schedule's backups, newest first.
func Of(s *run.Schedule, now time.Time) ([]Backup, error) {
	list, err := AsTheyAre(s, now)
	if len(list) == 0 {
		return nil, err
	}
	goes := whenTheyGo(s, now)
	for i, b := range list {
		list[i].Goes = goes[s.Resource.Ref(s.Namespace, b.Name).String()]
	}
	return list, nil
}

// AsTheyAre is Of without Goes, which takes following the schedule for weeks.
func AsTheyAre(s *run.Schedule, now time.Time) ([]Backup, error) {
	if s.Invalid != nil {
		return nil, s.Invalid
	}
	if s.ReadFault != nil {
		return nil, errors.New(s.ReadFault.Message)
	}
	decision := run.Decide(s, now)
	reasons := map[string]string{}
	for _, v := range decision.Verdicts {
		reasons[v.Name] = v.Reason
	}

	var list []Backup
	for _, b := range decision.Backups {
		line := Backup{
			Namespace: s.Namespace,
			Schedule:  s.Name,
			Kind:      s.Resource.Kind,
			Name:      b.Name,
			Claim:     b.PVC,
			Started:   b.Started,
			Outcome:   b.Outcome.String(),
			Verified:  b.Verified,
			Message:   cmp.Or(decision.Describe(b), failedDrillOf(s, b.Name)),
			Reason:    cmp.Or(reasons[b.Name], "it is being deleted"),
		}
		list = append(list, line)
	}
	return list, nil
}

// whenTheyGo asks what `plan` does, so that the two cannot disagree. It knows nothing of a schedule with too many slots.
func whenTheyGo(s *run.Schedule, now time.Time) map[string]time.Time {
	out := &forecast.Forecast{Now: now, From: now, Until: now.Add(lookAhead)}
	goes := map[string]time.Time{}
	if err := simulate.Schedules([]*run.Schedule{s}, out); err == nil {
		for _, fate := range out.Policies[0].Fates {
			goes[fate.Object] = fate.Goes
		}
	}
	return goes
}

func failedDrillOf(s *run.Schedule, name string) string {
	drills := s.Status.Drill
	if drills == nil {
		return ""
	}
	if run := drills.Run; run != nil && (run.Backup == name || slices.Contains(run.Others, name)) && run.Result == v1alpha1.DrillUnrestorable {
		return run.Message
	}
	for _, failure := range drills.Failures {
		if failure.Backup == name {
			return failure.Message
		}
	}
	return ""
}
