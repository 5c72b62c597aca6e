// Package cleanup deletes finished Jobs after a TTL.
//
// Every Job gets a verdict with a reason, from one pure function. A Job is
// deleted only as it was read, so neither a new Job of the same name nor one
// that was just marked to keep can be hit.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package cleanup

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies;clustercleanuppolicies,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=cleanuppolicies/status;clustercleanuppolicies/status,verbs=update
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;backupschedules;calendars,verbs=list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// PolicyKinds are the kinds that configure cleanup.
var PolicyKinds = []kube.Resource{policy.CleanupPolicies, policy.ClusterCleanupPolicies}

// Function is the cleanup chore.
type Function struct{ *pass.Loop }

// New returns the function.
func New(env pass.Env) *Function {
	return &Function{pass.NewLoop(env, observeScope)}
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []pass.Watch {
	return []pass.Watch{
		{Resource: policy.CleanupPolicies},
		{Resource: policy.ClusterCleanupPolicies},
		{Resource: kube.Jobs},
	}
}

// newWork gives the loop a namespaceWork for each namespace that was observed.
func newWork(p *pass.Pass, seen *Observation) pass.Work {
	wide := &clusterWideWork{pass: p, seen: seen}
	work := pass.Work{ClusterWide: wide}
	for _, name := range seen.Namespaces() {
		part := &namespaceWork{pass: p, seen: seen, name: name}
		wide.namespaces = append(wide.namespaces, part)
		work.Namespaces = append(work.Namespaces, part)
	}
	return work
}

// namespaceWork is one namespace's part of a pass.
type namespaceWork struct {
	pass *pass.Pass
	seen *Observation
	name string

	now       time.Time
	matched   Matched
	verdicts  []Verdict
	deletions []deletion // one for each verdict
	tallies   tallies    // nil until the namespace is done
}

func (n *namespaceWork) Name() string {
	return n.name
}

// Observe has nothing to do, since Jobs are built in, and so are read for all namespaces at once.
func (n *namespaceWork) Observe(context.Context) {}

func (n *namespaceWork) Decide(context.Context) ([]pass.Task, time.Time) {
	n.now = n.pass.Now()
	n.matched = n.seen.Match(n.name, n.now)
	n.verdicts = Decide(n.matched.Candidates)
	n.deletions = make([]deletion, len(n.verdicts))

	var tasks []pass.Task
	var next time.Time
	for i, v := range slices.Backward(n.verdicts) { // if the pass is cut short, the oldest are gone
		next = instant.EarliestAfter(n.now, next, v.Due)
		if v.isToBeDeleted(n.now) {
			tasks = append(tasks, n.deletionTask(i))
		}
	}
	return tasks, next
}

func (n *namespaceWork) Policies() []policy.Policy {
	return asStored(n.seen.recorded(n.name))
}

func (n *namespaceWork) Statuses(context.Context) []pass.Status {
	n.tallies = n.count()
	var statuses []pass.Status
	for _, p := range n.seen.recorded(n.name) {
		t := n.tallies.of(p)
		if t.isConcerned || n.seen.extent != oneJob {
			statuses = append(statuses, newStatus(p, *t, n.seen.sawAllJobsOf(p), n.now))
		}
	}
	return statuses
}

// clusterWideWork sums up each cluster-wide policy over the namespaces.
type clusterWideWork struct {
	pass       *pass.Pass
	seen       *Observation
	namespaces []*namespaceWork
}

func (c *clusterWideWork) Policies() []policy.Policy {
	return asStored(c.seen.recorded(""))
}

func (c *clusterWideWork) Statuses(context.Context) []pass.Status {
	var statuses []pass.Status
	for _, p := range c.seen.recorded("") {
		var total tally
		sawAll := c.seen.sawAllJobsOf(p)
		now := c.pass.Now()
		for _, n := range c.namespaces {
			if n.tallies == nil {
				sawAll = false
				continue
			}
			total.add(n.tallies.of(p))
			now = instant.Earliest(now, n.now)
		}
		if total.isConcerned || c.seen.extent != oneJob {
			statuses = append(statuses, newStatus(p, total, sawAll, now))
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
