package scale

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A plan is a policy made ready for deciding.
type plan struct {
	*v1alpha1.ScaleSchedule
	rules   []*rule
	invalid error

	now      time.Time // the clock reading from which the next slot is sought
	hash     string
	since    time.Time // slots before this do not count
	targets  []*target
	notFound []string
}

type rule struct {
	v1alpha1.ScaleRule
	index int
	slots *policy.Timing
}

func newPlan(s *v1alpha1.ScaleSchedule, now time.Time) *plan {
	p := &plan{ScaleSchedule: s, now: now, hash: hash(s.Spec.Rules, s.Spec.Targets, s.Spec.TimeZone, s.Spec.ExcludeDates)}
	p.since = p.lastChange()
	var timings []*policy.Timing
	timings, p.invalid = policy.ScaleTimings(s)
	for i, t := range timings {
		p.rules = append(p.rules, &rule{s.Spec.Rules[i], i, t})
	}
	return p
}

// lastChange returns when the fields that decide the slots were last edited.
func (p *plan) lastChange() time.Time {
	switch p.Status.SpecHash {
	case "":
		return p.CreationTimestamp.UTC()
	case p.hash:
		return policy.From(p.Status.SpecTime)
	}
	// If the edit's event was lost, taking it as made now would drop the slots since.
	if edited := kube.LastWrite(p, ""); edited.After(kube.LastWrite(p, "status")) {
		since := chore.Latest(edited.UTC(), policy.From(p.Status.SpecTime))
		if p.Status.LastAction != nil {
			since = chore.Latest(since, p.Status.LastAction.Time.UTC())
		}
		return chore.Earliest(since, p.now.Truncate(time.Second))
	}
	return p.now.Truncate(time.Second)
}

func hash(values ...any) string {
	data, _ := json.Marshal(values) // API types always marshal
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}
