// Package scale resizes workloads and autoscalers on a schedule.
//
// A target's labels hold all that must survive a crash: the last slot that was
// applied to it, and its original size. A pass compares that slot with the
// latest one of its rules, so it does not matter which event started the pass,
// or how late.
//
// decide.go says what to do for a target, precedence.go which rule wins, and package sizing what size that gives.
// stages.go says when it is the target's turn.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package scale

import (
	"context"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules;clusterscaleschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=scaleschedules/status;clusterscaleschedules/status,verbs=update
// +kubebuilder:rbac:groups=sources.knative.dev,resources=pingsources,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
// +kubebuilder:rbac:groups=upkeep.dev,resources=calendars,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// PolicyKinds are the kinds that configure scale.
var PolicyKinds = []kube.Resource{policy.ScaleSchedules, policy.ClusterScaleSchedules}

// Function is the scale chore.
type Function struct{ *reconcile.Loop }

// New returns the function.
func New(env reconcile.Env) *Function {
	return &Function{reconcile.NewLoop(env, observeScope)}
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []reconcile.Watch {
	return []reconcile.Watch{
		{Resource: policy.ScaleSchedules},
		{Resource: policy.ClusterScaleSchedules},
		{Resource: policy.Calendars},
		{Resource: policy.BackupSchedules},
		{Resource: kube.Namespaces},
		{Resource: kube.Jobs},
		reconcile.UsersPingSources,
		{Resource: kube.Deployments, Selector: v1alpha1.LabelSavedReplicas},
		{Resource: kube.StatefulSets, Selector: v1alpha1.LabelSavedReplicas},
		// An autoscaler changes all the time, so it is watched only while a deploy could undo a hold.
		{Resource: kube.Autoscalers, Selector: v1alpha1.LabelHold + "," + v1alpha1.LabelHold + "!=" + HoldAwake},
	}
}

// newWork gives the loop a namespaceWork for each namespace that was observed.
func newWork(p *reconcile.Pass, seen *Observation) reconcile.Work {
	wide := &clusterWideWork{pass: p, observation: seen, policies: withoutPeers(seen.ClusterWide), isOneNamespace: seen.within != ""}
	work := reconcile.Work{ClusterWide: wide}
	for _, n := range seen.Namespaces {
		part := &namespaceWork{pass: p, Namespace: n, stored: asStored(withoutPeers(n.Own))}
		wide.namespaces = append(wide.namespaces, part)
		work.Namespaces = append(work.Namespaces, part)
	}
	return work
}

// namespaceWork is one namespace's part of a pass.
type namespaceWork struct {
	*Namespace
	pass *reconcile.Pass
	// stored are the policies whose status it keeps.
	stored []policy.Policy

	checkPolicies func(afterConflict bool) error

	decided  bool
	tasks    []reconcile.Task
	next     time.Time
	targets  []*targetWork
	findings map[*Policy]*findings
}

// Decide finds the targets, and returns a task for each that needs a request.
func (n *namespaceWork) Decide(ctx context.Context) ([]reconcile.Task, time.Time) {
	if n.decided {
		return n.tasks, n.next // observeScope has asked before
	}
	n.checkPolicies = n.newPolicyCheck(ctx)
	found := n.FindTargets()
	n.findings = map[*Policy]*findings{}
	for p, matches := range found.Matches {
		n.findings[p] = &findings{namespace: n.name, matches: matches}
		n.next = instant.Earliest(n.next, p.NextTime())
	}
	for _, p := range n.outsiders {
		n.findings[p] = &findings{namespace: n.name}
	}
	for _, r := range found.unread {
		n.findings[r.policy].others = append(n.findings[r.policy].others, r)
	}
	for _, target := range found.Targets {
		n.addTarget(ctx, target)
	}
	for _, unwanted := range found.unwantedHPAs {
		if n.findings[unwanted.owner] == nil { // the namespace is too new to have been listed
			n.findings[unwanted.owner] = &findings{namespace: n.name}
		}
		n.addUnwantedHPA(unwanted)
	}
	n.decided = true
	return n.tasks, n.next
}

func (n *namespaceWork) addTarget(ctx context.Context, target Target) {
	work := &targetWork{pass: n.pass, now: n.observation.Now, target: target, checkPolicies: n.checkPolicies}
	n.targets = append(n.targets, work)
	for _, p := range target.Concerned() {
		n.findings[p].targets = append(n.findings[p].targets, work)
	}
	if reconcile.OutOfTime(ctx) {
		work.unfinished = reconcile.ErrPostponed
		n.pass.Again()
		return
	}
	work.decide()
	n.next = instant.Earliest(n.next, target.NextTime(work.now))
	if work.decision.needsRequests() {
		n.tasks = append(n.tasks, work.task())
	}
}

func (n *namespaceWork) Policies() []policy.Policy {
	return n.stored
}

func (n *namespaceWork) Statuses(ctx context.Context) []reconcile.Status {
	var statuses []reconcile.Status
	for _, p := range withoutPeers(n.Own) {
		statuses = append(statuses, newSummary(p, n.observation, n.findings[p]).status(ctx))
		delete(n.findings, p)
	}
	if slices.ContainsFunc(n.targets, (*targetWork).isBusy) {
		n.pass.LookAt(reconcile.Scope{Namespace: n.name}, n.next) // its policies get no status from this pass, which would have said so
	}
	n.Own, n.tasks, n.targets = nil, nil, nil // all that is still needed is the findings of the cluster-wide policies
	return statuses
}

// clusterWideWork sums up each cluster-wide policy over the namespaces.
type clusterWideWork struct {
	pass        *reconcile.Pass
	observation *Observation
	policies    []*Policy
	namespaces  []*namespaceWork
	// isOneNamespace says that the pass has not looked at the others.
	isOneNamespace bool
}

func (c *clusterWideWork) Policies() []policy.Policy {
	return asStored(c.policies)
}

func (c *clusterWideWork) Statuses(ctx context.Context) []reconcile.Status {
	var statuses []reconcile.Status
	for _, p := range c.policies {
		var parts []*findings
		for _, n := range c.namespaces {
			if n.decided {
				parts = append(parts, n.findings[p])
			} else if slices.Contains(n.ClusterWide, p) {
				parts = append(parts, &findings{unreached: true})
			}
		}
		summary := newSummary(p, c.observation, parts...)
		if summary.isIncomplete {
			c.pass.WakeAt(p.NextTime()) // it gets no status from this pass, which would have said so
		}
		if c.isOneNamespace {
			statuses = append(statuses, summary.partialStatus(c.pass))
		} else {
			statuses = append(statuses, summary.status(ctx))
		}
	}
	return statuses
}

func withoutPeers(policies []*Policy) []*Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *Policy) bool { return p.isPeer })
}

func asStored(policies []*Policy) []policy.Policy {
	stored := make([]policy.Policy, len(policies))
	for i, p := range policies {
		stored[i] = p.Scale
	}
	return stored
}
