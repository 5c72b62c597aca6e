package cleanup

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// namespaceWork is what a pass does in one namespace. It implements reconcile.Work.
type namespaceWork struct {
	pass *reconcile.Pass
	seen *Observation
	name string
	now  time.Time
	// searches says that it looks for leftovers.
	searches  bool
	leftovers []*kinds.Object

	// rechecks come before each deletion, as does the protection of its kind, if that has one.
	// All namespaces of a sweep share clusterPolicies, which is among them.
	rechecks        []reconcile.Check
	clusterPolicies *reconcile.Recheck[bool]
	protections     map[*kinds.Kind]*protection

	read     verdict.Namespace
	decision verdict.Decision
	results  []result // one for each verdict
}

func (n *namespaceWork) Observe(ctx context.Context, p *reconcile.Pass) {
	n.pass = p
	n.rechecks = []reconcile.Check{
		n.seen.recheckReach(p.Kube, n.name).Get, n.seen.recheckPolicies(p.Kube, policy.CleanupPolicies, n.name).Get, n.clusterPolicies.Get,
		n.seen.overrides.StillAllows(n.name, override.Cleanup),
	}
	n.read = n.seen.Namespace(n.name, n.now)
	if n.searches {
		n.leftovers = findLeftovers(ctx, p.Env, n.name)
	}
}

// NeedsSweep implements reconcile.SweepWork. A cluster policy's maxDeletions counts the objects of all namespaces.
func (n *namespaceWork) NeedsSweep() bool {
	return slices.ContainsFunc(verdict.EntriesOf(n.seen.Policies[""]), func(e *verdict.Entry) bool { return e.Age != nil })
}

func (n *namespaceWork) Decide() []reconcile.Task {
	n.decision = n.read.Decide()
	n.results = make([]result, len(n.decision.Verdicts))
	n.protections = map[*kinds.Kind]*protection{}
	var tasks []reconcile.Task
	for i, v := range slices.Backward(n.decision.Verdicts) { // if the pass is cut short, the oldest are gone
		due := v.DueStep(n.now)
		switch p := v.By.Policy; {
		case due == verdict.Wait:
		case v.DryRunOf == p && n.seen.sawAllObjectsOf(p):
			tasks = append(tasks, n.dryRunTask(v))
		case !v.IsLeftToThisPass(n.now):
		case v.By.Age == nil || n.seen.sawAllObjectsOf(p):
			tasks = append(tasks, n.task(i, due))
		case reconcile.FaultOf(p).Reason != verdict.ReasonTooMany:
			n.pass.SweepAt(n.now) // only a sweep can tell whether the entry is within its maxDeletions
		}
	}
	return tasks
}

// FollowUp withdraws the announcements that no longer hold, and deletes the Overrides that are over.
func (n *namespaceWork) FollowUp() []reconcile.Task {
	objects := map[types.UID]*kinds.Object{}
	for _, o := range slices.Concat(n.seen.withdrawn(n.name, n.decision.Verdicts, n.now), n.leftovers) {
		objects[o.Version.UID] = o
	}
	for i, v := range n.decision.Verdicts {
		if !n.results[i].announced.IsZero() {
			delete(objects, v.Version.UID) // a new announcement has taken the place of a leftover
		}
	}
	tasks := withdrawals(n.pass.Env, slices.Collect(maps.Values(objects)))
	return append(tasks, n.seen.overrides.Deletions(n.pass.Env, n.name, override.Cleanup, n.now)...)
}

func (n *namespaceWork) Summaries() []reconcile.Summary {
	tallies := n.count()
	for _, p := range n.seen.Policies[n.name] {
		tallies.of(p, n.now)
	}
	summaries := n.seen.overrides.Summaries(n.name, override.Cleanup, n.now)
	for p, t := range tallies {
		n.pass.LookAt(t.next)
		if policy.IsClusterWide(p) && !n.pass.InSweep && len(t.faults) > 0 {
			n.pass.SweepAt(n.now) // only a sweep can put the fault in the status
		}
		t.tellTeam(n.name)
		summaries = append(summaries, t)
	}
	return summaries
}

func (n *namespaceWork) Policies() []policy.Policy {
	return asStored(n.seen.Policies[n.name])
}

// clusterWork has a tally for each cluster policy, to which those of the namespaces are added.
type clusterWork struct {
	reconcile.NoWork
	policies  []*verdict.Policy
	overrides override.All
	now       time.Time
	searches  bool

	followUps []reconcile.Task
	tallies   []reconcile.Summary
}

func (c *clusterWork) Observe(ctx context.Context, pass *reconcile.Pass) {
	for _, p := range c.policies {
		c.tallies = append(c.tallies, newTally(p, c.now))
	}
	c.tallies = append(c.tallies, c.overrides.Summaries(reconcile.Everywhere, override.Cleanup, c.now)...)
	c.followUps = c.overrides.Deletions(pass.Env, reconcile.Everywhere, override.Cleanup, c.now)
	if c.searches {
		c.followUps = append(c.followUps, withdrawals(pass.Env, findLeftovers(ctx, pass.Env, reconcile.Everywhere))...)
	}
}

func (c *clusterWork) FollowUp() []reconcile.Task {
	return c.followUps
}

func (c *clusterWork) Summaries() []reconcile.Summary {
	return c.tallies
}

func (c *clusterWork) Policies() []policy.Policy {
	return asStored(c.policies)
}

func asStored(policies []*verdict.Policy) []policy.Policy {
	stored := make([]policy.Policy, len(policies))
	for i, p := range policies {
		stored[i] = p.Cleanup
	}
	return stored
}
