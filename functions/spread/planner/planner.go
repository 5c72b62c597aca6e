// Package planner is the arithmetic of spread: how a Job's parallelism and completions
// are split among member clusters. It has no Kubernetes client, and never reads the clock.
//
// Its exports serve the upkeep binary, and are no API for other programs.
package planner

import (
	"cmp"
	"hash/fnv"
	"slices"

	"k8s.io/utils/ptr"
)

// A Portion is what the planner gives one member.
type Portion struct {
	Member                   string
	Parallelism, Completions int32
}

// Split gives the members their parallelism, and the completions in proportion to that. Members that get none are left out.
// The key, a Job's namespace/name, breaks ties, so that not all Jobs favour one member.
func Split(parallelism int32, completions *int32, members []string, prefs Preferences, key string) []Portion {
	if completions != nil {
		parallelism = min(parallelism, *completions)
	}
	portions := distribute(parallelism, members, prefs, key)
	portions = slices.DeleteFunc(portions, func(p Portion) bool { return p.Parallelism == 0 })
	if completions != nil {
		addCompletions(portions, *completions)
	}
	return portions
}

func addCompletions(portions []Portion, completions int32) {
	var total int64
	for _, p := range portions {
		total += int64(p.Parallelism)
	}
	// A portion's exact part of the completions is this, divided by total.
	scaled := func(p Portion) int64 { return int64(completions) * int64(p.Parallelism) }

	left := completions
	for i, p := range portions {
		portions[i].Completions = int32(scaled(p) / total)
		left -= portions[i].Completions
	}
	// What rounding down has left over goes to those that it cost the most.
	slices.SortStableFunc(portions, func(a, b Portion) int { return cmp.Compare(scaled(b)%total, scaled(a)%total) })
	for i := range min(int(left), len(portions)) {
		portions[i].Completions++
	}
}

// distribute splits a parallelism as the Kubernetes Federation planner does: first the minimums, then by weight.
func distribute(total int32, members []string, prefs Preferences, key string) []Portion {
	portions := make([]Portion, len(members))
	var inPlay []*Portion
	left := total
	for i, member := range heaviestFirst(members, prefs, key) {
		portions[i] = Portion{Member: member, Parallelism: min(prefs.Of(member).MinReplicas, left)}
		left -= portions[i].Parallelism
		inPlay = append(inPlay, &portions[i])
	}

	for left > 0 {
		var weights int64
		for _, p := range inPlay {
			weights += int64(prefs.Of(p.Member).Weight)
		}
		if weights == 0 {
			break
		}
		toShare := int64(left)
		var stillInPlay []*Portion
		for _, p := range inPlay {
			pref := prefs.Of(p.Member)
			byWeight := int32((toShare*int64(pref.Weight) + weights - 1) / weights) // rounded up
			wanted := min(byWeight, left)
			room := ptr.Deref(pref.MaxReplicas, total) - p.Parallelism
			taken := min(wanted, room)
			p.Parallelism += taken
			left -= taken
			if taken == wanted {
				stillInPlay = append(stillInPlay, p)
			}
		}
		inPlay = stillInPlay
	}
	return portions
}

func heaviestFirst(members []string, prefs Preferences, key string) []string {
	tieBreak := func(member string) uint32 {
		h := fnv.New32()
		h.Write([]byte(member + key))
		return h.Sum32()
	}
	return slices.SortedFunc(slices.Values(members), func(a, b string) int {
		return cmp.Or(
			cmp.Compare(prefs.Of(b).Weight, prefs.Of(a).Weight),
			cmp.Compare(tieBreak(a), tieBreak(b)),
			cmp.Compare(a, b),
		)
	})
}
