package downscaler

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// A Schedule is what some annotations come to.
type Schedule struct {
	// Spec has no targets. It has no rules either if the workload never sleeps.
	Spec v1alpha1.ScaleScheduleSpec
	// Replicas is the size in downtime, or its share if IsPercent.
	Replicas  int32
	IsPercent bool
	// Turns returns when a downscaler would scale down in a period, and when up again.
	Turns func(from, until time.Time) []time.Time
	// Warnings say where Upkeep will differ.
	Warnings []string
}

// Convert returns the rules that do, from now on, what the annotations did.
func Convert(a Annotations, defaults Defaults, now time.Time) (Schedule, error) {
	p, err := parse(a, defaults)
	if err != nil {
		return Schedule{}, err
	}
	now = now.Truncate(time.Minute)
	dates := p.datesAfter(now)
	usual := p.weekAt(dates[len(dates)-1])
	exceptions, err := p.exceptionsTo(usual, dates)
	if err != nil {
		return Schedule{}, err
	}
	rules := slices.Concat(p.weeklyRules(usual), p.datedRules(exceptions, usual))
	sleeps := func(r v1alpha1.ScaleRule) bool { return !r.Restore }
	if !slices.ContainsFunc(rules, sleeps) {
		return Schedule{}, nil
	}

	s := Schedule{Replicas: p.replicas, IsPercent: p.isPercent, Turns: p.turns}
	s.Spec.Rules = rules
	s.Spec.TimeZone = p.zone.String()
	// Only enforce joins a span that has begun.
	s.Spec.Enforce = !usual.has(leave) || len(exceptions) > 0 && exceptions[0].from.Equal(now)
	if s.Spec.Enforce && p.grace > 0 {
		s.Spec.GracePeriod = v1alpha1.Duration(duration.Format(p.grace))
	}
	s.Warnings = p.differences(usual, s.Spec.Enforce)
	return s, nil
}

// A week has a want for each of its minutes.
type week [minutesInWeek]want

// weekAt returns the week as it would be if the dated spans stood still at that instant.
func (p *parsed) weekAt(at time.Time) *week {
	var w week
	for minute := range w {
		w[minute] = p.wantAt(at, minute)
	}
	return &w
}

func (w *week) has(wanted want) bool {
	return slices.Contains(w[:], wanted)
}

func (w *week) isConstant() bool {
	return !slices.ContainsFunc(w[:], func(other want) bool { return other != w[0] })
}

func (w *week) changesAt(minute int) bool {
	return w[minute] != w[(minute+minutesInWeek-1)%minutesInWeek]
}

// weeklyRules are in the order of the day.
func (p *parsed) weeklyRules(w *week) []v1alpha1.ScaleRule {
	if w.isConstant() && w[0] == asleep {
		return []v1alpha1.ScaleRule{p.rule(asleep, "always", "@daily")}
	}
	var rules []v1alpha1.ScaleRule
	for timeOfDay := range minutesInDay {
		for _, wanted := range []want{asleep, awake} {
			var days []int
			for day := range weekdays {
				if minute := day*minutesInDay + timeOfDay; w[minute] == wanted && w.changesAt(minute) {
					days = append(days, day)
				}
			}
			if len(days) > 0 {
				hour, minute := timeOfDay/60, timeOfDay%60
				cron := fmt.Sprintf("%d %d * * %s", minute, hour, formatDays(days))
				rules = append(rules, p.rule(wanted, fmt.Sprintf("%02d%02d", hour, minute), cron))
			}
		}
	}
	return rules
}

// formatDays writes rising days as a cron field, such as "MON-WED,SAT".
func formatDays(days []int) string {
	if len(days) == len(weekdays) {
		return "*"
	}
	var field strings.Builder
	for i, day := range days {
		followsOne := slices.Contains(days, day-1)
		switch {
		case followsOne && slices.Contains(days, day+1):
			continue
		case followsOne:
			field.WriteString("-")
		case i > 0:
			field.WriteString(",")
		}
		field.WriteString(weekdays[day])
	}
	return field.String()
}

// rule gives a maximum in place of a size, since a downscaler never raises one.
func (p *parsed) rule(wanted want, suffix, slots string) v1alpha1.ScaleRule {
	rule := v1alpha1.ScaleRule{Name: "sleep-" + suffix}
	rule.Schedule = slots
	switch {
	case wanted == awake:
		rule.Name = "wake-" + suffix
		rule.Restore = true
	case p.replicas == 0:
		rule.Replicas = new(p.replicas)
	case p.isPercent:
		rule.Percent = new(p.replicas)
	default:
		rule.MaxReplicas = new(p.replicas)
	}
	return rule
}

// differences are those between a downscaler and the rules.
func (p *parsed) differences(usual *week, enforce bool) []string {
	var warnings []string
	switch {
	case usual.has(leave) && enforce:
		warnings = append(warnings, "Upkeep also keeps it down between the periods; use upkeep wake in place of kubectl scale")
	case usual.has(leave):
		warnings = append(warnings, "Upkeep resizes it when a period starts, from the next one on, and does not undo a change during one")
	}
	wraps := func(w weeklySpan) bool { return w.from > w.until }
	for _, s := range p.spans {
		if slices.ContainsFunc(s.weekly, wraps) {
			warnings = append(warnings, "a span that ends before it starts is taken as both ends of each of its days, "+
				"as GoKubeDownscaler does; kube-downscaler never matches one")
			break
		}
	}
	if exclusion := p.spans[Exclude]; len(exclusion.weekly)+len(exclusion.dated) > 0 {
		warnings = append(warnings,
			"it is awake during the spans of "+Exclude+", and sleeps outside them; kube-downscaler would always exclude it")
	}
	if _, hasDowntime := p.spans[downtime]; hasDowntime && p.hasUptime || p.hasPeriods && (hasDowntime || p.hasUptime) {
		warnings = append(warnings, "its schedules are combined as kube-downscaler does; GoKubeDownscaler refuses more than one")
	}
	if p.isPercent {
		warnings = append(warnings, "it now goes to that percentage of its size, or of both bounds of its autoscaler; "+
			"the downscalers take one only for a PodDisruptionBudget, and left it alone")
	}
	return warnings
}

// turns asks what the annotations want in each minute, as a downscaler does. It returns when they scale down, and when up again.
func (p *parsed) turns(from, until time.Time) (times []time.Time) {
	for at := from; at.Before(until); at = at.Add(time.Minute) {
		wanted, isDown := p.wantAt(at, minuteOfWeek(at, p.zone)), len(times)%2 == 1
		if wanted != leave && (wanted == asleep) != isDown {
			times = append(times, at)
		}
	}
	return times
}
