package verdict

import (
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file holds an entry to its maxDeletions.

// ReasonTooMany keeps the objects of an entry that is past its maxDeletions.
const ReasonTooMany = "TooMany"

// DueCounts say how many objects are due by age, for each entry.
type DueCounts map[*Entry]dueCount

type dueCount struct {
	objects int
	// putOff counts those that expired under an Override, by the minute in which they did.
	// They all go at its end, but only those of one minute would have been due at once.
	putOff map[time.Time]int
	// example is in the namespace that has the most of them.
	example   *kinds.Object
	mostInOne int
}

// add takes in the verdicts of one namespace.
func (c DueCounts) add(verdicts []Verdict, now time.Time) {
	here := map[*Entry][]Verdict{}
	for _, v := range verdicts {
		due := v.Due
		if v.putOffBy != nil && v.putOffBy.Spec.Effect == v1alpha1.EffectFreeze {
			due = v.ownDue // or a freeze in one namespace would lift the limit in the others
		}
		// One that was created already expired is due, even if our clock is still short of its creation.
		isDue := !due.After(instant.Latest(now, v.Created))
		// A PVC's notice can last for weeks, in which a steady few a day would add up to the limit.
		hasLongToGo := v.Kind.HoldsData && v.Announced().Sub(now) > longestNotice
		if v.By.Age != nil && v.IsOwn() && v.Kept == nil && isDue && !hasLongToGo {
			here[v.By] = append(here[v.By], v)
		}
	}
	for e, due := range here {
		count := c[e]
		for _, v := range due {
			count.addOne(v)
		}
		if len(due) > count.mostInOne {
			count.mostInOne = len(due)
			count.example = due[len(due)-1].Object
		}
		c[e] = count
	}
}

func (c *dueCount) addOne(v Verdict) {
	if v.putOffBy == nil || v.ownDue.Before(v.putOffBy.CreationTimestamp.Time) {
		c.objects++
		return
	}
	if c.putOff == nil {
		c.putOff = map[time.Time]int{}
	}
	c.putOff[v.ownDue.UTC().Truncate(time.Minute)]++
}

func (c *dueCount) atOnce() int {
	mostPutOff := 0
	for _, n := range c.putOff {
		mostPutOff = max(mostPutOff, n)
	}
	return c.objects + mostPutOff
}

// IsOwn tells a verdict that counts for its entry from one that was only found for another policy's dry run.
func (v Verdict) IsOwn() bool {
	return v.DryRunOf == nil || v.DryRunOf == v.By.Policy
}

// tooMany returns nil if the entry is within its limit.
func (c DueCounts) tooMany(e *Entry) *kinds.Reason {
	count := c[e]
	if count.atOnce() <= e.Age.MaxDeletions {
		return nil
	}
	return kinds.Because(ReasonTooMany, "%s are due by age, such as %s, and %smaxDeletions is %d; "+
		"none is deleted until that is raised, or fewer are due",
		wording.Count(count.atOnce(), e.Kind.Kind), count.example, e.prefix, e.Age.MaxDeletions)
}

// holdBack returns the verdicts with those kept that an entry past its limit would announce, or has.
func holdBack(verdicts []Verdict, counts DueCounts, now time.Time) []Verdict {
	if !slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.By.Age != nil }) {
		return verdicts
	}
	held := slices.Clone(verdicts)
	reasons := map[*Entry]*kinds.Reason{}
	for i, v := range verdicts {
		isUnderWay := v.By.Age != nil && (v.DueStep(now) != Wait || !v.Announced().IsZero())
		if !isUnderWay {
			continue
		}
		if _, isKnown := reasons[v.By]; !isKnown {
			reasons[v.By] = counts.tooMany(v.By)
		}
		held[i].Kept = reasons[v.By]
	}
	return held
}

// CountDue adds the namespace's objects that are due by age.
func (n Namespace) CountDue(counts DueCounts) {
	counts.add(decide(n.match(), n.Overrides), n.Now)
}

// applyLimits holds back those of the namespace's verdicts that are past a limit, as far as the pass can tell.
func (n Namespace) applyLimits(verdicts []Verdict) []Verdict {
	counts := DueCounts{}
	counts.add(verdicts, n.Now)
	maps.Copy(counts, n.DueEverywhere)
	return holdBack(verdicts, counts, n.Now)
}

// Blocked returns the fault that keeps the object from being deleted, or "". It is for commands, which read
// with the user's rights, and so have only the policy's status to tell them what Upkeep itself cannot do.
func (v Verdict) Blocked(now time.Time) string {
	if v.Kept != nil && v.Kept.Word == ReasonTooMany {
		return v.Kept.Text
	}
	p := v.By.Policy
	fault := reconcile.FaultOf(p)
	if v.Kept != nil || fault.OK || p.Status.ObservedGeneration != p.Generation {
		return ""
	}
	switch fault.Reason {
	case ReasonKindUnavailable, ReasonTooMany:
		// We see this object waiting. If Upkeep counts none of its kind, it cannot list them, or holds them all back.
		if slices.ContainsFunc(p.Status.ByKind, func(counts v1alpha1.KindCounts) bool {
			return counts.Group == v.By.Kind.Group && counts.Kind == v.By.Kind.Kind && counts.Waiting == 0
		}) {
			return fault.Message
		}
	default:
		if isOverdue := v.DueStep(now) != Wait; isOverdue {
			return fault.Message
		}
	}
	return ""
}
