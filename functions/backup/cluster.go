package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/clusterwide"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/wording"
)

// This file keeps the BackupSchedules of the ClusterBackupSchedules. Those then work like any other.

// sweepDelay is how soon a sweep brings a cluster policy's status up to date with one namespace. Others can share it meanwhile.
const sweepDelay = 5 * time.Second

// clusterObservation is what the cluster policies need to know of the namespaces.
type clusterObservation struct {
	policies   []*clusterwide.Policy
	namespaces policy.NamespaceLabels
	postgres   kube.Gathered[*kube.Metadata]
}

func observeCluster(ctx context.Context, env reconcile.Env, namespace string) (o clusterObservation, _ error) {
	stored, err := policy.List[v1alpha1.ClusterBackupSchedule](ctx, env.Kube, policy.ClusterBackupSchedules, kube.Query{})
	if len(stored) == 0 {
		return o, err
	}
	var postgres []kube.Query
	for _, one := range stored {
		p := clusterwide.Parse(one, env.OwnNamespaces())
		o.policies = append(o.policies, p)
		if p.Template.PostgresCluster() != "" {
			postgres = append(postgres, kube.Query{Namespace: namespace})
		}
	}
	o.postgres = kube.Gather(ctx, env.Kube, kinds.PostgresClusters, postgres, kube.Whole[kube.Metadata])
	o.namespaces, err = policy.ReadNamespaces(ctx, env.Kube, namespace)
	return o, err
}

func (o clusterObservation) needsPVCs() bool {
	return slices.ContainsFunc(o.policies, func(p *clusterwide.Policy) bool { return p.Template.SelectsPVCs() || p.Template.SourcePVC() != "" })
}

// ownerOf returns the policy that keeps a schedule. It is nil if there is none, or it has been deleted.
func (o clusterObservation) ownerOf(s metav1.Object) *clusterwide.Policy {
	i := slices.IndexFunc(o.policies, func(p *clusterwide.Policy) bool { return metav1.IsControlledBy(s, p) && p.Name == s.GetName() })
	if i < 0 {
		return nil
	}
	return o.policies[i]
}

// keeping is what a pass does for one cluster policy in one namespace.
type keeping struct {
	policy   *clusterwide.Policy
	decision clusterwide.Decision
	// change is what was written, until a summary has had it.
	change string
}

// decideKeeping returns the tasks that make the namespace's schedules what the cluster policies want.
func (n *namespaceWork) decideKeeping() (tasks []reconcile.Task) {
	for _, p := range n.seen.cluster.policies {
		k := &keeping{policy: p}
		n.keepings = append(n.keepings, k)
		situation, err := n.situationOf(p)
		if err != nil {
			k.decision.IsKept = situation.Existing != nil
			k.decision.Failure = &v1alpha1.NamespaceFailure{Namespace: n.name, Reason: "ReadFailed", Message: wording.Shorten(err.Error())}
			continue
		}
		k.decision = p.Decide(situation)
		if write, change := k.write(n.pass.Kube); write != nil {
			tasks = append(tasks, reconcile.Task{Apply: write, Done: func(err error) { n.noteKeeping(k, change, err) }})
		}
	}
	return tasks
}

func (n *namespaceWork) situationOf(p *clusterwide.Policy) (clusterwide.Namespace, error) {
	cluster := n.seen.cluster
	situation := clusterwide.Namespace{Name: n.name, IsSelected: p.Reach.Includes(n.name, cluster.namespaces), PVCs: n.seen.pvcs.In(n.name, "")}
	if i := slices.IndexFunc(n.schedules, func(s *run.Schedule) bool { return s.Name == p.Name }); i >= 0 {
		situation.Existing = n.schedules[i].BackupSchedule
	}
	if name := p.Template.PostgresCluster(); name != "" {
		situation.HasPostgresCluster = len(cluster.postgres.In(n.name, name)) > 0
		return situation, kube.IgnoreNotFound(cluster.postgres.FailureIn(n.name))
	}
	return situation, n.seen.pvcs.FailureIn(n.name)
}

// SchedulesToKeep returns the schedules that the cluster policies would write in a namespace, or in any.
// One that they would delete is suspended, which has the same effect on its backups.
func SchedulesToKeep(ctx context.Context, env reconcile.Env, namespace string) (schedules []*v1alpha1.BackupSchedule, _ error) {
	snapshot, err := Function{}.Observe(ctx, env, namespace)
	if err != nil {
		return nil, err
	}
	for _, work := range snapshot(env.Now()) {
		n, isNamespace := work.(*namespaceWork)
		if !isNamespace {
			continue
		}
		for _, p := range n.seen.cluster.policies {
			situation, err := n.situationOf(p)
			if err != nil {
				return nil, err
			}
			d := p.Decide(situation)
			if s := cmp.Or(d.Create, d.Update, d.Delete).DeepCopy(); s != nil {
				s.Spec.Suspend = s.Spec.Suspend || d.Delete != nil
				schedules = append(schedules, s)
			}
		}
	}
	return schedules, nil
}

