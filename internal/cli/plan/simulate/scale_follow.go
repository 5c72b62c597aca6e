package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A scaleSimulator takes targets through the period.
type scaleSimulator struct {
	out          *forecast.Forecast
	parts        map[*policy.Scale]*forecast.Policy
	sizesAreReal bool
	// measures are those of the stand-ins, where the sizes are not real.
	measures map[kube.Ref]sizing.Measure
	// laterStages has, by namespace, the course of each target that may keep an earlier stage up.
	laterStages map[string][]course
}

func newScaleSimulator(policies []*rules.Policy, followed policy.Followed, out *forecast.Forecast) *scaleSimulator {
	s := &scaleSimulator{out: out, parts: map[*policy.Scale]*forecast.Policy{}, measures: map[kube.Ref]sizing.Measure{}}
	s.laterStages = map[string][]course{}
	for _, p := range policies {
		part := out.Add(p, p.Spec.Switches, p.Spec.TimeZone, p.Spec.ExcludeDates, p.Invalid)
		part.Exclude("", followed.Exclusions(p.Spec.ExcludeCalendars))
		part.Notes = append(part.Notes, describeStages(p)...)
		for _, r := range p.Rules {
			part.Excluded[r.Name], _ = schedule.ParseDays(r.ExcludeDates) // a rule with bad ones is not among these
			part.Exclude(r.Name, followed.Exclusions(r.ExcludeCalendars))
			part.Caveat(r.Slots)
		}
		s.parts[p.Scale] = part
	}
	return s
}

// describeStages returns a note for a policy that has more than one.
func describeStages(p *rules.Policy) []string {
	byStage := map[int32][]string{}
	for _, target := range p.Spec.Targets {
		byStage[target.Stage] = append(byStage[target.Stage], strings.TrimSpace(target.Kind+" "+target.Name))
	}
	if len(byStage) < 2 {
		return nil
	}
	var stages []string
	for _, stage := range slices.Sorted(maps.Keys(byStage)) {
		stages = append(stages, strings.Join(byStage[stage], ", "))
	}
	return []string{"the times are those of the first stage; it wakes in this order, and goes to 0 in reverse: " +
		strings.Join(stages, "; then ")}
}

func (s *scaleSimulator) note(p *rules.Policy, text string) {
	s.parts[p.Scale].Notes = append(s.parts[p.Scale].Notes, text)
}

func (s *scaleSimulator) followAll(targets []target.Target) error {
	for _, t := range laterStagesFirst(targets) {
		if len(t.LivePolicies()) == 0 {
			s.remember(course{{s.out.Now, t}}) // it stays as it is, and may keep an earlier stage up
		}
		if t.IsMarkedKeep() || len(t.Policies) == 0 {
			continue
		}
		if obstacle := t.Obstacle(); obstacle != nil {
			s.note(t.Policies[0], fmt.Sprintf("%s: %v", t.Ref(), obstacle))
			continue
		}
		// The target is followed once under the live policies, and once more for each dry run.
		dryRuns := []*rules.Policy{nil}
		for _, p := range t.Policies {
			if p.Spec.DryRun {
				dryRuns = append(dryRuns, p)
			}
		}
		for _, dryRun := range dryRuns {
			if err := s.follow(t, dryRun); err != nil {
				return fmt.Errorf("%s: %w", t.Ref(), err)
			}
		}
	}
	return nil
}

