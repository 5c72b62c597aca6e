package target

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/policy"
)

// targetChecks each return a warning about a policy's target, or nothing.
var targetChecks = []func(*rules.Policy, Target) string{
	warnOfPinnedAutoscaler,
	warnOfKeptVolumes,
	warnOfLoweredMinimum,
	warnOfFrozenScaledObject,
	warnOfLeftAutoscaler,
	warnOfStoppedWorkload,
	warnOfAnothersAutoscaler,
	warnOfTimedOutStage,
}

// Warnings returns the ways in which a policy does not do to a target what its rules seem to say.
func Warnings(p *rules.Policy, t Target) []string {
	checks := targetChecks
	if t.IsMarkedKeep() {
		checks = []func(*rules.Policy, Target) string{warnOfKeptWhileResized}
	}
	var warnings []string
	for _, check := range checks {
		if warning := check(p, t); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// Advice returns what the owner of a target may want to change, though the policy works as it says. The status leaves that out.
func Advice(p *rules.Policy, t Target) []string {
	if t.Workload == nil || !t.Workload.RunsMissedSlot || !p.HasRuleToZero() || t.IsMarkedKeep() {
		return nil
	}
	return []string{t.Ref().String() + " will run a missed slot as soon as it is resumed; set its startingDeadlineSeconds to prevent that"}
}

func warnOfKeptWhileResized(_ *rules.Policy, t Target) string {
	if !t.HasSaved() {
		return ""
	}
	return fmt.Sprintf("%s was marked %s while it was resized, and so stays that way; run upkeep restore with its name",
		t.Ref(), v1alpha1.Keep)
}

func warnOfPinnedAutoscaler(_ *rules.Policy, t Target) string {
	hpa := t.HPA
	if hpa == nil || hpa.Size.Min != hpa.Size.Max || !hpa.HasSaved && !hpa.IsKeptByAPolicy() {
		return ""
	}
	return fmt.Sprintf("%s is pinned at minimum = maximum = %d, so it cannot follow the load; raise maxReplicas",
		hpa.Ref, hpa.Size.Max)
}

// warnOfLoweredMinimum is for minReplicas, which reads like "at least". A rule that plainly asks for less gets no warning.
func warnOfLoweredMinimum(p *rules.Policy, t Target) string {
	o := t.sized()
	if t.keepsVolumesUnder(p) || o == t.HPA && p.Spec.LeaveAutoscalers {
		return ""
	}
	original := o.Original()
	for _, r := range p.Rules {
		asksForLess := ptr.Deref(r.MinReplicas, 0) == 0 || ptr.Deref(r.MaxReplicas, original.Max) < original.Max
		if !asksForLess && lowersMinimum(r.Goal(), o) {
			return fmt.Sprintf("rule %q lowers the minimum of %s from %d to %d; write atLeast: %[4]d to only raise it, "+
				"or write replicas: %[4]d if that is meant", r.Name, o.Ref, original.Min, *r.MinReplicas)
		}
	}
	return ""
}

func warnOfFrozenScaledObject(p *rules.Policy, t Target) string {
	if t.Workload == nil || t.Workload.FrozenBy == "" || !p.HasRuleToZero() {
		return ""
	}
	return fmt.Sprintf("%s is paused by its owner, with %s, and so stays at the size that it has", t.Ref(), t.Workload.FrozenBy)
}

func warnOfLeftAutoscaler(p *rules.Policy, t Target) string {
	givesASize := func(r *rules.Rule) bool { return !r.Restore && !r.Goal().Sleeps() }
	if t.HPA == nil || !p.Spec.LeaveAutoscalers || !slices.ContainsFunc(p.Rules, givesASize) {
		return ""
	}
	return fmt.Sprintf("%s is left to its autoscaler, because of leaveAutoscalers; only rules to 0 and back apply", t.Ref())
}

func warnOfStoppedWorkload(p *rules.Policy, t Target) string {
	isStopped := t.Workload != nil && t.HPA != nil && !t.HasUnknownSize() && t.Workload.Original().Max == 0
	needsPods := func(r *rules.Rule) bool { return r.Goal().NeedsPods() }
	if !isStopped || t.mayBeStartedBy(p) || !slices.ContainsFunc(p.Rules, needsPods) {
		return ""
	}
	return fmt.Sprintf("%s is at 0, where its autoscaler does nothing; for a rule to start it, add it to spec.targets", t.Ref())
}

// isOnlyWarnedOf reports whether a target is no fault of a cluster-wide policy, though it has an Obstacle.
// That policy's author cannot know which of its tenants' workloads have an autoscaler of another kind.
func isOnlyWarnedOf(p *rules.Policy, t Target) bool {
	return policy.IsClusterWide(p) && t.leftToAnother() != nil
}

func warnOfAnothersAutoscaler(p *rules.Policy, t Target) string {
	if !isOnlyWarnedOf(p, t) {
		return ""
	}
	return fmt.Sprintf("%s is left alone: %v", t.Ref(), t.leftToAnother())
}