// write returns nil if there is nothing to write. A dry run creates nothing, but has its schedules become dry runs too.
func (k *keeping) write(c *kube.Client) (_ func(context.Context) error, change string) {
	switch d := k.decision; {
	case d.Create != nil && k.policy.Spec.DryRun:
		return func(context.Context) error { return nil }, "created " + policy.Ref(d.Create).String()
	case d.Create != nil:
		return func(ctx context.Context) error {
			err := c.Create(ctx, policy.BackupSchedules, d.Create.DeepCopy())
			if apierrors.IsAlreadyExists(err) {
				return kube.ErrChanged
			}
			return err
		}, "created " + policy.Ref(d.Create).String()
	case d.Update != nil:
		return func(ctx context.Context) error {
			stored := d.Update.DeepCopy()
			err := c.Update(ctx, policy.Ref(stored), stored)
			if err == nil && !k.policy.IsSpecOf(stored) {
				return errors.New("the server stores another spec than the one it was sent; exempt this schedule from mutating webhooks")
			}
			return err
		}, "updated " + policy.Ref(d.Update).String()
	case d.Delete != nil:
		return func(ctx context.Context) error {
			return c.Delete(ctx, policy.Ref(d.Delete), kube.VersionOf(d.Delete), metav1.DeletePropagationBackground)
		}, "deleted " + policy.Ref(d.Delete).String() + ", and left its backups"
	}
	return nil, ""
}

func (n *namespaceWork) noteKeeping(k *keeping, change string, err error) {
	switch {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		k.decision.IsKept = false
	case reconcile.IsFault(err):
		k.decision.IsKept = k.decision.Create == nil
		k.decision.Failure = &v1alpha1.NamespaceFailure{
			Namespace: n.name, Reason: clusterwide.ReasonWriteFailed, Message: wording.Shorten(err.Error()),
		}
	case err == nil:
		k.change = change
		if isReal := !n.pass.Kube.DryRun && (k.decision.Create == nil || !k.policy.Spec.DryRun); isReal {
			n.pass.Again() // for the schedule itself
		}
	}
}

// mayWork is false for a schedule that is not as its cluster policy wants it, or whose policy has been deleted.
// So a team's edit does not take effect. An invalid policy wants nothing, so that backups go on meanwhile.
func (n *namespaceWork) mayWork(s *run.Schedule) bool {
	if clusterwide.OwnerOf(s) == nil {
		return true
	}
	owner := n.seen.cluster.ownerOf(s)
	return slices.ContainsFunc(n.keepings, func(k *keeping) bool {
		return k.policy == owner && k.decision.Delete == nil && (owner.Invalid != nil || owner.IsSpecOf(s.BackupSchedule))
	})
}

// summarizeKeeping goes by each schedule's status as this pass has left it.
func (n *namespaceWork) summarizeKeeping() (summaries []reconcile.Summary) {
	for _, k := range n.keepings {
		for _, work := range n.works {
			if work.owner == k.policy && work.stored != nil {
				k.decision.Failure = clusterwide.FailureOf(work.stored)
			}
		}
		s := k.policy.NewSummary(n.now)
		s.Note(k.decision, k.change)
		k.change = ""
		if !n.pass.InSweep && s.IsNewsOf(n.name) {
			n.pass.SweepAt(reconcile.NextMultiple(n.now, sweepDelay))
		}
		summaries = append(summaries, s)
	}
	return summaries
}

// clusterWork has a summary for each cluster policy, to which those of the namespaces are added.
type clusterWork struct {
	reconcile.NoWork
	summaries []reconcile.Summary
	overrides override.All
	now       time.Time
	deletions []reconcile.Task
}

func (c *clusterWork) Observe(_ context.Context, p *reconcile.Pass) {
	c.deletions = c.overrides.Deletions(p.Env, reconcile.Everywhere, override.Backup, c.now)
}

func (c *clusterWork) FollowUp() []reconcile.Task {
	return c.deletions
}

func (c *clusterWork) Summaries() []reconcile.Summary {
	return slices.Concat(c.summaries, c.overrides.Summaries(reconcile.Everywhere, override.Backup, c.now))
}

func (c *clusterWork) Policies() (policies []policy.Policy) {
	for _, s := range c.summaries {
		policies = append(policies, s.Policy())
	}
	return policies
}
