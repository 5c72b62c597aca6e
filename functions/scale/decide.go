package scale

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// namespaceWork is what a pass does in one namespace. It implements reconcile.Work.
type namespaceWork struct {
	*target.Namespace
	seen *observation
	pass *reconcile.Pass

	// samePolicies is the one read of the policies that its targets share.
	samePolicies *reconcile.Recheck[bool]
	isUnfrozen   reconcile.Check
	tasks        []reconcile.Task
	targets      []*targetWork
	findings     map[*rules.Policy]*findings
	// reported are the changes that a summary has had.
	reported sets.Set[string]
}

func (n *namespaceWork) Observe(_ context.Context, p *reconcile.Pass) {
	n.pass = p
	n.seen.awaitKinds(n.Namespace)
}

// Decide finds the targets, and returns a task for each that needs a request.
func (n *namespaceWork) Decide() []reconcile.Task {
	n.samePolicies, n.findings, n.reported = reconcile.NewRecheck(n.hasSamePolicies), map[*rules.Policy]*findings{}, sets.New[string]()
	n.isUnfrozen = n.seen.overrides.StillAllows(n.Name, override.Scale)
	n.pass.LookAt(n.Overrides.FreezeEnd(n.Now))
	found := n.FindTargets()
	for _, objects := range n.Objects {
		objects.Forget(n.Name) // or a large slot would hold each workload twice, as read and as written
	}
	for p, matches := range found.Matches {
		n.findingsOf(p).matches = matches
		n.pass.LookAt(p.NextTime())
	}
	for _, r := range found.Unread {
		n.findingsOf(r.Policy).add(r)
	}
	for _, t := range found.Targets {
		n.addTarget(t)
	}
	for _, unwanted := range found.UnwantedHPAs {
		n.addUnwantedHPA(unwanted)
	}
	return n.tasks
}

func (n *namespaceWork) findingsOf(p *rules.Policy) *findings {
	if n.findings[p] == nil {
		n.findings[p] = &findings{}
	}
	return n.findings[p]
}

func (n *namespaceWork) addTarget(t target.Target) {
	work := &targetWork{pass: n.pass, now: n.Now, target: t, checkPolicies: n.checkPolicies, shrink: n.shrink}
	n.targets = append(n.targets, work)
	for _, p := range t.Concerned() {
		n.findingsOf(p).targets = append(n.findingsOf(p).targets, work)
	}
	work.decide()
	n.pass.LookAt(t.NextTime(work.now))
	if work.decision.NeedsRequests() {
		n.tasks = append(n.tasks, work.task())
	}
}

func (n *namespaceWork) Summaries() []reconcile.Summary {
	summaries := n.summarizeOverrides()
	for _, p := range n.seen.ClusterWide {
		if n.findings[p] == nil {
			continue
		}
		s := n.summarize(p)
		if !n.pass.InSweep && s.isNewsTo(n.Name) {
			n.pass.SweepAt(reconcile.NextMultiple(s.now, sweepDelay))
		}
		summaries = append(summaries, s)
	}
	for _, p := range n.Own {
		summaries = append(summaries, n.summarize(p))
	}
	return summaries
}

func (n *namespaceWork) Policies() []policy.Policy {
	return asStored(n.Own)
}

// clusterWork has a summary for each cluster policy, to which those of the namespaces are added.
type clusterWork struct {
	reconcile.NoWork
	policies  []*rules.Policy
	overrides override.All
	now       time.Time
	summaries []reconcile.Summary
	deletions []reconcile.Task
}

func (c *clusterWork) Observe(_ context.Context, pass *reconcile.Pass) {
	for _, p := range c.policies {
		pass.LookAt(p.NextTime()) // its status says so too, but gets written only if all namespaces are in
		c.summaries = append(c.summaries, newSummary(p))
	}
	c.summaries = append(c.summaries, c.overrides.Summaries(reconcile.Everywhere, override.Scale, c.now)...)
	c.deletions = c.overrides.Deletions(pass.Env, reconcile.Everywhere, override.Scale, c.now)
}

func (c *clusterWork) FollowUp() []reconcile.Task {
	return c.deletions
}

func (c *clusterWork) Summaries() []reconcile.Summary {
	return slices.Clone(c.summaries)
}

func (c *clusterWork) Policies() []policy.Policy {
	return asStored(c.policies)
}

func asStored(policies []*rules.Policy) []policy.Policy {
	stored := make([]policy.Policy, len(policies))
	for i, p := range policies {
		stored[i] = p.Scale
	}
	return stored
}