// follow takes a target through the period under the live policies, and under dryRun, unless nil, as if that were live.
func (s *scaleSimulator) follow(t target.Target, dryRun *rules.Policy) error {
	track := forecast.Track{Target: t.Ref().String(), Ref: t.Ref(), Namespace: t.Ref().Namespace}
	t.Policies = t.LivePolicies()
	if dryRun != nil {
		t.Policies = append(t.Policies, dryRun)
		track.Target = fmt.Sprintf("%s, if %s were not a dry run", track.Target, dryRun.Name)
		track.Namespace = ""
	}
	if len(t.Policies) == 0 {
		return nil
	}
	var taken course
	track.Zone = s.parts[t.Policies[0].Scale].Zone
	track.Points = []forecast.Point{s.point(t, sizing.Goal{Restore: true}, s.out.Now)}

	now := s.out.Now
	for passes := 0; !now.IsZero() && now.Before(s.out.Until); passes++ {
		if passes > forecast.MaxSteps {
			return forecast.ErrTooMany
		}
		t.Policies = slices.Clone(t.Policies)
		for i, p := range t.Policies {
			t.Policies[i] = p.At(now)
		}
		var stagesChange time.Time
		t, stagesChange = s.withLaterStages(t, now)
		if after, active, change, applied := applyRule(t, now); applied {
			t = after
			point := s.point(t, active.Goal(), now)
			point.Rule, point.Cause = active.Rule.Name, active.Source()
			track.Points = append(track.Points, point)
			if !s.sizesAreReal {
				change = point.Label
			}
			if dryRun == nil || active.Policy.Scale == dryRun.Scale {
				s.addStep(active, change, now)
			}
		}
		if t.Stage() > 0 && dryRun == nil {
			taken = append(taken, moment{now, t})
		}
		next := instant.Earliest(nextTime(t, now), stagesChange)
		s.addSavings(t, dryRun, now, next)
		now = next
	}
	s.remember(taken)
	s.out.Tracks = append(s.out.Tracks, track)
	return nil
}

// addSavings credits what a target frees from now until its next change, which may be never.
func (s *scaleSimulator) addSavings(t target.Target, dryRun *rules.Policy, now, next time.Time) {
	length := instant.Earliest(next, s.out.Until).Sub(instant.Latest(now, s.out.From))
	credited := t.Credited(now)
	if dryRun != nil {
		// It has the credit where its own rule would be in force.
		active, _ := target.RuleInForce(t, t.Policies, now)
		if credited = active.Policy; credited == nil || credited.Scale != dryRun.Scale {
			return
		}
	}
	if s.sizesAreReal && credited != nil && length > 0 {
		part := s.parts[credited.Scale]
		part.Savings = savings.Sum(part.Savings, savings.Over(t.Freed(), length))
	}
}

// applyRule does to a target what a pass would do at that time.
func applyRule(t target.Target, now time.Time) (after target.Target, active target.ActiveRule, change string, applied bool) {
	active, found := target.RuleInForce(t, t.Policies, now)
	if !found {
		return t, active, "", false
	}
	need := target.NeedOf(t, active, now)
	if need == target.Nothing {
		return t, active, "", false
	}
	request := active.Request(t, need)
	steps, isPutOff := t.Steps(request), t.IsPutOff(request)
	if need == target.CheckDeploy && t.UndoingDeploy(steps) == "" {
		return t, active, "", false
	}
	change = t.Describe(steps)
	for _, step := range steps {
		t = t.After(step)
	}
	if active.Rule.Once && active.Rule.Spent.IsZero() && !isPutOff {
		active.Rule.Spent = active.Slot // the rule is this target's own copy
	}
	return t, active, change, need == target.Apply && !isPutOff || change != ""
}

func (s *scaleSimulator) addStep(active target.ActiveRule, change string, now time.Time) {
	if !s.out.Covers(now) {
		return
	}
	step := forecast.Step{Time: now, Rule: active.Rule.Name}
	if change != "" {
		step.What = []string{change}
	}
	part := s.parts[active.Policy.Scale]
	part.Steps = append(part.Steps, step)
}

func nextTime(t target.Target, now time.Time) time.Time {
	next := t.NextTime(now)
	for _, p := range t.Policies {
		next = instant.Earliest(next, p.NextTime())
	}
	return next
}

// point is the target's size after a rule or, without a real size, the rule's own words for it.
func (s *scaleSimulator) point(t target.Target, goal sizing.Goal, now time.Time) forecast.Point {
	if !s.sizesAreReal {
		label, height := describeGoal(t, s.measures[t.Ref()], goal)
		return forecast.Point{Time: now, Label: label, Height: height}
	}
	shown := cmp.Or(t.HPA, t.Workload)
	point := forecast.Point{Time: now, Freed: t.Freed().Replicas}
	if isAsleep := t.Workload != nil && t.Workload.Measure.IsAsleep(t.Workload.Size); isAsleep {
		point.Label = t.Workload.Measure.Format(t.Workload.Size)
		return point
	}
	point.Label = shown.Measure.Format(shown.Size)
	// One that is awake is drawn, even if it has no size, or a minimum of 0.
	point.Height = max(shown.Size.Min, 1)
	return point
}
