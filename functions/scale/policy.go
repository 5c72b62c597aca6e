package scale

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A Policy is a ScaleSchedule or a ClusterScaleSchedule, made ready for deciding at one reading of the clock.
type Policy struct {
	*policy.Scale
	Selectors []TargetSelector
	Rules     []*Rule
	// Invalid says why the policy does nothing until it is mended.
	Invalid error

	reach policy.Reach
	// isPeer marks a policy outside the pass's scope. Its rules can outrank others, but are applied by its own pass.
	isPeer   bool
	share    *pass.Share
	specHash string
	now      time.Time
	// lastEdit is when the policy was created, or the fields that decide its slots were last changed.
	lastEdit time.Time
}

// A TargetSelector is one entry of spec.targets.
type TargetSelector struct {
	v1alpha1.Target
	GroupKind schema.GroupKind
	Labels    labels.Selector
}

// A Rule is one entry of spec.rules.
type Rule struct {
	v1alpha1.ScaleRule
	Slots policy.Slots
	// Spent is the slot that used up a rule with once.
	Spent time.Time

	position int // in spec.rules
	holdFor  time.Duration
	// The slots on either side of the policy's reading of the clock.
	latestSlot, nextSlot time.Time
	// isUnfinished says that the status shows the latest slot as due, and not as done.
	isUnfinished bool
}

// Goal returns what the rule asks for.
func (r *Rule) Goal() sizing.Goal {
	return sizing.Goal{Replicas: r.Replicas, MinReplicas: r.MinReplicas, MaxReplicas: r.MaxReplicas, Restore: r.Restore}
}

func (r *Rule) findSlots(now time.Time) {
	if !r.Spent.IsZero() {
		r.latestSlot = r.Spent
		r.nextSlot = time.Time{}
		return
	}
	r.latestSlot = r.Slots.Latest(now)
	r.nextSlot = r.Slots.Next(now)
}

// holdEnd returns when the hold that began at the latest slot ends.
func (r *Rule) holdEnd() time.Time {
	return r.latestSlot.Add(r.holdFor)
}

// Validate returns what the function would find wrong with a policy's spec.
func Validate(s *policy.Scale) error {
	return Parse(s, policy.Followed{}, time.Time{}).Invalid
}

// Parse reads a whole policy, without a cluster.
func Parse(s *policy.Scale, followed policy.Followed, now time.Time) *Policy {
	p := parseTargets(policy.Stored[policy.Scale]{Object: s}, nil)
	p.parseRules(followed, now)
	return p
}

// parseTargets reads as much of a policy as it takes to know what to observe. The rules can be costly, and come later.
func parseTargets(stored policy.Stored[policy.Scale], ownNamespaces []string) *Policy {
	p := &Policy{Scale: stored.Object}
	errs := []error{stored.SpecErr}
	for i, target := range p.Spec.Targets {
		selector, err := policy.Selector(fmt.Sprintf("targets[%d].selector", i), target.Selector)
		errs = append(errs, err)
		p.Selectors = append(p.Selectors,
			TargetSelector{Target: target, GroupKind: groupKind(target.APIVersion, target.Kind), Labels: selector})
	}
	reach, err := policy.NewReach(p, p.Spec.Reach, ownNamespaces)
	p.reach = reach
	p.Invalid = errors.Join(append(errs, err)...)
	return p
}

// parseRules completes the policy, within its share of the pass's time.
func (p *Policy) parseRules(followed policy.Followed, now time.Time) {
	p.now = now
	p.share = pass.NewShare(p, now)
	// Statuses hold this hash, so what goes into it must never change.
	p.specHash = policy.Hash(p.Spec.Rules, p.Spec.Targets, p.Spec.TimeZone, p.Spec.ExcludeDates, p.Spec.NamespaceSelector)
	p.lastEdit = p.findLastEdit()

	var calendar schedule.Options
	var err error
	p.share.Spend(func() { calendar, err = policy.Calendar(p, p.Spec.TimeZone, p.Spec.ExcludeDates) })
	for i, source := range policy.ScaleSources(p.Scale) {
		if err != nil {
			break
		}
		p.share.Spend(func() { err = p.addRule(i, source, calendar, followed) })
	}
	p.Invalid = errors.Join(err, p.share.Err(), p.Invalid)
}

func (p *Policy) addRule(position int, source policy.Source, calendar schedule.Options, followed policy.Followed) error {
	r := &Rule{ScaleRule: p.Spec.Rules[position], position: position}
	var err error
	r.Slots, err = source.Slots(calendar, followed)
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
	r.findSlots(p.now)
	r.isUnfinished = r.isUnfinishedIn(p.Status.Rule(r.Name))
	p.Rules = append(p.Rules, r)
	return nil
}

// isUnfinishedIn reports whether the latest slot has failed, or came while Upkeep was not running.
func (r *Rule) isUnfinishedIn(status v1alpha1.RuleStatus) bool {
	hasFailed := status.Outcome == v1alpha1.RuleFailed || status.Outcome == v1alpha1.RulePending
	if hasFailed && r.latestSlot.Equal(instant.OrZero(status.LastSlot)) {
		return true
	}
	promised := instant.OrZero(status.NextSlot)
	return !promised.IsZero() && !promised.After(r.latestSlot) && r.Slots.Latest(promised).Equal(promised)
}

// findLastEdit returns when the fields that decide the slots were last changed.
func (p *Policy) findLastEdit() time.Time {
	switch p.Status.SpecHash {
	case "":
		return p.CreationTimestamp.UTC()
	case p.specHash:
		return instant.OrZero(p.Status.SpecTime)
	}
	oldSpecSeen := instant.OrZero(p.Status.SpecTime)
	for _, rule := range p.Status.Rules {
		oldSpecSeen = instant.Latest(oldSpecSeen, instant.OrZero(rule.LastSlot))
	}
	return policy.DateEdit(p, oldSpecSeen, p.now)
}

// At returns a copy of the policy for another reading of the clock.
func (p *Policy) At(now time.Time) *Policy {
	later := *p
	later.now = now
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

// hasRuleToZero reports whether the policy ever puts its targets to sleep.
func (p *Policy) hasRuleToZero() bool {
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool { return r.Goal().Sleeps() })
}

// hasStrictTargets is false only for a spec that is unchanged since before status.strictTargets existed.
func (p *Policy) hasStrictTargets() bool {
	return p.Status.StrictTargets || p.Status.SpecHash != p.specHash
}

// mayBeHolding reports whether the policy is invalid, but may have a hold running, which a typo must not end.
func (p *Policy) mayBeHolding() bool {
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
		next = instant.EarliestAfter(p.now, next, r.nextSlot, r.holdEnd())
	}
	return next
}
