package ui

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// This file works out how each namespace is now, and will be through the week.

// An environment is a namespace in which Upkeep resizes or backs up something.
type environment struct {
	name      string
	workloads []*resize.Workload
	backups   []*run.Schedule
}

// The states of an environment or a workload. Each is also a class in the style sheet.
const (
	stateAwake   = "awake"
	stateAsleep  = "asleep"
	stateReduced = "reduced"
	stateRaised  = "raised"
	// stateStopped is for a namespace whose owners have taken all of it to 0.
	stateStopped = "stopped"
)

var stateNames = map[string]string{
	stateAwake: "Awake", stateAsleep: "Asleep", stateReduced: "Reduced", stateRaised: "Raised", stateStopped: "Stopped",
}

func (v *view) environments() []*environment {
	byName := map[string]*environment{}
	named := func(name string) *environment {
		byName[name] = cmp.Or(byName[name], &environment{name: name})
		return byName[name]
	}
	for _, w := range v.status.value.Workloads {
		isStopped := w.Workload != nil && w.Workload.IsAsleep() && w.Original() == ""
		if w.HasPolicy && !w.IsMarkedKeep() || w.Original() != "" || w.MayHaveHiddenPolicy && !isStopped {
			e := named(w.Ref().Namespace)
			e.workloads = append(e.workloads, w)
		}
	}
	for _, s := range v.backups.value {
		named(s.Namespace).backups = append(named(s.Namespace).backups, s)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *environment) int { return cmp.Compare(a.name, b.name) })
}

// stateOf returns nothing for a workload that its owner has stopped, which says nothing of its namespace.
func stateOf(w *resize.Workload) string {
	isAsleep := w.Workload != nil && w.Workload.IsAsleep()
	if isAsleep && w.Original() == "" {
		return ""
	}
	return stateAt(isAsleep, w.Freed().Replicas)
}

func stateAt(isAsleep bool, freed int64) string {
	switch {
	case isAsleep:
		return stateAsleep
	case freed > 0:
		return stateReduced
	case freed < 0:
		return stateRaised
	}
	return stateAwake
}

// together gives the state of a namespace from the counts of its workloads' states.
func together(counts map[string]int) string {
	switch {
	case counts[stateAsleep] > 0 && counts[stateAwake]+counts[stateReduced]+counts[stateRaised] == 0:
		return stateAsleep
	case counts[stateAsleep]+counts[stateReduced] > 0:
		return stateReduced
	case counts[stateRaised] > 0:
		return stateRaised
	}
	return stateAwake
}

func (e *environment) state() string {
	counts := map[string]int{}
	for _, w := range e.workloads {
		// One that only may have a policy, and is not resized, is likely to be left out by that.
		if w.HasPolicy || w.Original() != "" {
			counts[stateOf(w)]++
		}
	}
	if counts[""] > 0 && len(counts) == 1 {
		return stateStopped
	}
	return together(counts)
}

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
	backups    []time.Time
	// note says why something is not drawn.
	note string
}

// mostMarks is about the width of a row in pixels. More changes than that cannot be told apart.
const mostMarks = 700

func (v *view) outlookOf(e *environment) outlook {
	_, until := v.weekBounds()
	plan := &forecast.Forecast{Now: v.now, From: v.now, Until: until}
	o := outlook{byWorkload: map[kube.Ref][]change{}}

	var targets []target.Target
	for _, w := range e.workloads {
		if slices.ContainsFunc(w.Policies, func(p *rules.Policy) bool { return v.hasTooManySlots(p, until) }) {
			o.note = "some slots are too frequent to draw"
		} else if w.HasPolicy && w.SizeErr == nil {
			targets = append(targets, w.Target)
		}
	}
	schedules := filtered(e.backups, func(s *run.Schedule) bool {
		isDrawn := s.Invalid == nil && s.Slots.Count(v.now, until, mostMarks) < mostMarks
		if !isDrawn && s.Invalid == nil {
			o.note = "some backups are too frequent to draw"
		}
		return isDrawn
	})
	if err := errors.Join(simulate.Targets(targets, plan), simulate.Schedules(schedules, plan)); err != nil {
		o.note = err.Error()
	}

	for _, track := range plan.Tracks {
		if isDryRun := track.Namespace == ""; !isDryRun {
			o.byWorkload[track.Ref] = changesIn(track)
		}
	}
	for _, p := range plan.Policies {
		for _, step := range p.Steps {
			if p.Ref.Resource == policy.BackupSchedules && step.Rule == "" && !p.DryRun {
				o.backups = append(o.backups, step.Time)
			}
		}
	}
	return o
}

func (v *view) hasTooManySlots(p *rules.Policy, until time.Time) bool {
	slots := 0
	for _, rule := range p.Rules {
		slots += rule.Slots.Count(v.now, until, mostMarks-slots)
	}
	return slots >= mostMarks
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

// ofNamespace merges the changes of the workloads, less those that their owners have stopped.
func (o outlook) ofNamespace(e *environment) []change {
	type step struct {
		change
		workload int
	}
	var steps []step
	states := make([]string, len(e.workloads))
	counts := map[string]int{}
	for i, w := range e.workloads {
		if changes := o.byWorkload[w.Ref()]; stateOf(w) != "" || len(changes) > 1 {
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
