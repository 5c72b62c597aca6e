package scale

import (
	"cmp"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// awake is the hold label of a workload under upkeep.dev/awake-until.
const awake = "awake"

// The rules that no policy spells out.
var (
	wakeRule    = &rule{ScaleRule: v1alpha1.ScaleRule{Name: "awake-until", Restore: true}}
	releaseRule = &rule{ScaleRule: v1alpha1.ScaleRule{Name: "end of hold", Restore: true}}
)

// An order is the rule in force for a target.
type order struct {
	plan *plan
	rule *rule
	slot time.Time // the rule's own, which ranks it
	at   time.Time // since when it is in force: later than slot if a hold ended, or was edited
	hold string    // what identifies it, if it is a hold

	due     bool // it has not been applied
	recheck bool // it has, but its policy undoes drift
}

// outrank returns the order that wins: the latest slot, then the later rule, then the later name.
func outrank(a, b *order) *order {
	if a == nil || cmp.Or(b.slot.Compare(a.slot), cmp.Compare(b.rule.index, a.rule.index),
		cmp.Compare(b.plan.Name, a.plan.Name), cmp.Compare(b.plan.Namespace, a.plan.Namespace)) > 0 {
		return b
	}
	return a
}

// decide returns the order in force for a target under these plans, or nil, and says whether it is due.
func decide(t *target, plans []*plan, now time.Time) *order {
	if len(plans) == 0 {
		return nil
	}
	applied, hold := t.marks()
	o := inForce(t, plans, applied, hold, now)
	switch {
	case o == nil:
	case applied.After(now):
		// Our clock is behind that of the copy that wrote it.
	case applied.IsZero() && t.hpa == nil && o.recorded(t):
		// The label went with an autoscaler that has been deleted since.
	case o.hold != hold, o.hold == "" && o.at.After(applied):
		o.due = true
	default:
		// A newer slot from elsewhere stands, unless this policy was written after it.
		o.recheck = o.plan.Spec.Enforce && (o.hold != "" || !applied.After(instant.Latest(o.at, o.plan.since)))
	}
	return o
}

// candidates are the best orders of each sort.
type candidates struct {
	held    *order // of the holds that are running
	latest  *order // of the other rules
	counted *order // of those, among the slots that are no surprise
	ended   *order // the last end of a hold
}

func inForce(t *target, plans []*plan, applied time.Time, hold string, now time.Time) *order {
	wasHeld := hold != ""
	c := rank(t, plans, wasHeld, now)
	until, _ := t.awakeUntil()
	if until.After(now) {
		return &order{plan: plans[0], rule: wakeRule, hold: awake}
	}
	if end := (&order{plan: plans[0], rule: releaseRule, slot: until, at: until}); !until.IsZero() && counts(end, t) {
		c.ended = outrank(c.ended, end)
	}
	if applied.IsZero() && (hold == awake || !until.IsZero()) {
		c.latest = c.counted // or waking a target that no rule has touched would end in a surprise
	}
	switch {
	case c.held != nil:
		o := c.held
		o.hold = hash(o.slot, o.rule.Replicas, o.rule.MinReplicas, o.rule.MaxReplicas)
		return o
	case wasHeld, c.ended != nil && (c.counted == nil || c.ended.at.After(c.counted.at)):
		// The end of a hold is a slot of the rule then in force.
		o := cmp.Or(c.latest, c.ended, &order{plan: plans[0], rule: releaseRule})
		if c.ended != nil {
			o.at = instant.Latest(o.at, c.ended.at)
		}
		return o
	}
	return c.counted
}

func rank(t *target, plans []*plan, wasHeld bool, now time.Time) (c candidates) {
	for _, p := range plans {
		for _, r := range p.rules {
			slot := r.latest(now)
			o, end := &order{plan: p, rule: r, slot: slot, at: slot}, slot.Add(r.holdFor)
			switch {
			case slot.IsZero():
			case r.holdFor == 0:
				if c.latest = outrank(c.latest, o); counts(o, t) {
					c.counted = outrank(c.counted, o)
				}
			case end.After(now):
				if p.since.After(p.CreationTimestamp.Time) {
					o.at = instant.Latest(o.at, p.since) // an edit applies at once
				}
				if wasHeld || counts(o, t) {
					c.held = outrank(c.held, o)
				}
			default:
				if o.rule, o.slot, o.at = releaseRule, end, end; counts(o, t) {
					c.ended = outrank(c.ended, o)
				}
			}
		}
	}
	return c
}

// counts is the rule of no surprises: nothing happens because of a time that
// had passed before the target, the policy, or its last edit existed.
func counts(o *order, t *target) bool {
	since := instant.Latest(o.plan.since, t.created())
	if o.rule.slots != nil {
		since = instant.Latest(since, o.rule.slots.Since)
	}
	return o.plan.Spec.Enforce || !o.at.Before(since)
}

// recorded reports whether the policy's status shows the slot as applied to a target that it names.
func (o *order) recorded(t *target) bool {
	s := o.plan.Status.Rule(o.rule.Name)
	return s.Outcome == v1alpha1.RuleApplied && o.at.Equal(instant.OrZero(s.LastSlot)) && o.hold == "" && !o.plan.Spec.Enforce && !o.rule.sleeps() &&
		slices.ContainsFunc(o.plan.wishes, func(w wish) bool { return w.Name == t.ref().Name })
}
