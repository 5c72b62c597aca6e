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
type Function struct{}

// New returns the function.
func New() reconcile.Function {
	return Function{}
}

// IsPunctual implements reconcile.Function.
func (Function) IsPunctual() bool {
	return false
}

// Watches names the objects whose changes can make something due.
func (Function) Watches() []reconcile.Watch {
	return []reconcile.Watch{{Resource: policy.MemberClusters}, {Resource: kube.Jobs}}
}

// Route implements reconcile.Function.
func (Function) Route(ctx context.Context, env reconcile.Env, c reconcile.Change) (reconcile.Appointment, error) {
	if c.IsAbout(policy.MemberClusters) {
		return env.AtOnce(reconcile.Everywhere), nil // Jobs anywhere may be waiting for it, or have work there
	}
	if !c.IsAbout(kube.Jobs) {
		return reconcile.Appointment{}, nil
	}
	parents, err := kube.List(ctx, env.Kube, kube.Jobs, kube.Query{Namespace: c.Namespace, Name: c.Name}, readParent)
	if len(parents) == 0 {
		return reconcile.Appointment{}, err
	}
	return env.AtOnce(c.Namespace), nil
}

// Observe implements reconcile.Function.
func (Function) Observe(ctx context.Context, env reconcile.Env, namespace string) (reconcile.Snapshot, error) {
	seen, err := observe(ctx, env, namespace)
	return func(time.Time) map[string]reconcile.Work {
		parts := map[string]reconcile.Work{reconcile.Everywhere: &clusterWork{hub: hub{observation: seen}}}
		for _, parent := range seen.parents {
			parts[parent.Namespace] = &namespaceWork{hub: hub{observation: seen}, name: parent.Namespace}
		}
		return parts
	}, err
}

// hub is a pass, with what it has seen of the cluster that Upkeep runs in.
type hub struct {
	*reconcile.Pass
	*observation
	reconcile.NoWork
}

func (h *hub) Observe(_ context.Context, p *reconcile.Pass) {
	h.Pass = p
}

// namespaceWork is what a pass does in one namespace. What there is to decide is in the members,
// so each task observes, decides and applies for its own parent, and writes that Job's status.
type namespaceWork struct {
	hub
	name  string
	works []*parentWork
}

func (n *namespaceWork) Decide() (tasks []reconcile.Task) {
	for _, parent := range n.parents {
		if parent.Namespace == n.name {
			work := &parentWork{hub: &n.hub, parent: parent}
			n.works, tasks = append(n.works, work), append(tasks, work.task())
		}
	}
	return tasks
}

// clusterWork checks the members, and records how they are doing.
type clusterWork struct{ hub }

func (c *clusterWork) Decide() (tasks []reconcile.Task) {
	for _, m := range c.members {
		tasks = append(tasks, c.checkTask(m))
	}
	return tasks
}
