package target

import (
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file has the times until which one target is spared: awake-until, and the grace period.

// ParseAwakeUntil returns the latest time in an upkeep.dev/awake-until on the target or its Namespace, or zero.
func (t Target) ParseAwakeUntil() (time.Time, error) {
	until, err := readAwakeUntil(t.namespaceAwakeUntil)
	if err != nil {
		return until, fmt.Errorf("its Namespace's %w", err)
	}
	for _, o := range t.Members() {
		own, err := readAwakeUntil(o.AwakeUntil)
		if err != nil {
			return until, err
		}
		until = instant.Latest(until, own)
	}
	return until, nil
}

func readAwakeUntil(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return time.Time{}, fmt.Errorf("annotation %s is not a time like 2027-01-09T14:00:00+01:00; correct or remove it",
			v1alpha1.AnnotationAwakeUntil)
	}
	return instant.RoundUp(parsed), nil
}

// graceEnd returns until when a policy leaves the target alone because it is new. That is zero if it never does.
func (t Target) graceEnd(p *rules.Policy) time.Time {
	if p.GracePeriod == 0 || t.HasSaved() {
		return time.Time{}
	}
	return t.created().Add(p.GracePeriod)
}

// NextTime returns when something comes to an end for this target alone, or zero.
func (t Target) NextTime(now time.Time) time.Time {
	next := instant.Earliest(t.WakeEnd(now), t.nextWakeChange(now))
	next = instant.EarliestAfter(now, next, t.kedaDeadline(), t.nextOverrideEnd(now))
	for _, p := range t.Policies {
		next = instant.EarliestAfter(now, next, t.graceEnd(p))
	}
	return next
}

// WakeEnd returns when awake-until runs out, or zero if that is not still to come.
func (t Target) WakeEnd(now time.Time) time.Time {
	until, _ := t.ParseAwakeUntil() // Obstacle reports one that cannot be read
	return instant.EarliestAfter(now, until)
}
