package ui

import (
	"errors"
	"math"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file takes from `plan` how each namespace will be through the week.

// A change is the state from some time on.
type change struct {
	time  time.Time
	state string
	// text is the size of a workload, and rule the one that gives it.
	text, rule string
}

// An outlook is the week of one environment, as `plan` has it.
type outlook struct {
	byWorkload map[kube.Ref][]change
	// ifLive is what the dry runs would make of each workload.
	ifLive  map[kube.Ref][]change
	backups []time.Time
	// excluded has, for each policy, the starts of the days on which it or one of its rules has no slots.
	excluded  map[kube.Ref][]time.Time
	hasDryRun bool
	// note says why something is not drawn.
	note string
}

// mostMarks is about the width of a row in pixels. More changes than that cannot be told apart.
const mostMarks = 700

// outlookOf goes from now to the end of the week that is shown.
func (v *view) outlookOf(e *environment) outlook {
	_, until := v.weekBounds()
	return v.outlookUntil(e, until)
}

func (v *view) outlookUntil(e *environment, until time.Time) outlook {
	plan := &forecast.Forecast{Now: v.now, From: v.now, Until: until}
	o := outlook{byWorkload: map[kube.Ref][]change{}, ifLive: map[kube.Ref][]change{}, excluded: map[kube.Ref][]time.Time{}}
	most := mostMarks * int(math.Ceil(until.Sub(v.now).Hours()/(7*24)))

	var targets []target.Target
	for _, w := range e.workloads {
		if slices.ContainsFunc(w.Policies, func(p *rules.Policy) bool { return p.CountSlots(v.now, until, most) >= most }) {
			o.note = "some slots are too frequent to draw"
		} else if len(w.Policies) > 0 && w.SizeErr == nil && !w.HasUnknownSize() {
			targets = append(targets, w.Target)
		}
	}
	schedules := filtered(e.backups, func(s *run.Schedule) bool {
		isDrawn := s.Invalid == nil && s.Slots.Count(v.now, until, most) < most
		if !isDrawn && s.Invalid == nil {
			o.note = "some backups are too frequent to draw"
		}
		return isDrawn
	})
	if err := errors.Join(simulate.Targets(targets, plan), simulate.Schedules(schedules, plan)); err != nil {
		o.note = err.Error()
	}

	for _, track := range plan.Tracks {
		if isDryRun := track.Namespace == ""; isDryRun {
			o.ifLive[track.Ref] = changesIn(track)
		} else {
			o.byWorkload[track.Ref] = changesIn(track)
		}
	}
	for _, p := range plan.Policies {
		o.excluded[p.Ref] = plan.ExcludedDays(p)
		o.hasDryRun = o.hasDryRun || p.DryRun
		for _, step := range p.Steps {
			if p.Ref.Resource == policy.BackupSchedules && step.Rule == "" && !p.DryRun {
				o.backups = append(o.backups, step.Time)
			}
		}
	}
	return o
}

func (o outlook) excludedBy(policies []kube.Ref) (days []time.Time) {
	for _, p := range policies {
		days = append(days, o.excluded[p]...)
	}
	slices.SortFunc(days, time.Time.Compare)
	return slices.CompactFunc(days, time.Time.Equal)
}

func refsOf[P policy.Policy](policies []P) (refs []kube.Ref) {
	for _, p := range policies {
		refs = append(refs, policy.Ref(p))
	}
	return refs
}

// nextChange is like "wakes Mon 08:00". It looks past the week that is drawn.
func (v *view) nextChange(e *environment, o outlook) string {
	changes := e.merge(o.byWorkload)
	if len(changes) == 1 {
		farAhead := v.outlookUntil(&environment{workloads: e.workloads}, v.startOfDay(7*mostWeeks))
		changes = e.merge(farAhead.byWorkload)
	}
	if len(changes) > 1 {
		return describeNext(changes[0], changes[1]) + " " + v.clock(changes[1].time)
	}
	// Its label tells of a wake that is further off, or that comes from a policy which the user may not see.
	var wake time.Time
	for _, w := range e.workloads {
		if stateOf(w) == stateAsleep && (w.HasPolicy || w.MayHaveHiddenPolicy) {
			wake = instant.EarliestAfter(v.now, wake, w.Workload.NextSlot)
		}
	}
	if wake.IsZero() {
		return ""
	}
	return "wakes " + v.clock(wake)
}

func describeNext(present, next change) string {
	if next.state == stateAwake && present.state != stateAsleep {
		return "back to normal"
	}
	return map[string]string{stateAwake: "wakes", stateAsleep: "sleeps", stateReduced: "is reduced", stateRaised: "is raised"}[next.state]
}

func changesIn(track forecast.Track) []change {
	var changes []change
	for _, point := range track.Points {
		next := change{time: point.Time, state: stateAt(point.Height == 0, point.Freed), text: point.Label, rule: point.Rule}
		if len(changes) == 0 || changes[len(changes)-1].text != next.text {
			changes = append(changes, next)
		}
	}
	return changes
}

// merge returns the changes of the namespace, from those of its workloads, less those that their owners have stopped.
func (e *environment) merge(byWorkload map[kube.Ref][]change) []change {
	type step struct {
		change
		workload int
	}
	var steps []step
	states := make([]string, len(e.workloads))
	counts := map[string]int{}
	for i, w := range e.workloads {
		if changes := byWorkload[w.Ref()]; stateOf(w) != "" || len(changes) > 1 {
			for _, c := range changes {
				steps = append(steps, step{c, i})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })

	var merged []change
	for i, s := range steps {
		counts[states[s.workload]]--
		counts[s.state]++
		states[s.workload] = s.state
		isLastOfItsTime := i+1 == len(steps) || steps[i+1].time.After(s.time)
		if state := together(counts); isLastOfItsTime && (len(merged) == 0 || merged[len(merged)-1].state != state) {
			merged = append(merged, change{time: s.time, state: state, rule: s.rule})
		}
	}
	return merged
}
