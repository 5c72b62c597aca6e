package scale

import (
	"maps"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// sweepDelay is how soon a sweep brings a cluster policy's status up to date with one namespace. Others can share it meanwhile.
const sweepDelay = 5 * time.Second

// findings are what a pass found and did for one policy in one namespace.
type findings struct {
	matches []rules.Match
	targets []*targetWork
	// others are the results that belong to no target.
	others []target.Result
}

func (f *findings) add(r target.Result) {
	f.others = append(f.others, r)
}

// A summary is a policy's findings in one namespace, or in several. It implements reconcile.Summary.
type summary struct {
	policy *rules.Policy
	now    time.Time
	// results are all that came of it. unreported are those with a change that no status has had yet.
	results, unreported []target.Result
	// forTeams are what a cluster-wide policy tells the namespaces that it has changed.
	forTeams []reconcile.Outcome
	matches  [][]rules.Match
	// left counts the targets that are left to another turn or pass.
	targets, left int
	// resized has the kinds of the workloads that the policy has resized, and not yet restored.
	resized map[kinds.Key]kube.Resource
	// failedIn are the namespaces in which a result is a failure.
	failedIn []string
	warnings []string
	savings  savings.Change
	// next is when something comes to an end for a target.
	next time.Time
}

func newSummary(p *rules.Policy) *summary {
	return &summary{policy: p, now: p.Now, resized: map[kinds.Key]kube.Resource{}}
}

func (n *namespaceWork) summarize(p *rules.Policy) *summary {
	found := n.findingsOf(p)
	s := newSummary(p)
	s.matches = [][]rules.Match{found.matches}
	s.results = slices.Clone(found.others)
	for _, work := range found.targets {
		s.addTarget(work.target)
		s.results = append(s.results, work.resultsFor(p)...)
		if work.unfinished != nil {
			s.left++
		}
	}
	for _, r := range s.results {
		if r.Change != "" && (p.Spec.DryRun || !n.reported.Has(r.Change)) {
			s.unreported = append(s.unreported, r)
		}
		if r.Change != "" && !p.Spec.DryRun {
			n.reported.Insert(r.Change)
		}
		if r.Change != "" && r.Rule != nil && r.Rule.Position.GaveUpOn != nil {
			s.warnings = append(s.warnings, target.GaveUpWarning(*r.Rule.Position.GaveUpOn, r.Rule.Position.Direction, p.StageTimeout))
		}
		if r.Failure != nil {
			s.failedIn = []string{n.Name}
		}
	}
	if policy.IsClusterWide(p) && !p.Spec.DryRun {
		s.forTeams = outcomesForTeam(p, n.Name, s.unreported)
		if failed := failureForTeam(p, n.Name, s.results); len(failed) > 0 && !n.reported.Has(failed[0].Message) {
			n.reported.Insert(failed[0].Message)
			s.forTeams = append(s.forTeams, failed...)
		}
	}
	return s
}

func (s *summary) addTarget(t target.Target) {
	p := s.policy
	if t.Workload != nil && p.HasResized(t.Workload) {
		shown := t.UserFacingObject()
		s.resized[kinds.Key{GroupKind: shown.Ref.GroupKind(), Sleep: shown.Sleep}] = shown.Ref.Resource
	}
	if !slices.Contains(t.Policies, p) {
		return
	}
	s.targets++
	s.warnings = append(s.warnings, target.Warnings(p, t)...)
	s.next = instant.Earliest(s.next, t.NextTime(s.now))
	s.savings = s.savings.With(t.SavingsUnder(p))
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
	s.savings = s.savings.With(more.savings)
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
	return slices.ContainsFunc(p.Rules, func(r *rules.Rule) bool {
		outcome, attempted := s.outcomeOf(r, nil)
		stored := p.Status.Rule(r.Name)
		isStored := r.LatestSlot.Equal(instant.OrZero(stored.LastSlot)) && stored.Outcome != v1alpha1.RulePending
		return attempted && outcome == v1alpha1.RuleApplied && !isStored
	})
}
