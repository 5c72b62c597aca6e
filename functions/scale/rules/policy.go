// Package rules reads a scale policy: its rules with their slots, and the entries that select its targets.
// It makes no request.
package rules

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Policy is a ScaleSchedule or a ClusterScaleSchedule, made ready for deciding at one reading of the clock.
type Policy struct {
	*policy.Scale
	Selectors []Selector
	Rules     []*Rule
	// Invalid says why the policy does nothing until it is fixed.
	Invalid error

	Reach policy.Reach
	// ResizedBy is the value of that label on the objects that it resizes, and ResizedKinds are where to look for those.
	ResizedBy    string
	ResizedKinds []ResizedKind
	Budget       *reconcile.Budget
	SpecHash     string
	Now          time.Time
	// LastEdit is when the policy was created, or the fields that decide its slots were last changed.
	LastEdit time.Time
	// Exclusions are those of all its Calendars.
	Exclusions policy.Exclusions

	GracePeriod, StageTimeout time.Duration
}

// A Rule is one entry of spec.rules.
type Rule struct {
	v1alpha1.ScaleRule
	Slots policy.Slots
	// Spent is the slot that used up a rule with once.
	Spent time.Time

	Position int // in spec.rules
	holdFor  time.Duration
	// The slots on either side of the policy's reading of the clock.
	LatestSlot, NextSlot time.Time
	// IsUnfinished says that the status shows the latest slot as due, and not as done.
	IsUnfinished bool
	// owedWake is a slot that was due when an edit took it away, and that does not put targets to sleep.
	owedWake time.Time
}

// Goal returns what the rule asks for.
func (r *Rule) Goal() sizing.Goal {
	return sizing.Goal{
		Replicas: r.Replicas, MinReplicas: r.MinReplicas, MaxReplicas: r.MaxReplicas,
		Percent: r.Percent, AtLeast: r.AtLeast, Restore: r.Restore,
	}
}

func (r *Rule) findSlots(now time.Time) {
	if !r.Spent.IsZero() {
		r.LatestSlot = r.Spent
		r.NextSlot = time.Time{}
		return
	}
	r.LatestSlot = instant.Latest(r.Slots.Latest(now), r.owedWake)
	r.NextSlot = r.Slots.Next(now)
}

// FirstSlotAfter returns the rule's first after a time that has passed, or zero.
func (r *Rule) FirstSlotAfter(past time.Time) time.Time {
	if !r.LatestSlot.After(past) {
		return r.NextSlot
	}
	return instant.Earliest(r.Slots.Next(past), r.LatestSlot)
}

// HoldEnd returns when the hold that began at the latest slot ends.
func (r *Rule) HoldEnd() time.Time {
	return r.LatestSlot.Add(r.holdFor)
}

