package importer

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
)

// This file follows an imported policy through a year, minute by minute, with scale's own deciding code.

var (
	seeds = flag.Int("seeds", 40, "how many schedules of each format to follow through a year")

	yearStart = time.Date(2027, time.January, 6, 9, 17, 0, 0, time.UTC)
	yearEnd   = yearStart.AddDate(1, 0, 0)
)

func convert(t *testing.T, text string) Result {
	t.Helper()
	return convertAt(t, yearStart, text)
}

func convertAt(t *testing.T, now time.Time, text string) Result {
	t.Helper()
	found, err := manifest.Read([]string{"-"}, strings.NewReader(text), Interest)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return Convert(Sources{Objects: found.Objects, Now: now})
}

func mustZone(t *testing.T, name string) *time.Location {
	zone, err := schedule.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// sizesUnder returns the changes of size of the policies' first target. Without a policy, there is only the original.
func sizesUnder(t *testing.T, result Result) []forecast.Point {
	t.Helper()
	if len(result.LeftOut) > 0 {
		t.Fatal(result.LeftOut)
	}
	if len(result.Policies) == 0 {
		return []forecast.Point{{Time: yearStart, Label: "original size"}}
	}
	var imported policy.Scale
	if err := result.Policies[0].Into(&imported); err != nil {
		t.Fatal(err)
	}
	imported.CreationTimestamp.Time = yearStart
	plan := &forecast.Forecast{Now: yearStart, From: yearStart, Until: yearEnd}
	if err := simulate.ScaleOffline([]policy.Stored[policy.Scale]{{Object: &imported}}, policy.Followed{}, override.All{}, plan); err != nil {
		t.Fatal(err)
	}
	return plan.Tracks[0].Points
}

// firstDifference calls isDown for each minute in turn, and compares from a time on.
// It passes over a difference that begins where the clocks skip or repeat a time, since Upkeep then acts once.
func firstDifference(t *testing.T, result Result, zone *time.Location, from time.Time, isDown func(local time.Time) bool) error {
	t.Helper()
	points := sizesUnder(t, result)
	if len(result.Proofs) != len(result.Policies) && from.Equal(yearStart) {
		return errors.New("import does not say that they agree")
	}
	var excusedUntil time.Time
	for now := yearStart; now.Before(yearEnd); now = now.Add(time.Minute) {
		for len(points) > 1 && !points[1].Time.After(now) {
			points = points[1:]
		}
		local := now.In(zone)
		if isDown(local) == (points[0].Label != "original size") || now.Before(from) {
			excusedUntil = time.Time{}
			continue
		}
		// A slot that kube-green skips is made up for by its next, which may be a week later.
		if lastChange, _ := local.Add(time.Hour).ZoneBounds(); excusedUntil.IsZero() && now.Sub(lastChange) < 2*time.Hour {
			excusedUntil = now.AddDate(0, 0, 8)
		}
		if !now.Before(excusedUntil) {
			return fmt.Errorf("at %s, Upkeep has %s, and the old tool has not", local.Format("Mon "+time.RFC3339), points[0].Label)
		}
	}
	return nil
}
