package override

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// This file says in words what an Override will really do.

// A part is what an Override does until one time. Only a freeze can have several, since each function has its own limits.
type part struct {
	functions []*Function
	end       time.Time
	// limitedBy is nil if it lasts as long as it asks.
	limitedBy *limit
}

func (s *Summary) parts() (parts []part) {
	o := s.override
	for _, f := range functions {
		if !f.obeys(o) {
			continue
		}
		limited, by := s.all.limited(o, f)
		if wake := instant.Latest(s.lastWake, o.Written); o.Spec.Until == "" && wake.Before(limited.End) {
			limited.End, by = wake, nil
		}
		if i := slices.IndexFunc(parts, func(p part) bool { return p.end.Equal(limited.End) }); i >= 0 {
			parts[i].functions = append(parts[i].functions, f)
		} else {
			parts = append(parts, part{functions: []*Function{f}, end: limited.End, limitedBy: by})
		}
	}
	return parts
}

func (p part) isForbidden() bool {
	return p.limitedBy != nil && p.limitedBy.length == 0
}

func (s *Summary) health() reconcile.Health {
	parts := s.parts()
	var sentences []string
	for _, p := range parts {
		sentences = append(sentences, s.describePart(p))
	}
	message := strings.Join(sentences, "; ")
	if outranked := s.notHeld(v1alpha1.TargetOutranked); outranked != "" {
		message += ", but for " + outranked
	}

	pending, failed := s.notHeld(v1alpha1.TargetPending), s.notHeld(v1alpha1.TargetFailed)
	switch {
	case !slices.ContainsFunc(parts, func(p part) bool { return !p.isForbidden() }):
		return reconcile.Health{Reason: ReasonNotAllowed, Message: "it holds nothing, since " + parts[0].limitedBy.String(), Lasting: true}
	case !slices.ContainsFunc(parts, func(p part) bool { return p.end.After(s.now) }):
		return reconcile.Health{OK: true, Reason: ReasonEnded, Message: s.describeEnd(parts)}
	case pending != "":
		return reconcile.Health{OK: true, Reason: ReasonInProgress, Message: message + "; still to come: " + pending}
	case failed != "":
		return reconcile.Health{Reason: ReasonNotHeld, Message: message + "; it has failed for " + failed, Lasting: true}
	}
	return reconcile.Health{OK: true, Reason: ReasonActive, Message: message}
}

func (s *Summary) describePart(p part) string {
	var work []string
	for _, f := range p.functions {
		work = append(work, f.frozenWork)
	}
	if p.isForbidden() {
		return fmt.Sprintf("it does not stop %s, since %s", strings.Join(work, " or "), p.limitedBy)
	}
	what := map[v1alpha1.Effect]string{
		v1alpha1.EffectAwake:  "it keeps " + wording.Count(len(s.targets), "workload") + " awake",
		v1alpha1.EffectAsleep: "it keeps " + wording.Count(len(s.targets), "workload") + " asleep",
		v1alpha1.EffectKeep:   "nothing expires by age",
		v1alpha1.EffectFreeze: "there is no " + strings.Join(work, " or "),
	}[s.override.Spec.Effect]
	switch {
	case p.end.Equal(Never):
		return what + " until it is deleted, since no rule wakes them"
	case p.limitedBy != nil:
		return fmt.Sprintf("%s until %s and no longer, since %s", what, instant.Format(p.end), p.limitedBy)
	}
	return what + " until " + instant.Format(p.end)
}

func (s *Summary) describeEnd(parts []part) string {
	o := s.override
	last := slices.MaxFunc(parts, func(a, b part) int { return a.end.Compare(b.end) })
	ended := "it ended at " + instant.Format(last.end)
	switch {
	case o.Spec.Until == "" && s.lastWake.IsZero():
		ended = "no policy has a rule that takes a workload to 0, so it holds nothing"
	case o.Spec.Until != "" && !o.End.After(o.CreationTimestamp.Time):
		ended = "until had passed when it was created, so it holds nothing"
	case last.limitedBy != nil:
		ended += ", since " + last.limitedBy.String()
	}
	return ended + "; Upkeep deletes it at " + instant.Format(s.deletionTime())
}
