package scale

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A plan is a policy made ready for deciding, and then what a pass found for it.
type plan struct {
	*policy.Scale
	rules   []*rule
	wishes  []wish
	reach   policy.Reach
	invalid error
	hash    string
	// peer marks a policy outside the pass's scope: it has a say, but its orders are left to its own pass.
	peer bool

	now      time.Time
	since    time.Time // slots before this do not count
	targets  []*target
	orphans  []*object // its autoscalers that it no longer wants
	failures []v1alpha1.TargetFailure
}

// A wish is one entry of spec.targets.
type wish struct {
	v1alpha1.Target
	kind     schema.GroupKind
	selector labels.Selector
}

type rule struct {
	v1alpha1.ScaleRule
	index   int
	slots   *policy.Timing
	holdFor time.Duration
	spent   time.Time // the slot that used up a rule with once

	// Every target asks for the latest slot, nearly always at the same reading of the clock.
	cachedAt, cached time.Time
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(s *policy.Scale) error { return newPlan(s, "").invalid }

func newPlan(s *policy.Scale, home string) *plan {
	p := &plan{Scale: s, hash: hash(s.Spec.Rules, s.Spec.Targets, s.Spec.TimeZone, s.Spec.ExcludeDates, s.Spec.NamespaceSelector)}
	timings, err := policy.ScaleTimings(s)
	errs := []error{err}
	for i, t := range timings {
		r := &rule{ScaleRule: s.Spec.Rules[i], index: i, slots: t}
		if status := s.Status.Rule(r.Name); r.Once && status.Spent == hash(r.ScaleRule) {
			r.spent = instant.OrZero(status.LastSlot)
		}
		r.holdFor, err = duration.Field(fmt.Sprintf("rule %q: holdFor", r.Name), r.HoldFor, 0)
		r.holdFor = (r.holdFor + time.Second - 1).Truncate(time.Second) // its end is a slot
		p.rules, errs = append(p.rules, r), append(errs, err)
	}
	for i, t := range s.Spec.Targets {
		w := wish{Target: t, kind: schema.FromAPIVersionAndKind(t.APIVersion, t.Kind).GroupKind()}
		w.selector, err = policy.Selector(fmt.Sprintf("targets[%d].selector", i), t.Selector)
		p.wishes, errs = append(p.wishes, w), append(errs, err)
	}
	p.reach, err = policy.NewReach(s, s.Spec.Reach, home)
	p.invalid = errors.Join(append(errs, err)...)
	return p
}

// active reports whether the plan has targets at all.
func (p *plan) active() bool { return p.invalid == nil && !p.Spec.Suspend }

// mayHold reports whether the plan is invalid, but may have a hold running, which a typo must not end.
func (p *plan) mayHold() bool {
	return p.invalid != nil && !p.Spec.Suspend && !p.Spec.DryRun && slices.ContainsFunc(p.Spec.Rules, func(r v1alpha1.ScaleRule) bool { return r.HoldFor != "" })
}

// setClock fixes the reading by which the pass decides. It comes after all reads.
func (p *plan) setClock(now time.Time) {
	p.now = now
	p.since = p.lastChange()
	for _, r := range p.rules {
		r.cachedAt, r.cached = now, r.slots.Latest(now)
	}
}

// lastChange returns when the fields that decide the slots were last edited.
func (p *plan) lastChange() time.Time {
	switch p.Status.SpecHash {
	case "":
		return p.CreationTimestamp.UTC()
	case p.hash:
		return instant.OrZero(p.Status.SpecTime)
	}
	now := p.now.Truncate(time.Second)
	// If the edit's event was lost, taking it as made now would drop the slots
	// since. The server's record of it can be used if it is the latest write.
	edited := kube.LastWrite(p, "").UTC()
	if !edited.After(kube.LastWrite(p, "status")) || !edited.After(p.lastRecord()) {
		return now
	}
	return instant.Earliest(edited, now)
}

// lastRecord returns the latest moment at which the status shows the old spec in force.
func (p *plan) lastRecord() time.Time {
	last := instant.OrZero(p.Status.SpecTime)
	for _, r := range p.Status.Rules {
		last = instant.Latest(last, instant.OrZero(r.LastSlot))
	}
	return last
}

func (r *rule) latest(now time.Time) time.Time {
	switch {
	case !r.spent.IsZero():
		return r.spent
	case now.Equal(r.cachedAt):
		return r.cached
	}
	return r.slots.Latest(now)
}

func (r *rule) next(now time.Time) time.Time {
	if !r.spent.IsZero() {
		return time.Time{}
	}
	return r.slots.Next(now)
}

// sleeps reports whether the rule takes its targets to nothing.
func (r *rule) sleeps() bool {
	return r.Replicas != nil && *r.Replicas == 0 || r.MaxReplicas != nil && *r.MaxReplicas == 0
}

// nextFor returns the plan's next slot, or the end of a hold if that is sooner.
func (p *plan) nextFor(targets []*target, now time.Time) (next time.Time) {
	if !p.active() {
		return next
	}
	future := func(t time.Time) {
		if t.After(now) {
			next = instant.Earliest(next, t)
		}
	}
	for _, r := range p.rules {
		future(r.next(now))
		future(r.latest(now).Add(r.holdFor))
	}
	for _, t := range targets {
		until, _ := t.awakeUntil()
		future(until)
	}
	return next
}

func hash(values ...any) string {
	data, _ := json.Marshal(values) // API types always marshal
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}
