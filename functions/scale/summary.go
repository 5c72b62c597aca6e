package scale

import (
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// sweepDelay is how soon a sweep brings a cluster policy's status up to date with one namespace. Others can share it meanwhile.
const sweepDelay = 5 * time.Second

// findings are what a pass found and did for one policy in one namespace.
type findings struct {
	matches []Match
	targets []*targetWork
	// others are the results that belong to no target.
	others []result
}

func (f *findings) add(r result) {
	f.others = append(f.others, r)
}

// A summary is a policy's findings in one namespace, or in several. It implements reconcile.Summary.
type summary struct {
	policy *Policy
	now    time.Time
	// results are all that came of it. unreported are those with a change that no status has had yet.
	results, unreported []result
	// forTeams are what a cluster-wide policy tells the namespaces that it has changed.
	forTeams []reconcile.Outcome
	matches  [][]Match
	// left counts the targets that are left to another turn or pass.
	targets, left int
	// resized has the kinds of the workloads that the policy has resized, and not yet restored.
	resized map[kindKey]kube.Resource
	// failedIn are the namespaces in which a result is a failure.
	failedIn []string
	warnings []string
	savings  savings.Change
	// next is when something comes to an end for a target.
	next time.Time
}

func newSummary(p *Policy) *summary {
	return &summary{policy: p, now: p.now, resized: map[kindKey]kube.Resource{}}
}

func (n *namespaceWork) summarize(p *Policy) *summary {
	found := n.findingsOf(p)
	s := newSummary(p)
	s.matches = [][]Match{found.matches}
	s.results = slices.Clone(found.others)
	for _, work := range found.targets {
		s.addTarget(work.target)
		s.results = append(s.results, work.resultsFor(p)...)
		if work.unfinished != nil {
			s.left++
		}
	}
	for _, r := range s.results {
		if r.change != "" && (p.Spec.DryRun || !n.reported.Has(r.change)) {
			s.unreported = append(s.unreported, r)
		}
		if r.change != "" && !p.Spec.DryRun {
			n.reported.Insert(r.change)
		}
		if r.change != "" && r.rule != nil && r.rule.turn.gaveUpOn != nil {
			s.warnings = append(s.warnings, gaveUpWarning(*r.rule.turn.gaveUpOn, r.rule.turn.direction, p.stageTimeout))
		}
		if r.failure != nil {
			s.failedIn = []string{n.name}
		}
	}
	if policy.IsClusterWide(p) && !p.Spec.DryRun {
		s.forTeams = outcomesForTeam(n.name, s.unreported)
	}
	return s
}

func (s *summary) addTarget(t Target) {
	p := s.policy
	if t.Workload != nil && p.hasResized(t.Workload) {
		shown := t.UserFacingObject()
		s.resized[kindKey{GroupKind: shown.Ref.GroupKind(), sleep: shown.sleep}] = shown.Ref.Resource
	}
	if !slices.Contains(t.Policies, p) {
		return
	}
	s.targets++
	s.warnings = append(s.warnings, Warnings(p, t)...)
	s.next = instant.Earliest(s.next, t.NextTime(s.now))
	s.addSavings(t.savingsUnder(p))
}

func (s *summary) addSavings(more savings.Change) {
	s.savings.Freed = savings.Plus(s.savings.Freed, more.Freed)
	s.savings.At = instant.Latest(s.savings.At, more.At)
}

func (s *summary) Policy() policy.Policy {
	return s.policy.Scale
}

func (s *summary) Add(other reconcile.Summary) {
	more := other.(*summary)
	s.results = append(s.results, more.results...)
	s.unreported = append(s.unreported, more.unreported...)
	s.forTeams = append(s.forTeams, more.forTeams...)
	s.matches = append(s.matches, more.matches...)
	s.targets += more.targets
	s.left += more.left
	maps.Copy(s.resized, more.resized)
	s.failedIn = append(s.failedIn, more.failedIn...)
	s.warnings = append(s.warnings, more.warnings...)
	s.addSavings(more.savings)
	s.next = instant.Earliest(s.next, more.next)
}

func (s *summary) Status() reconcile.Status {
	p := s.policy
	status := reconcile.Status{
		Policy: p.Scale, Time: s.now, Actions: s.actions(), ForTeams: s.forTeams, DryRun: p.Spec.DryRun, Describe: s.describe,
	}
	if !p.Spec.DryRun {
		s.unreported, s.forTeams = nil, nil
	}
	return status
}

// isNewsTo reports whether a cluster policy has failed in this one namespace, or has finished a slot there, and its status lacks that.
func (s *summary) isNewsTo(namespace string) bool {
	p := s.policy
	if len(s.failedIn) > 0 && !reconcile.MustWait(p, namespace, time.Time{}, s.now) {
		return true
	}
	return slices.ContainsFunc(p.Rules, func(r *Rule) bool {
		outcome, attempted := s.outcomeOf(r, nil)
		stored := p.Status.Rule(r.Name)
		isStored := r.latestSlot.Equal(instant.OrZero(stored.LastSlot)) && stored.Outcome != v1alpha1.RulePending
		return attempted && outcome == v1alpha1.RuleApplied && !isStored
	})
}
