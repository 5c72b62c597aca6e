package simulate

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// OriginalSize is the label of a stand-in that no rule has resized.
const OriginalSize = "original size"

// A standIn is a workload of unknown size, in place of whatever one entry of spec.targets stands for.
type standIn struct {
	target.Target
	// anyName and anyNamespace say that it stands for what a selector matches, which only a cluster knows.
	anyName, anyNamespace bool
	// selectsAll says that its selector is empty.
	selectsAll bool
	measure    sizing.Measure
}

// ScaleOffline adds what the policies would do to a stand-in for each entry of their spec.targets.
func ScaleOffline(stored []storedScale, followed policy.Followed, overrides override.All, out *forecast.Forecast) error {
	var policies []*rules.Policy
	for _, one := range stored {
		policies = append(policies, rules.Parse(one.Object, followed, out.Now))
	}
	s := newScaleSimulator(policies, followed, out)
	standIns := standInsFor(policies)
	var targets []target.Target
	for _, one := range standIns {
		if one.isOneObject() {
			s.addOverlaps(one, standIns)
		}
		one.Overrides = overrides.In(one.Ref().Namespace, override.Scale)
		targets = append(targets, one.Target)
		s.measures[one.Ref()] = one.measure
	}
	return s.followAll(targets)
}

func standInsFor(policies []*rules.Policy) []*standIn {
	var all []*standIn
	byRef := map[kube.Ref]*standIn{}
	for _, p := range policies {
		if !p.IsActive() {
			continue
		}
		for _, selector := range p.Selectors {
			one := newStandIn(p, selector)
			if byRef[one.Ref()] == nil {
				byRef[one.Ref()] = one
				all = append(all, one)
			}
			byRef[one.Ref()].addPolicy(p)
		}
	}
	return all
}

func newStandIn(p *rules.Policy, selector rules.Selector) *standIn {
	one := &standIn{anyName: selector.Name == "", anyNamespace: policy.IsClusterWide(p)}
	resource := kube.Resource{Group: selector.GroupKind.Group, Kind: selector.Kind}
	ref := resource.Ref(p.Namespace, selector.Name)
	if one.anyName {
		ref.Name = "{" + selector.Labels.String() + "}"
		one.selectsAll = selector.Labels.Empty() && len(selector.Except) == 0
	}
	if one.anyNamespace {
		ref.Namespace = "{" + metav1.FormatLabelSelector(p.Spec.NamespaceSelector) + "}"
	}
	one.Workload = &kinds.Object{Ref: ref}
	one.Workload.Measure = sizing.Replicas
	one.Workload.Size = sizing.Exactly(1)
	// The stand-in has replicas whatever its kind, so that every rule changes it. Only its words are the kind's.
	one.measure = selector.Measure()
	return one
}

func (s *standIn) addPolicy(p *rules.Policy) {
	if !slices.Contains(s.Policies, p) {
		s.Policies = append(s.Policies, p)
	}
}

func (s *standIn) isOneObject() bool {
	return !s.anyName && !s.anyNamespace
}

func (s *standIn) mayInclude(object kube.Ref) bool {
	own := s.Ref()
	nameFits := s.anyName || own.Name == object.Name
	namespaceFits := s.anyNamespace || own.Namespace == object.Namespace
	return own.Resource == object.Resource && nameFits && namespaceFits
}

// addOverlaps gives a named target the policies that select everything in its namespace, and notes those that only may.
func (s *scaleSimulator) addOverlaps(named *standIn, all []*standIn) {
	for _, other := range all {
		if other.isOneObject() || !other.mayInclude(named.Ref()) {
			continue
		}
		for _, p := range other.Policies {
			if other.selectsAll && !other.anyNamespace {
				named.addPolicy(p)
			} else if !slices.Contains(named.Policies, p) {
				s.note(p, fmt.Sprintf("it may also match %s, whose chart leaves that out; only a cluster can tell", named.Ref()))
			}
		}
	}
}

// describeGoal returns a rule's own words for a size, and how tall to draw it.
func describeGoal(t target.Target, measure sizing.Measure, goal sizing.Goal) (label string, height int32) {
	keepsAnHPA := slices.ContainsFunc(t.Policies, func(p *rules.Policy) bool { return p.Spec.Autoscaler != nil })
	minimum, maximum := goal.MinReplicas, goal.MaxReplicas
	switch {
	case goal.Sleeps() && (measure == sizing.Replicas || measure == sizing.Bounds):
		return "0 replicas", 0
	case goal.Sleeps():
		return measure.Format(measure.For(sizing.Size{Max: sizing.NoLimit}, goal)), 0
	case goal.Restore, measure.OnlySleeps():
		return OriginalSize, forecast.Unknown
	case goal.Percent != nil:
		return fmt.Sprintf("%d%% of the original", *goal.Percent), forecast.Unknown
	case goal.AtLeast != nil:
		return fmt.Sprintf("at least %d", *goal.AtLeast), *goal.AtLeast
	case goal.Replicas != nil && (!sizing.HasReplicas(measure) || keepsAnHPA):
		return fmt.Sprintf("minimum %d", *goal.Replicas), *goal.Replicas
	case goal.Replicas != nil:
		return wording.Count(*goal.Replicas, "replica"), *goal.Replicas
	case minimum == nil:
		return fmt.Sprintf("at most %d", *maximum), *maximum
	case maximum == nil:
		return fmt.Sprintf("minimum %d", *minimum), max(*minimum, 1)
	}
	return fmt.Sprintf("%d to %d", *minimum, *maximum), max(*minimum, 1)
}