// FirstWakeAfter returns when the rule first stops asking for 0 after a time that has passed, or zero.
func (r *Rule) FirstWakeAfter(past time.Time) time.Time {
	if !r.Goal().Sleeps() {
		return r.FirstSlotAfter(past)
	}
	if slot := r.FirstSlotAfter(past.Add(-r.holdFor)); r.holdFor > 0 && !slot.IsZero() {
		return slot.Add(r.holdFor)
	}
	return time.Time{}
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(s *policy.Scale) error {
	return Parse(s, policy.Followed{}, time.Time{}).Invalid
}

// Parse reads a whole policy, without a cluster.
func Parse(s *policy.Scale, followed policy.Followed, now time.Time) *Policy {
	p := ParseTargets(policy.Stored[policy.Scale]{Object: s}, nil)
	p.ParseRules(followed, now)
	return p
}

// ParseTargets reads as much of a policy as it takes to know what to observe. The rules can be costly, and come later.
func ParseTargets(stored policy.Stored[policy.Scale], ownNamespaces []string) *Policy {
	p := &Policy{Scale: stored.Object, ResizedBy: resizedByLabel(stored.Object)}
	errs := []error{stored.SpecErr}
	for i, target := range p.Spec.Targets {
		selector, err := parseSelector(fmt.Sprintf("targets[%d]", i), target)
		errs = append(errs, err)
		p.Selectors = append(p.Selectors, selector)
	}
	p.ResizedKinds = p.findResizedKinds()
	var reachErr, graceErr, timeoutErr error
	p.Reach, reachErr = policy.NewReach(p, p.Spec.Reach, ownNamespaces)
	p.GracePeriod, graceErr = duration.Field("gracePeriod", p.Spec.GracePeriod, 0)
	p.StageTimeout, timeoutErr = duration.Field("stageTimeout", p.Spec.StageTimeout, DefaultStageTimeout)
	if p.StageTimeout > LongestStageTimeout {
		timeoutErr = errors.New("stageTimeout may be at most 1h")
	}
	p.Invalid = errors.Join(append(errs, reachErr, graceErr, timeoutErr)...)
	return p
}

// ParseRules completes the policy, within its budget.
func (p *Policy) ParseRules(followed policy.Followed, now time.Time) {
	p.Now = now
	p.Budget = reconcile.NewBudget(p, now)
	sources := policy.ScaleSources(p.Scale)
	p.Exclusions = followed.ExclusionsOf(sources)
	p.SpecHash = p.hashSpec()
	p.LastEdit = p.findLastEdit()

	var options schedule.Options
	var err error
	p.Budget.Spend(func() { options, err = policy.ScheduleOptions(p, p.Spec.TimeZone, p.Spec.ExcludeDates) })
	for i, source := range sources {
		if err != nil {
			break
		}
		p.Budget.Spend(func() { err = p.addRule(i, source, options, followed) })
	}
	p.Invalid = errors.Join(err, p.Budget.Err(), p.Invalid)
}

func (p *Policy) addRule(position int, source policy.Source, options schedule.Options, followed policy.Followed) error {
	r := &Rule{ScaleRule: p.Spec.Rules[position], Position: position}
	var err error
	r.Slots, err = source.Slots(options, followed)
	if err != nil {
		return fmt.Errorf("rule %q: %w", r.Name, err)
	}
	holdFor, err := duration.Field("holdFor", r.HoldFor, 0)
	if err != nil {
		return fmt.Errorf("rule %q: %w", r.Name, err)
	}
	r.holdFor = (holdFor + time.Second - 1).Truncate(time.Second) // its end is a slot, and so a whole second
	if status := p.Status.Rule(r.Name); policy.IsSpent(r.ScaleRule, status) {
		r.Spent = instant.OrZero(status.LastSlot)
	}
	r.owedWake = p.wakeOwedBy(r)
	r.findSlots(p.Now)
	isOwed := !r.owedWake.IsZero() && r.owedWake.Equal(r.LatestSlot)
	r.IsUnfinished = isOwed || r.isUnfinishedIn(p.Status.Rule(r.Name))
	p.Rules = append(p.Rules, r)
	return nil
}

// CountSlots counts those of all its rules in a period, up to most.
func (p *Policy) CountSlots(from, until time.Time, most int) (slots int) {
	for _, rule := range p.Rules {
		slots += rule.Slots.Count(from, until, most-slots)
	}
	return slots
}

// At returns a copy of the policy for another reading of the clock.
func (p *Policy) At(now time.Time) *Policy {
	later := *p
	later.Now = now
	later.Rules = make([]*Rule, len(p.Rules))
	for i, r := range p.Rules {
		later.Rules[i] = new(*r)
		later.Rules[i].findSlots(now)
	}
	return &later
}

// IsActive reports whether the policy has targets at all.
func (p *Policy) IsActive() bool {
	return p.Invalid == nil && !p.Spec.Suspend
}

// IsLive reports whether the policy changes anything.
func (p *Policy) IsLive() bool {
	return p.IsActive() && !p.Spec.DryRun
}

// HasRuleToZero reports whether the policy ever puts its targets to sleep.
func (p *Policy) HasRuleToZero() bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool { return r.Goal().Sleeps() })
}

// HasStrictTargets is false only for a spec that is unchanged since before status.strictTargets existed.
func (p *Policy) HasStrictTargets() bool {
	return p.Status.StrictTargets || p.Status.SpecHash != p.SpecHash
}

// MayBeHolding reports whether the policy is invalid, but may have a hold running, which a typo must not end.
func (p *Policy) MayBeHolding() bool {
	if p.Invalid == nil || p.Spec.Suspend || p.Spec.DryRun {
		return false
	}
	return slices.ContainsFunc(p.Spec.Rules, func(r v1alpha1.ScaleRule) bool { return r.HoldFor != "" })
}

// NextTime returns the policy's next slot, or the end of a hold if that is sooner.
func (p *Policy) NextTime() time.Time {
	if !p.IsActive() {
		return time.Time{}
	}
	var next time.Time
	for _, r := range p.Rules {
		next = instant.EarliestAfter(p.Now, next, r.NextSlot, r.HoldEnd())
	}
	return next
}

// HasStages reports whether any entry of spec.targets has a stage other than the first.
func (p *Policy) HasStages() bool {
	return slices.ContainsFunc(p.Spec.Targets, func(t v1alpha1.Target) bool { return t.Stage != 0 })
}

// IsHold reports whether a rule has holdFor.
func IsHold(r *Rule) bool { return r.holdFor > 0 }

// IsOrdinary reports whether it has not.
func IsOrdinary(r *Rule) bool { return r.holdFor == 0 }

// WouldWin reports whether the rule has the policy's latest slot, and that slot counts.
func (p *Policy) WouldWin(r *Rule) bool {
	isOutranked := slices.ContainsFunc(p.Rules, func(other *Rule) bool { return other.LatestSlot.After(r.LatestSlot) })
	return !isOutranked && (r.IsUnfinished || !r.LatestSlot.Before(p.LastEdit))
}

const (
	// DefaultStageTimeout is the longest that a stage waits for another, unless its policy says otherwise.
	DefaultStageTimeout = 5 * time.Minute
	// LongestStageTimeout bounds the polling that one slot can cause.
	LongestStageTimeout = time.Hour
)
