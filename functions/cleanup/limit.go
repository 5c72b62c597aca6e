package cleanup

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file holds an entry to its maxDeletions.

const reasonTooMany = "TooMany"

// dueCounts say how many objects are due by age, for each entry.
type dueCounts map[*Entry]dueCount

type dueCount struct {
	objects int
	// example is in the namespace that has the most of them.
	example   *Object
	mostInOne int
}

// add takes in the verdicts of one namespace.
func (c dueCounts) add(verdicts []Verdict, now time.Time) {
	here := map[*Entry][]*Object{}
	for _, v := range verdicts {
		// One that was created already expired is due, even if our clock is still short of its creation.
		isDue := !v.Due.After(instant.Latest(now, v.created))
		// A PVC's notice can last for weeks, in which a steady few a day would add up to the limit.
		hasLongToGo := v.kind.holdsData && v.announced().Sub(now) > longestNotice
		if v.By.Age != nil && v.IsOwn() && v.Kept == nil && isDue && !hasLongToGo {
			here[v.By] = append(here[v.By], v.Object)
		}
	}
	for e, objects := range here {
		count := c[e]
		count.objects += len(objects)
		if len(objects) > count.mostInOne {
			count.mostInOne = len(objects)
			count.example = objects[len(objects)-1]
		}
		c[e] = count
	}
}

// IsOwn tells a verdict that counts for its entry from one that was only found for another policy's dry run.
func (v Verdict) IsOwn() bool {
	return v.DryRunOf == nil || v.DryRunOf == v.By.Policy
}

// tooMany returns nil if the entry is within its limit.
func (c dueCounts) tooMany(e *Entry) *Reason {
	count := c[e]
	if count.objects <= e.Age.MaxDeletions {
		return nil
	}
	return because(reasonTooMany, "%s are due by age, such as %s, and %smaxDeletions is %d; "+
		"none is deleted until that is raised, or fewer are due",
		wording.Count(count.objects, e.Kind.Kind), count.example, e.prefix, e.Age.MaxDeletions)
}

// holdBack returns the verdicts with those kept that an entry past its limit would announce, or has.
func holdBack(verdicts []Verdict, countsFor func(*Entry) dueCounts, now time.Time) []Verdict {
	if !slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.By.Age != nil }) {
		return verdicts
	}
	held := slices.Clone(verdicts)
	reasons := map[*Entry]*Reason{}
	for i, v := range verdicts {
		isUnderWay := v.By.Age != nil && (v.dueStep(now) != wait || !v.announced().IsZero())
		if !isUnderWay {
			continue
		}
		if _, isKnown := reasons[v.By]; !isKnown {
			reasons[v.By] = countsFor(v.By).tooMany(v.By)
		}
		held[i].Kept = reasons[v.By]
	}
	return held
}

// dueEverywhere counts the objects of one kind in all namespaces. The first namespace that asks does the work.
func (o *Observation) dueEverywhere(kind schema.GroupKind, now time.Time) dueCounts {
	count, _ := o.dueCounts.LoadOrStore(kind, sync.OnceValue(func() dueCounts {
		counts := dueCounts{}
		isWanted := func(k schema.GroupKind) bool { return k == kind }
		for _, namespace := range o.Namespaces() {
			counts.add(decide(o.match(namespace, isWanted, now)), now)
		}
		return counts
	}))
	return count.(func() dueCounts)()
}

// applyLimits holds back those of a namespace's verdicts that are past a limit, as far as the pass can tell.
func (o *Observation) applyLimits(verdicts []Verdict, now time.Time) []Verdict {
	here := dueCounts{}
	here.add(verdicts, now)
	return holdBack(verdicts, func(e *Entry) dueCounts {
		if policy.IsClusterWide(e.Policy) {
			return o.dueEverywhere(e.Kind, now)
		}
		return here
	}, now)
}
