package scale

import (
	"cmp"
	"time"
)

// An order is a rule that is due for a target.
type order struct {
	plan *plan
	rule *rule
	slot time.Time
}

// decide returns the order that is due for a target, if any: that of the latest
// slot, unless it was applied already.
func decide(t *target, now time.Time) *order {
	var best *order
	for _, p := range t.plans {
		for _, r := range p.rules {
			o := &order{p, r, r.slots.Latest(now)}
			surprise := o.slot.Before(p.since) || o.slot.Before(t.created) || o.slot.Before(r.slots.Since)
			if !surprise && (best == nil || o.compare(best) > 0) {
				best = o
			}
		}
	}
	if best == nil || t.keep || !best.slot.After(t.slot) {
		return nil
	}
	return best
}

func (o *order) compare(other *order) int {
	return cmp.Or(o.slot.Compare(other.slot), cmp.Compare(o.rule.index, other.rule.index), cmp.Compare(o.plan.Name, other.plan.Name))
}

// resize returns the workload as the order leaves it.
func resize(w workload, o *order) workload {
	w.slot = o.slot
	switch {
	case o.rule.Restore && w.saved != nil:
		w.replicas, w.saved = *w.saved, nil
	case o.rule.Replicas != nil && *o.rule.Replicas != w.replicas:
		w.saved, w.replicas = cmp.Or(w.saved, new(w.replicas)), *o.rule.Replicas
	}
	return w
}
