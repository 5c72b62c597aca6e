package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/schedule"
)

// Advice returns what is valid in a spec, but probably not meant. `upkeep validate` and `upkeep doctor` show it.
// Each message starts with its field. The time is that at which the spec was written.
func Advice(p Policy, written time.Time) []string {
	var advice []string
	switch p := p.(type) {
	case *Scale:
		advice = adviseOnScale(&p.Spec.ScaleScheduleSpec, written)
	case *v1alpha1.BackupSchedule:
		advice = adviseOnBackup(&p.Spec, written)
	case *v1alpha1.ClusterOverride:
		if until, err := time.Parse(time.RFC3339, p.Spec.Until); err == nil && !until.After(written) {
			advice = []string{"until is in the past, so it will hold nothing, and Upkeep will delete it a day later"}
		}
	}
	return slices.DeleteFunc(advice, func(message string) bool { return message == "" })
}

func adviseOnScale(spec *v1alpha1.ScaleScheduleSpec, written time.Time) []string {
	if spec.Enforce {
		written = time.Time{} // it applies a slot of any age
	}
	var advice []string
	for _, rule := range spec.Rules {
		advice = append(advice, adviseOnSlots(fmt.Sprintf("rule %q: ", rule.Name), rule.When, spec.TimeZone, written)...)
	}
	for i, target := range spec.Targets {
		for j, exception := range target.Except {
			advice = append(advice, adviseOnName(fmt.Sprintf("targets[%d].except[%d].", i, j), exception.Name))
		}
	}
	return append(advice, adviseOnWaking(spec.Rules))
}

// adviseOnWaking passes over a hold, whose end gives the size back.
func adviseOnWaking(rules []v1alpha1.ScaleRule) string {
	var first string
	for _, rule := range rules {
		sleeps := ptr.Deref(rule.Replicas, 1) == 0 || ptr.Deref(rule.MaxReplicas, 1) == 0
		if !sleeps {
			return ""
		}
		if rule.HoldFor == "" {
			first = cmp.Or(first, rule.Name)
		}
	}
	if first == "" {
		return ""
	}
	return fmt.Sprintf("rule %q: it goes to 0, and no rule in this policy wakes; add one with restore: true", first)
}

func adviseOnBackup(spec *v1alpha1.BackupScheduleSpec, written time.Time) []string {
	advice := adviseOnSlots("", spec.When, spec.TimeZone, written)
	if spec.Drill != nil {
		advice = append(advice, adviseOnSlots("drill: ", v1alpha1.When{Schedule: spec.Drill.Schedule}, spec.TimeZone, written)...)
	}
	for i, workload := range spec.NeedsAwake {
		advice = append(advice, adviseOnName(fmt.Sprintf("needsAwake[%d].", i), workload.Name))
	}
	return advice
}

func adviseOnSlots(prefix string, when v1alpha1.When, zone string, written time.Time) []string {
	var advice []string
	if surprise := schedule.Surprise(when.Schedule); surprise != "" {
		advice = append(advice, prefix+surprise)
	}
	if date := schedule.DateOf(when.Schedule, zone); !date.IsZero() && date.Before(written) {
		advice = append(advice, fmt.Sprintf("%sschedule %q is in the past, so it will not fire; change or remove it", prefix,
			when.Schedule))
	}
	if when.AfterJob != nil {
		advice = append(advice, adviseOnName(prefix+"afterJob.", when.AfterJob.Name))
	}
	return advice
}

func adviseOnName(prefix, name string) string {
	if !strings.ContainsAny(name, "*?[") {
		return ""
	}
	return fmt.Sprintf("%sname %q matches nothing, since it is not read as a pattern; write a whole name", prefix, name)
}
