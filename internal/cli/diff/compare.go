package diff

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file compares two forecasts. It leaves out dry runs, which do nothing.

// The kinds of change.
const (
	GoesSooner = "GoesSooner"
	GoesLater  = "GoesLater"
	Gained     = "Gained"
	Lost       = "Lost"
	Resized    = "Resized"
	Backups    = "Backups"
)

var inOrder = []struct{ name, heading string }{
	{GoesSooner, "Would be deleted sooner"},
	{GoesLater, "Would stay longer"},
	{Backups, "Would make other backups"},
	{Gained, "Would come under a policy"},
	{Lost, "Would no longer be under a policy"},
	{Resized, "Would have another size"},
}

// A Change is one thing that differs. docs/reference/cli.md promises these fields.
type Change struct {
	Change string `json:"change"`
	program.ID
	// Time is when the difference first shows, if that can be said.
	Time    time.Time `json:"time,omitzero"`
	Message string    `json:"message"`
}

// Compare returns what differs, sorted by object.
func Compare(before, after *forecast.Forecast) []Change {
	changes := slices.Concat(
		compareAll(fatesOf(before), fatesOf(after), compareFates),
		compareAll(backupsOf(before), backupsOf(after), compareBackups),
		compareAll(tracksOf(before), tracksOf(after), compareTracks),
	)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.String(), b.String()) })
	return changes
}

// compareAll calls compare for each object that either side has. A Change with no kind stands for none.
func compareAll[T any](before, after map[kube.Ref]T, compare func(before, after T) Change) (changes []Change) {
	for ref := range sets.KeySet(before).Union(sets.KeySet(after)) {
		if change := compare(before[ref], after[ref]); change.Change != "" {
			change.ID = program.IDOf(ref)
			changes = append(changes, change)
		}
	}
	return changes
}

// fatesOf has only the objects that go.
func fatesOf(f *forecast.Forecast) map[kube.Ref]forecast.Fate {
	fates := map[kube.Ref]forecast.Fate{}
	for _, part := range f.Policies {
		for _, fate := range part.Fates {
			if !part.DryRun && !fate.Goes.IsZero() {
				fate.Why = fmt.Sprintf("%s: %s", part.Ref, fate.Why)
				fates[fate.Ref] = fate
			}
		}
	}
	return fates
}

func compareFates(before, after forecast.Fate) Change {
	if before.Goes.Equal(after.Goes) {
		return Change{}
	}
	first := instant.Earliest(before.Goes, after.Goes)
	switch {
	case after.Goes.IsZero():
		return Change{Change: GoesLater, Time: first, Message: "it stays, in place of going at " + instant.Format(first)}
	case before.Goes.IsZero():
		message := fmt.Sprintf("at %s, in place of staying (%s)", instant.Format(first), after.Why)
		return Change{Change: GoesSooner, Time: first, Message: message}
	}
	message := fmt.Sprintf("at %s, in place of %s (%s)", instant.Format(after.Goes), instant.Format(before.Goes), after.Why)
	if after.Goes.Before(before.Goes) {
		return Change{Change: GoesSooner, Time: first, Message: message}
	}
	return Change{Change: GoesLater, Time: first, Message: message}
}

// backupsOf has each schedule's backups to come.
func backupsOf(f *forecast.Forecast) map[kube.Ref][]forecast.Step {
	backups := map[kube.Ref][]forecast.Step{}
	for _, part := range f.Policies {
		if part.Ref.Resource == policy.BackupSchedules && !part.DryRun {
			backups[part.Ref] = slices.DeleteFunc(slices.Clone(part.Steps), func(s forecast.Step) bool { return s.Rule != "" })
		}
	}
	return backups
}

func compareBackups(before, after []forecast.Step) Change {
	for i := range max(len(before), len(after)) {
		var was, is forecast.Step
		if i < len(before) {
			was = before[i]
		}
		if i < len(after) {
			is = after[i]
		}
		if !slices.Equal(was.What, is.What) { // that has the backup's name, and so its slot and its PVC
			first := instant.Earliest(was.Time, is.Time)
			message := fmt.Sprintf("%d in place of %d; they first differ at %s", len(after), len(before), instant.Format(first))
			return Change{Change: Backups, Time: first, Message: message}
		}
	}
	return Change{}
}

func tracksOf(f *forecast.Forecast) map[kube.Ref][]forecast.Point {
	tracks := map[kube.Ref][]forecast.Point{}
	for _, track := range f.Tracks {
		if isLive := track.Namespace != ""; isLive {
			tracks[track.Ref] = track.Points
		}
	}
	return tracks
}

func compareTracks(before, after []forecast.Point) Change {
	switch {
	case after == nil:
		return Change{Change: Lost, Message: "no rule resizes it any more; its size is " + before[0].Label + " now"}
	case before == nil:
		change := compareTracks(after[:1], after)
		change.Change, change.Message = Gained, cmp.Or(change.Message, "its size stays "+after[0].Label)
		return change
	}
	points := slices.Concat(before, after)
	slices.SortStableFunc(points, func(a, b forecast.Point) int { return a.Time.Compare(b.Time) })
	for _, p := range points {
		if was, is := forecast.PointAt(before, p.Time), forecast.PointAt(after, p.Time); was.Label != is.Label {
			message := fmt.Sprintf("%s in place of %s, first at %s", is.Label, was.Label, instant.Format(p.Time))
			return Change{Change: Resized, Time: p.Time, Message: message}
		}
	}
	return Change{}
}
