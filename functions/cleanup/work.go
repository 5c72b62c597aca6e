package cleanup

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// newWork gives the loop a namespaceWork for each namespace that was observed.
func newWork(p *reconcile.Pass, seen *Observation) reconcile.Work {
	// One reading of the clock serves all namespaces, so that they agree on how many objects are due.
	wide := &clusterWideWork{seen: seen, now: p.Now()}
	work := reconcile.Work{ClusterWide: wide}
	clusterPolicies := seen.recheckPolicies(p.Kube, policy.ClusterCleanupPolicies, "")
	for _, name := range seen.Namespaces() {
		part := &namespaceWork{pass: p, seen: seen, name: name, now: wide.now}
		part.rechecks = []*reconcile.Recheck[bool]{
			seen.recheckReach(p.Kube, name), seen.recheckPolicies(p.Kube, policy.CleanupPolicies, name), clusterPolicies,
		}
		wide.namespaces = append(wide.namespaces, part)
		work.Namespaces = append(work.Namespaces, part)
	}
	return work
}

// namespaceWork is one namespace's part of a pass.
type namespaceWork struct {
	pass *reconcile.Pass
	seen *Observation
	name string
	now  time.Time

	// rechecks come before each deletion, as does the protection of its kind, if that has one.
	rechecks    []*reconcile.Recheck[bool]
	protections map[*kind]*protection

	decision Decision
	results  []result // one for each verdict
	tallies  tallies  // nil until the namespace is done
	// isBusy says that some objects were left to an earlier pass.
	isBusy bool
}

func (n *namespaceWork) Name() string {
	return n.name
}

func (n *namespaceWork) Observe(context.Context) {
	n.seen.Await(n.name)
}

func (n *namespaceWork) Decide(ctx context.Context) ([]reconcile.Task, time.Time) {
	n.decision = n.seen.Decide(n.name, n.now)
	n.results = make([]result, len(n.decision.Verdicts))

	n.protections = map[*kind]*protection{}

	var tasks []reconcile.Task
	var next time.Time
	for i, v := range slices.Backward(n.decision.Verdicts) { // if the pass is cut short, the oldest are gone
		_, at := v.nextStep()
		next = instant.EarliestAfter(n.now, next, at)
		due := v.dueStep(n.now)
		switch p := v.By.Policy; {
		case due == wait:
		case v.DryRunOf == p && n.seen.sawAllObjectsOf(p):
			n.pass.LogPlannedDeletion(ctx, v.Ref(), v.version.UID, policy.Ref(p), v.GoesAt(n.now), v.Why())
		case !v.isLeftToThisPass(n.now):
		case v.By.Age == nil || n.seen.sawAllObjectsOf(p):
			tasks = append(tasks, n.task(i, due))
		case reconcile.FaultOf(p).Reason != reasonTooMany:
			n.pass.Again() // only a sweep can tell whether the entry is within its maxDeletions
		}
	}
	return tasks, next
}

// TidyUp implements reconcile.Tidier.
func (n *namespaceWork) TidyUp() []reconcile.Task {
	return withdrawals(n.pass.Env, n.seen.withdrawn(n.name, n.decision.Verdicts, n.now))
}

func (n *namespaceWork) Policies() []policy.Policy {
	return asStored(n.seen.recorded(n.name))
}

func (n *namespaceWork) Statuses(context.Context) []reconcile.Status {
	n.tallies = n.count()
	_, n.isBusy = n.seen.busyIn.Load(n.name)
	var statuses []reconcile.Status
	for _, p := range n.seen.recorded(n.name) {
		t := n.tallies.of(p)
		t.busy = t.busy || n.isBusy
		if t.isConcerned || n.seen.extent != oneObject || p.UID == n.seen.dueFor {
			statuses = append(statuses, newStatus(p, *t, n.seen.sawAllObjectsOf(p) && !n.isBusy, n.now))
		}
	}
	return statuses
}

// clusterWideWork sums up each cluster-wide policy over the namespaces.
type clusterWideWork struct {
	seen       *Observation
	now        time.Time
	namespaces []*namespaceWork
}

func (c *clusterWideWork) Policies() []policy.Policy {
	return asStored(c.seen.recorded(""))
}

func (c *clusterWideWork) Statuses(context.Context) []reconcile.Status {
	var statuses []reconcile.Status
	for _, p := range c.seen.recorded("") {
		total := newTally()
		sawAll := c.seen.sawAllObjectsOf(p)
		for _, n := range c.namespaces {
			sawAll = sawAll && n.tallies != nil && !n.isBusy
			total.busy = total.busy || n.isBusy
			if t := n.tallies[p]; t != nil {
				total.add(t)
			}
		}
		if total.isConcerned || c.seen.extent != oneObject || p.UID == c.seen.dueFor {
			statuses = append(statuses, newStatus(p, *total, sawAll, c.now))
		}
	}
	return statuses
}

func asStored(policies []*Policy) []policy.Policy {
	stored := make([]policy.Policy, len(policies))
	for i, p := range policies {
		stored[i] = p.Cleanup
	}
	return stored
}
