package override

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// A function keeps the status of the Overrides that it obeys, and deletes them when they are over.
// All three do so for a freeze, since any may be missing from an install, and all come to the same status.

const (
	// KeptFor is how long one stays after its end, as a record.
	KeptFor = duration.Day
	// mostTargets is how many a status lists.
	mostTargets = 100
	// clusterPoll is how often a sweep renews the status of a ClusterOverride whose stages are under way.
	clusterPoll = 15 * time.Second
)

// The reasons of an Override's condition Ready.
const (
	ReasonActive     = "Active"
	ReasonInProgress = "InProgress"
	ReasonEnded      = "Ended"
	ReasonNotAllowed = "NotAllowed"
	ReasonNotHeld    = "NotHeld"
)

// HasEnded reports whether its status says so.
func HasEnded(o *Stored) bool {
	ready := meta.FindStatusCondition(o.Status.Conditions, v1alpha1.ConditionReady)
	return ready != nil && o.Status.ObservedGeneration == o.Generation && ready.Reason == ReasonEnded
}

// A Summary is what a pass has found for one Override. It implements reconcile.Summary.
type Summary struct {
	all      All
	override *parsed
	now      time.Time
	targets  []v1alpha1.OverrideTarget
	// lastWake is when the last of the targets wakes, for one that has no until.
	lastWake time.Time
}

// Summaries returns one for each of a namespace's own Overrides that the function obeys, or for "" each ClusterOverride.
func (a All) Summaries(namespace string, f *Function, now time.Time) (summaries []reconcile.Summary) {
	for _, s := range a.summaries(namespace, f, now) {
		if !s.isDueForDeletion() {
			summaries = append(summaries, s)
		}
	}
	return summaries
}

func (a All) summaries(namespace string, f *Function, now time.Time) (summaries []*Summary) {
	for _, o := range a.byNamespace[namespace] {
		if a.Err == nil && f.obeys(o) {
			summaries = append(summaries, &Summary{all: a, override: o, now: now})
		}
	}
	return summaries
}

// Deletions returns a task for each of those that ended a day ago.
func (a All) Deletions(env reconcile.Env, namespace string, f *Function, now time.Time) (tasks []reconcile.Task) {
	for _, s := range a.summaries(namespace, f, now) {
		if s.isDueForDeletion() {
			tasks = append(tasks, reconcile.Task{Apply: func(ctx context.Context) error {
				o := s.override
				err := env.Kube.Delete(ctx, policy.Ref(o.Stored), kube.VersionOf(o), metav1.DeletePropagationBackground)
				return kube.IgnoreNotFound(err)
			}})
		}
	}
	return tasks
}

func (s *Summary) isDueForDeletion() bool {
	recorded := *s
	if o := s.override; o.Spec.Until == "" { // only the targets can tell when that ends, and the status has what they told
		recorded.lastWake = cmp.Or(instant.OrZero(o.Status.Until), Never)
		if o.Status.ObservedGeneration != o.Generation {
			return false
		}
	}
	return s.override.invalid == nil && !recorded.deletionTime().After(s.now)
}

func (s *Summary) deletionTime() time.Time {
	last := s.override.Written
	for _, p := range s.parts() {
		last = instant.Latest(last, p.end)
	}
	return last.Add(KeptFor)
}

// Stored returns the Override that it is about.
func (s *Summary) Stored() *Stored {
	return s.override.Stored
}

// AddTarget notes a workload that the Override is for, and when it ends for that one.
func (s *Summary) AddTarget(t v1alpha1.OverrideTarget, end time.Time) {
	if s.lastWake = instant.Latest(s.lastWake, end); end.After(s.now) {
		s.targets = append(s.targets, t)
	}
}

// Policy implements reconcile.Summary.
func (s *Summary) Policy() policy.Policy {
	return s.override.Stored
}

// Add implements reconcile.Summary.
func (s *Summary) Add(other reconcile.Summary) {
	more := other.(*Summary)
	s.targets = append(s.targets, more.targets...)
	s.lastWake = instant.Latest(s.lastWake, more.lastWake)
}

// Status implements reconcile.Summary.
func (s *Summary) Status() reconcile.Status {
	return reconcile.Status{Policy: s.override.Stored, Time: s.now, Describe: s.describe}
}

func (s *Summary) describe(changed policy.Policy) reconcile.Finding {
	o, status := s.override, &changed.(*Stored).Status
	status.SpecTime, status.Until, status.Targets = instant.ToAPI(o.Written), nil, nil
	if o.invalid != nil {
		return reconcile.Finding{Ready: reconcile.Invalid(fmt.Errorf("it holds nothing: %w", o.invalid))}
	}

	order := []v1alpha1.TargetState{v1alpha1.TargetPending, v1alpha1.TargetFailed, v1alpha1.TargetOutranked, v1alpha1.TargetHeld}
	slices.SortFunc(s.targets, func(a, b v1alpha1.OverrideTarget) int {
		return cmp.Or(slices.Index(order, a.State)-slices.Index(order, b.State), strings.Compare(NameOf(a), NameOf(b)))
	})
	status.Targets = s.targets[:min(len(s.targets), mostTargets)]

	finding := reconcile.Finding{Ready: s.health(), Warnings: s.warnings(), Next: s.deletionTime()}
	var first time.Time
	for _, p := range s.parts() {
		first = instant.Earliest(first, p.end)
		finding.Next = instant.EarliestAfter(s.now, finding.Next, p.end)
	}
	if !first.Equal(Never) {
		status.Until = instant.ToAPI(first)
	}
	if o.Namespace == "" && finding.Ready.Reason == ReasonInProgress {
		finding.Next = reconcile.NextMultiple(s.now, clusterPoll)
	}
	return finding
}

// NameOf is like "Deployment dev-a/web".
func NameOf(t v1alpha1.OverrideTarget) string {
	return t.Kind + " " + path.Join(t.Namespace, t.Name)
}

func (s *Summary) warnings() (warnings []string) {
	o := s.override
	isSelected := func(name string) bool { return s.all.isFor(o, name) }
	if o.Namespace == "" && !o.selector.Empty() && !slices.ContainsFunc(slices.Collect(maps.Keys(s.all.namespaces)), isSelected) {
		warnings = append(warnings, "namespaceSelector matches no namespace, so it holds nothing")
	}
	// Its team cannot see a ClusterOverride, and would take this end for that of the freeze.
	if o.Namespace != "" && o.Spec.Effect == v1alpha1.EffectFreeze && !o.End.After(s.now) {
		if set := s.all.In(o.Namespace, Backup); set.IsFrozen(s.now) {
			warnings = append(warnings, set.ExplainStillFrozen())
		}
	}
	return warnings
}

// notHeld names the targets that are in that state, each with its cause.
func (s *Summary) notHeld(state v1alpha1.TargetState) string {
	var named []string
	for _, t := range s.targets {
		if t.State == state {
			named = append(named, fmt.Sprintf("%s (%s)", NameOf(t), t.Message))
		}
	}
	return wording.FirstFew(named, ", ")
}
