package override

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file joins Overrides to the namespaces that they are for, and to the cluster policies that limit them.

// DefaultLimit is the maxOverride of a cluster policy that has none.
const DefaultLimit = 7 * duration.Day

// A Function is one whose work Overrides can set aside.
type Function struct {
	// limitedBy is its kind of cluster policy.
	limitedBy kube.Resource
	effects   []v1alpha1.Effect
	// frozenWork is what a freeze stops it from doing.
	frozenWork string
}

// The functions.
var (
	Scale = &Function{
		limitedBy:  policy.ClusterScaleSchedules,
		effects:    []v1alpha1.Effect{v1alpha1.EffectFreeze, v1alpha1.EffectAwake, v1alpha1.EffectAsleep},
		frozenWork: "shrinking",
	}
	Cleanup = &Function{
		limitedBy:  policy.ClusterCleanupPolicies,
		effects:    []v1alpha1.Effect{v1alpha1.EffectFreeze, v1alpha1.EffectKeep},
		frozenWork: "deleting",
	}
	Backup = &Function{
		limitedBy:  policy.ClusterBackupSchedules,
		effects:    []v1alpha1.Effect{v1alpha1.EffectFreeze},
		frozenWork: "pruning",
	}

	functions = []*Function{Scale, Cleanup, Backup}
)

func (f *Function) obeys(o *parsed) bool {
	return slices.Contains(f.effects, o.Spec.Effect)
}

// All is what was read for one namespace, or for all. The zero value has no Overrides.
type All struct {
	// Err says why some may be missing, or lack their limits.
	Err error

	// byNamespace has the ClusterOverrides under "".
	byNamespace map[string][]*parsed
	limits      []limit
	namespaces  policy.NamespaceLabels
	recheck     *reconcile.Recheck[All]
}

// parsed is an Override before any limit. Its End is its until.
type parsed struct {
	Override
	selector labels.Selector
	// invalid says why it holds nothing.
	invalid error
}

// A limit is a cluster policy's maxOverride.
type limit struct {
	policy kube.Ref
	reach  policy.Reach
	length time.Duration
}

func (l limit) String() string {
	return fmt.Sprintf("%s has maxOverride %s", l.policy, duration.Format(l.length))
}

// Validate returns what a function would find wrong with a spec.
func Validate(stored *Stored) error {
	return parse(policy.Stored[Stored]{Object: stored}, time.Time{}).invalid
}

// Of is for Overrides from files, which no cluster policy limits.
func Of(stored []policy.Stored[Stored], now time.Time) All {
	a := All{byNamespace: map[string][]*parsed{}}
	for _, one := range stored {
		a.byNamespace[one.Object.Namespace] = append(a.byNamespace[one.Object.Namespace], parse(one, now))
	}
	return a
}

func parse(stored policy.Stored[Stored], now time.Time) *parsed {
	o := &parsed{Override: Override{Stored: stored.Object, Written: lastEdit(stored.Object, now), End: Never}}
	var selectorErr, untilErr error
	o.selector, selectorErr = policy.Selector("namespaceSelector", o.Spec.NamespaceSelector)
	if o.Spec.Until != "" {
		until, err := time.Parse(time.RFC3339, o.Spec.Until)
		if o.End = instant.RoundUp(until); until.After(Never) {
			o.End = Never.Add(-time.Second)
		}
		if err != nil {
			untilErr = errors.New("until is not a time like 2027-01-05T02:00:00Z")
		}
	}
	// One that has waited for a wake stays ended, whatever rules come later.
	if o.Spec.Until == "" && HasEnded(o.Stored) && o.Status.Until != nil {
		o.End = o.Status.Until.UTC()
	}
	o.invalid = errors.Join(stored.SpecErr, selectorErr, untilErr)
	return o
}

// lastEdit goes by the status once that has it, since whoever writes an object can forge its managed fields.
func lastEdit(o *Stored, now time.Time) time.Time {
	switch created := o.CreationTimestamp.UTC(); {
	case o.Generation <= 1:
		return created
	case o.Status.ObservedGeneration == o.Generation && o.Status.SpecTime != nil:
		return o.Status.SpecTime.UTC()
	default:
		return instant.Latest(created, instant.Earliest(kube.LastWrite(o, ""), now.Truncate(time.Second)))
	}
}

// Namespaces returns those that have an Override of their own which the function obeys.
func (a All) Namespaces(f *Function) (names []string) {
	for name, overrides := range a.byNamespace {
		if name != "" && slices.ContainsFunc(overrides, f.obeys) {
			names = append(names, name)
		}
	}
	return names
}

// In returns those that apply to a function in a namespace. It leaves out one that has never held anything.
func (a All) In(namespace string, f *Function) (set Set) {
	for _, o := range slices.Concat(a.byNamespace[namespace], a.byNamespace[""]) {
		if !f.obeys(o) || o.invalid != nil || !a.isFor(o, namespace) {
			continue
		}
		limited, by := a.limited(o, f)
		if isForbidden := by != nil && by.length == 0; !isForbidden && limited.End.After(o.CreationTimestamp.Time) {
			set = append(set, limited)
		}
	}
	return set
}

// Running returns those that hold something at that time, in order. Each has the end of its longest part.
func (a All) Running(now time.Time) (running []Override) {
	for _, namespace := range slices.Sorted(maps.Keys(a.byNamespace)) {
		for _, o := range a.byNamespace[namespace] {
			longest := Override{}
			for _, f := range functions {
				if limited, _ := a.limited(o, f); f.obeys(o) && limited.End.After(longest.End) {
					longest = limited
				}
			}
			if o.invalid == nil && !HasEnded(o.Stored) && longest.Stored != nil && longest.KnownEnd().After(now) {
				running = append(running, longest)
			}
		}
	}
	return running
}

func (a All) isFor(o *parsed, namespace string) bool {
	set, isKnown := a.namespaces[namespace]
	return o.Namespace != "" || o.selector.Empty() || isKnown && o.selector.Matches(set)
}

// LimitOf returns the maxOverride of a cluster policy.
func LimitOf(spec v1alpha1.OverrideLimit) time.Duration {
	length, err := duration.Field("maxOverride", spec.MaxOverride, DefaultLimit)
	if err != nil {
		return DefaultLimit // the schema lets through only one that is too long to count
	}
	return length
}

// limited returns the Override as it applies to a function, and the limit that ends it early, or nil.
func (a All) limited(o *parsed, f *Function) (_ Override, by *limit) {
	limited := o.Override
	if o.Namespace == "" {
		return limited, nil
	}
	for _, l := range a.limits {
		end := instant.RoundUp(o.Written.Add(l.length))
		if l.policy.Resource == f.limitedBy && end.Before(limited.End) && l.reach.Includes(o.Namespace, a.namespaces) {
			limited.End, by = end, &l
		}
	}
	// A user who may not see the cluster policies can still see what came of them.
	if recorded := instant.OrZero(o.Status.Until); a.Err != nil && o.Status.ObservedGeneration == o.Generation {
		limited.End = instant.Earliest(limited.End, recorded)
	}
	return limited, by
}
