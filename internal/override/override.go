// Package override reads Overrides, and says which of them hold in a namespace, and until when.
//
// A Set is an input to each function's deciding. read.go gets it from a cluster, and status.go keeps the Overrides' own status.
package override

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Stored holds either kind: the cluster kind's fields include the other's.
type Stored = v1alpha1.ClusterOverride

// Never is the end of an Override that has neither until nor a limit.
var Never = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// AskedUntil returns spec.until, which the API server has checked. It is zero for an Override without one.
func AskedUntil(o *Stored) time.Time {
	until, _ := time.Parse(time.RFC3339, o.Spec.Until)
	return until
}

// An Override is a stored one, as it applies to one function in one namespace.
type Override struct {
	*Stored
	// Written is when its spec was last edited. End is its until, or sooner because of a limit.
	Written, End time.Time
}

// String is like "Override wake-x7k2p".
func (o Override) String() string {
	return o.Kind + " " + o.Name
}

// Explain is like `Override freeze-x7k2p ("incident 4711") lasts until 2027-01-05T02:00:00Z`.
func (o Override) Explain() string {
	name := o.String()
	// A ClusterOverride's reason may be about other namespaces.
	if o.Spec.Reason != "" && !policy.IsClusterWide(o) {
		name += fmt.Sprintf(" (%q)", o.Spec.Reason)
	}
	if o.KnownEnd().Equal(Never) || o.Spec.Until == "" && o.Status.Until == nil {
		return name + " lasts until the next wake"
	}
	return name + " lasts until " + instant.Format(o.KnownEnd())
}

// KnownEnd is End or, for one that lasts until the next wake, the time of that wake, once Upkeep has recorded it.
func (o Override) KnownEnd() time.Time {
	if o.Spec.Until == "" && o.Status.ObservedGeneration == o.Generation {
		return instant.Earliest(o.End, instant.OrZero(o.Status.Until))
	}
	return o.End
}

// Author is the user whose command created it. It is empty for one that was applied from a file.
func (o Override) Author() string {
	author := o.Annotations[v1alpha1.AnnotationRequestedBy]
	if author != "" && o.Generation > 1 {
		author += "; edited since"
	}
	return author
}

// A Set has those that apply to one function in one namespace. One that has ended stays in it until it is deleted.
type Set []Override

// Last returns the one with that effect which ends last. If there is none, its End is zero.
func (s Set) Last(effect v1alpha1.Effect) (last Override) {
	for _, o := range s {
		if o.Spec.Effect == effect && o.End.After(last.End) {
			last = o
		}
	}
	return last
}

// Sizing returns the Awake or Asleep that applies at that time: the later written, or else Awake. It is nil if there is none.
func (s Set) Sizing(now time.Time, endOf func(Override) time.Time) *Override {
	var best *Override
	for i, o := range s {
		if o.Spec.Effect == v1alpha1.EffectFreeze || !endOf(o).After(now) {
			continue
		}
		if best == nil || cmp.Or(o.Written.Compare(best.Written), cmp.Compare(o.Spec.Effect, best.Spec.Effect)) > 0 {
			best = &s[i]
		}
	}
	return best
}

// LastInARow returns the Override with which the present Awake or Asleep ends: the one that applies,
// or a longer one with the same effect that takes over from it. It is nil if none applies.
func (s Set) LastInARow(now time.Time) *Override {
	last := s.Sizing(now, Override.KnownEnd)
	for last != nil {
		next := s.Sizing(last.KnownEnd(), Override.KnownEnd)
		if next == nil || next.Spec.Effect != last.Spec.Effect {
			break
		}
		last = next
	}
	return last
}

// FreezeEnd returns when the freeze ends, or zero if there is none at that time.
func (s Set) FreezeEnd(now time.Time) time.Time {
	return instant.EarliestAfter(now, s.Last(v1alpha1.EffectFreeze).End)
}

// IsFrozen reports whether nothing may shrink, be deleted or be pruned at that time.
func (s Set) IsFrozen(now time.Time) bool {
	return !s.FreezeEnd(now).IsZero()
}

// ExplainFreeze is for a Set that is frozen.
func (s Set) ExplainFreeze() string {
	return "the freeze of " + s.Last(v1alpha1.EffectFreeze).Explain()
}

const stillFrozen = "the namespace is still frozen: "

// ExplainStillFrozen is for whoever has ended one freeze, while another goes on.
func (s Set) ExplainStillFrozen() string {
	return stillFrozen + s.Last(v1alpha1.EffectFreeze).Explain()
}

// IsStillFrozen tells that warning from others.
func IsStillFrozen(warning string) bool {
	return strings.HasPrefix(warning, stillFrozen)
}
