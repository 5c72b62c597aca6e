// Package spread splits one Job across member clusters, and reports it as one.
//
// The plan is recorded in the parent's status, with a precondition, and members
// are only ever brought in line with what is recorded. So copies cannot disagree
// on who runs what, and whichever comes next goes on where one died.
//
// The package's exports serve the upkeep binary, and are no API for other programs.
package spread

import (
	"context"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// +kubebuilder:rbac:groups=upkeep.dev,resources=memberclusters,verbs=get;list
// +kubebuilder:rbac:groups=upkeep.dev,resources=memberclusters/status,verbs=update
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=get;list;patch
// +kubebuilder:rbac:groups=batch,resources=jobs/status,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Function is the spread chore.
type Function struct{ *reconcile.Loop }

// New returns the function.
func New(env reconcile.Env) *Function {
	return &Function{reconcile.NewLoop(env, observeScope)}
}

// Watches names the objects whose changes can make something due.
func (f *Function) Watches() []reconcile.Watch {
	return []reconcile.Watch{{Resource: policy.MemberClusters}, {Resource: kube.Jobs}}
}

// work has a task for each parent, and one for each member that is to be checked.
func (h *hub) work(ctx context.Context) reconcile.Work {
	tasks := map[string][]reconcile.Task{}
	for _, parent := range h.parents {
		work := &parentWork{hub: h, parent: parent}
		tasks[parent.Namespace] = append(tasks[parent.Namespace], work.task(ctx))
	}
	for _, m := range h.members {
		if h.Scope.IsSweep() || h.Scope.Picks(policy.MemberClusters) && h.Scope.Name == m.Name {
			tasks[""] = append(tasks[""], h.checkTask(m))
		}
	}
	work := reconcile.Work{ClusterWide: h}
	for namespace, ofNamespace := range tasks {
		work.Namespaces = append(work.Namespaces, namespaceWork{name: namespace, tasks: ofNamespace})
	}
	return work
}

// namespaceWork is one namespace's part of a pass. What there is to decide is in the members,
// so each task observes, decides and applies for its own parent, and writes that Job's status.
type namespaceWork struct {
	name  string
	tasks []reconcile.Task
}

func (n namespaceWork) Name() string            { return n.name }
func (n namespaceWork) Observe(context.Context) {}
func (n namespaceWork) Decide(context.Context) ([]reconcile.Task, time.Time) {
	return n.tasks, time.Time{}
}
func (n namespaceWork) Policies() []policy.Policy                   { return nil }
func (n namespaceWork) Statuses(context.Context) []reconcile.Status { return nil }
