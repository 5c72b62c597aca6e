package importer

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	robfig "github.com/robfig/cron/v3"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/wording"
)

// This file compares what an old tool would do with what `plan` says of the policy that replaces it.

const proofLength = 35 * duration.Day

// A meaning is what an old tool would do.
type meaning struct {
	// times are when it acts in the period, in order. It returns an error if that cannot be worked out.
	times func(from, until time.Time) ([]time.Time, error)
	// takesTurns says that those times are of going to sleep and of waking, in turns. Otherwise each is a slot.
	takesTurns bool
}

// prove says that the policy agrees with the source's meaning, or warns of where they first differ.
func (c *conversion) prove(converted *manifest.Object) {
	from := c.Now.Truncate(time.Minute)
	theirs, oldErr := c.meaning.times(from, from.Add(proofLength))
	ours, zone, newErr := plannedTimes(converted, from, c.meaning.takesTurns)
	name := converted.GetKind() + " " + path.Join(converted.GetNamespace(), converted.GetName())
	if err := cmp.Or(oldErr, newErr); err != nil {
		c.warn("%s could not be compared with it: %v", name, err)
		return
	}
	i := 0
	for i < min(len(theirs), len(ours)) && theirs[i].Equal(ours[i]) {
		i++
	}
	if i == len(theirs) && i == len(ours) {
		c.Proofs = append(c.Proofs, fmt.Sprintf("%s agrees with the old tool on when to act: %s in the next five weeks",
			name, wording.Count(i, "time")))
		return
	}
	doing, actor, other, at := "acts", "the old tool", "Upkeep", theirs[i:]
	if len(at) == 0 || i < len(ours) && ours[i].Before(at[0]) {
		actor, other, at = other, actor, ours[i:]
	}
	if c.meaning.takesTurns {
		doing = []string{"scales down", "wakes"}[i%2]
	}
	c.warn("%s first differs from the old tool on %s: %s %s, and %s does not",
		name, at[0].In(zone).Format("Mon 2 Jan 2006 15:04:05 MST"), actor, doing, other)
}

// plannedTimes follows the policy as if it were live.
func plannedTimes(converted *manifest.Object, from time.Time, takesTurns bool) (times []time.Time, _ *time.Location, err error) {
	out := &forecast.Forecast{Now: from, From: from, Until: from.Add(proofLength)}
	if converted.GetKind() == policy.BackupSchedules.Kind {
		var s v1alpha1.BackupSchedule
		_ = converted.Into(&s) // it has been validated
		s.CreationTimestamp.Time, s.Spec.Switches = from, v1alpha1.Switches{}
		err = simulate.BackupOffline([]policy.Stored[v1alpha1.BackupSchedule]{{Object: &s}}, policy.Followed{}, out)
	} else {
		var s policy.Scale
		_ = converted.Into(&s)
		s.CreationTimestamp.Time, s.Spec.Switches, s.Spec.Targets = from, v1alpha1.Switches{}, s.Spec.Targets[:1]
		s.Spec.Targets[0] = v1alpha1.Target{APIVersion: "apps/v1", Kind: kube.Deployments.Kind, Name: "any"}
		err = simulate.ScaleOffline([]policy.Stored[policy.Scale]{{Object: &s}}, policy.Followed{}, override.All{}, out)
	}
	if err != nil {
		return nil, nil, errTooOften
	}
	if !takesTurns {
		for _, step := range out.Policies[0].Timeline() {
			times = append(times, step.Time)
		}
		return slices.CompactFunc(times, time.Time.Equal), out.Policies[0].Zone, nil
	}
	for _, point := range out.Tracks[0].Points {
		if isDown := point.Label != simulate.OriginalSize; isDown != (len(times)%2 == 1) {
			times = append(times, point.Time)
		}
	}
	return times, out.Policies[0].Zone, nil
}

var errTooOften = errors.New("it acts too often")

// The old tools all use this library, with five fields or with seconds first.
var (
	minuteFirst  = robfig.NewParser(robfig.Minute | robfig.Hour | robfig.Dom | robfig.Month | robfig.Dow | robfig.Descriptor)
	secondsFirst = robfig.NewParser(robfig.Second | robfig.Minute | robfig.Hour |
		robfig.Dom | robfig.Month | robfig.DowOptional | robfig.Descriptor)
)

// cronMeaning goes from one of the schedules to the next, and round again, as kube-green does with its two.
func cronMeaning(parser robfig.Parser, zoneName string, schedules ...string) meaning {
	return meaning{times: func(from, until time.Time) (times []time.Time, _ error) {
		zone, _ := schedule.Zone(zoneName) // the policy has been validated
		var turns []robfig.Schedule
		for _, text := range schedules {
			parsed, err := parser.Parse("TZ=" + zone.String() + " " + text)
			if err != nil {
				return nil, fmt.Errorf("%q is not a plain cron schedule", text)
			}
			turns = append(turns, parsed)
		}
		// A slot at the very start counts, but for @every, which counts from there.
		if _, isEvery := turns[0].(robfig.ConstantDelaySchedule); !isEvery {
			from = from.Add(-time.Second)
		}
		for at := turns[0].Next(from); !at.IsZero() && at.Before(until); at = turns[len(times)%len(turns)].Next(at) {
			if times = append(times, at); len(times) > forecast.MaxSteps {
				return nil, errTooOften
			}
		}
		return times, nil
	}}
}
