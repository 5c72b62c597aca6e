package scale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A step is one write.
type step struct {
	object *object
	to     state
}

// resize returns the writes that carry out an order. Whichever of them is the
// last to succeed, the original is safe, and the next pass comes to the rest.
func resize(t *target, o *order) []step {
	w, h := t.workload, t.hpa
	var steps []step
	marked := 0 // the step that records the slot
	switch {
	case h == nil:
		steps = []step{change(w, o, replicas(w, o.rule))}
	case o.rule.sleeps():
		// An autoscaler cannot have a minimum of 0, but stands down while its workload is there.
		if w == nil {
			return nil
		}
		steps = []step{change(w, o, exactly(0)), {h, h.state}}
	case w != nil && w.hasSaved:
		steps, marked = []step{change(h, o, bounds(h.original(), o.rule)), wake(w, h, o.rule)}, 1
	default:
		steps = []step{change(h, o, bounds(h.original(), o.rule))}
		if w != nil {
			steps = append(steps, step{w, w.state})
		}
	}
	applied, _ := t.marks()
	for i := range steps {
		s := &steps[i]
		if s.to.hold, s.to.enforced = "", ""; i != marked {
			continue
		}
		s.to.slot, s.to.hold = instant.Latest(o.at, applied), o.hold
		if o.plan.Spec.Enforce && s.object.shape == replicated && s.to.hasSaved {
			s.to.enforced = fmt.Sprint(s.to.size.max)
		}
	}
	if !o.due && !slices.ContainsFunc(steps, step.resizes) && steps[marked].to.enforced == steps[marked].object.enforced {
		return nil
	}
	return split(steps)
}

func (s step) resizes() bool { return s.to.size != s.object.size }

// replicas is the rule table's column for a plain workload, and for a CronJob.
func replicas(w *object, r *rule) size {
	original := w.original().max
	switch {
	case r.sleeps():
		return exactly(0)
	case w.shape == cronJob:
		return w.original()
	case r.Replicas != nil:
		return exactly(*r.Replicas)
	}
	n := max(original, ptr.Deref(r.MinReplicas, 0))
	return exactly(min(n, ptr.Deref(r.MaxReplicas, n)))
}

// bounds is the column for an autoscaler: a bound that the rule leaves unset moves only as far as it must.
func bounds(original size, r *rule) size {
	low, high := cmp.Or(r.Replicas, r.MinReplicas), r.MaxReplicas
	b := size{ptr.Deref(low, original.min), ptr.Deref(high, original.max)}
	if low != nil {
		b.min = max(b.min, 1)
		b.max = max(b.max, b.min)
	}
	b.min = min(b.min, b.max)
	return b
}

// change takes an object to a size, and saves its original if that is not done yet.
func change(o *object, by *order, to size) step {
	s := step{o, o.state}
	s.to.size = to
	switch {
	case by.rule == wakeRule:
		// The original stays saved, for the rule that follows the hold.
	case by.rule.Restore, o.shape == cronJob && !by.rule.sleeps():
		s.to.saved, s.to.hasSaved = size{}, false
	case to != o.size, by.plan.Spec.Enforce && o.shape != cronJob: // or drift would be taken for the original
		s.to.saved, s.to.hasSaved = o.original(), true
	}
	return s
}

// wake hands a workload back to its autoscaler, which does nothing for one at 0.
func wake(w, h *object, r *rule) step {
	s := step{w, w.state}
	s.to.saved, s.to.hasSaved = size{}, false
	if w.size.max == 0 {
		s.to.size = w.saved
		if b := bounds(h.original(), r); !r.Restore && w.saved.max > 0 {
			s.to.size = exactly(min(max(w.saved.max, b.min), b.max))
		}
	}
	return s
}

// split drops steps that change nothing, and makes up to three of one on a custom
// resource: save the original; resize; record the slot and clear what restore clears.
func split(steps []step) (writes []step) {
	for _, s := range steps {
		from := s.object.state
		states := []state{s.to}
		if s.object.shape == custom && s.resizes() {
			saved := from
			if s.to.hasSaved {
				saved.saved, saved.hasSaved = s.to.saved, true
			}
			resized := saved
			resized.size = s.to.size
			states = []state{saved, resized, s.to}
		}
		for _, to := range states {
			if to != from {
				writes, from = append(writes, step{s.object, to}), to
			}
		}
	}
	return writes
}

// describe says which sizes the steps change. It must come before they are taken.
func describe(steps []step) string {
	var changes []string
	for _, s := range steps {
		if s.resizes() {
			changes = append(changes, fmt.Sprintf("%s %s -> %s", s.object.ref, s.object.format(s.object.size), s.object.format(s.to.size)))
		}
	}
	return strings.Join(slices.Compact(changes), ", ")
}
