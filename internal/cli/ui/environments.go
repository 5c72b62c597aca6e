package ui

import (
	"cmp"
	"maps"
	"slices"

	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/resize"
)

// This file works out how each namespace is now.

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
		isTarget := len(w.Policies) > 0 && !w.IsMarkedKeep()
		mayBeTarget := w.MayHaveHiddenPolicy && !w.IsStopped()
		if isTarget || mayBeTarget || w.Original() != "" {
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
	if w.IsStopped() {
		return ""
	}
	return stateAt(w.IsAsleep(), w.Freed().Replicas)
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
