package kinds

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file finds when a namespace was last deployed to. Kubernetes keeps a revision of each pod template: a ReplicaSet,
// or a ControllerRevision. A resize makes none, and nor does applying the same manifest again.
//
// Where no revision can vouch for a workload's template, its last write by anyone but Upkeep counts. That errs towards keeping.

// revisionHistory is the annotation of a ReplicaSet that a rollback has used again.
const revisionHistory = "deployment.kubernetes.io/revision-history"

// A Deploy is the last one in a namespace.
type Deploy struct {
	Time time.Time
	// Of names what was deployed.
	Of string
	// IsUnknown says that Of has neither a revision nor managed fields, so that it may have been deployed at any time.
	IsUnknown bool
	// LeftNoTrace says that there is no workload. One may have been deployed and deleted at any time.
	LeftNoTrace bool
}

// A revision is one pod template that some workload has had.
type revision struct {
	Deploy
	owner     types.UID
	wasReused bool
}

// A workload is what is needed of a Deployment or a StatefulSet.
type workload struct {
	Deploy // its creation
	uid    types.UID
	// isAhead says that its controller may not have made a revision of its template.
	isAhead bool
	// lastWrite is zero if it has no managed fields. lastRollout is when a Deployment's last made progress.
	lastWrite, lastRollout time.Time
}

// LastDeploys returns that of each Namespace, in four lists. One with no workload counts as deployed to at its creation.
func LastDeploys(ctx context.Context, c *kube.Client, namespaces []*Object) (map[*Object]*Deploy, error) {
	places := queriesAround(namespaces, "")
	for i := range places {
		places[i].PageSize = pageSize
	}
	deployments := kube.Gather(ctx, c, kube.Deployments, places, readDeployment)
	statefulSets := kube.Gather(ctx, c, kube.StatefulSets, places, readStatefulSet)
	// These are read last, so that none is missed that a controller has made for what was read above.
	replicaSets := kube.Gather(ctx, c, kube.ReplicaSets, places, readReplicaSet)
	revisions := kube.Gather(ctx, c, kube.ControllerRevisions, places, readControllerRevision)
	err := cmp.Or(deployments.Failure(AnyError), statefulSets.Failure(AnyError), replicaSets.Failure(AnyError), revisions.Failure(AnyError))
	if err != nil {
		return nil, fmt.Errorf("looking for the last deploy: %w", err)
	}

	deploys := map[*Object]*Deploy{}
	for _, n := range namespaces {
		deploys[n] = new(lastDeploy(Deploy{Time: n.Created, Of: "the Namespace itself"},
			append(deployments.In(n.Name, ""), statefulSets.In(n.Name, "")...),
			append(replicaSets.In(n.Name, ""), revisions.In(n.Name, "")...)))
	}
	return deploys, nil
}

func lastDeploy(last Deploy, workloads []workload, revisions []revision) Deploy {
	note := func(at time.Time, of string) {
		if at.After(last.Time) {
			last = Deploy{Time: at, Of: of}
		}
	}
	hasRevision, wasRolledBack := map[types.UID]bool{}, map[types.UID]bool{}
	for _, r := range revisions {
		note(r.Time, r.Of)
		hasRevision[r.owner], wasRolledBack[r.owner] = true, wasRolledBack[r.owner] || r.wasReused
	}
	for _, w := range workloads {
		note(w.Time, w.Of)
		if hasRevision[w.uid] && !wasRolledBack[w.uid] && !w.isAhead {
			continue
		}
		if w.lastWrite.IsZero() {
			return Deploy{Of: w.Of, IsUnknown: true}
		}
		note(instant.Latest(w.lastWrite, w.lastRollout), w.Of)
	}
	last.LeftNoTrace = len(workloads) == 0 && len(revisions) == 0
	return last
}

func workloadOf(kind kube.Resource, source metav1.Object, observedGeneration int64) workload {
	w := workload{uid: source.GetUID(), isAhead: observedGeneration < source.GetGeneration()}
	w.Deploy = Deploy{Time: source.GetCreationTimestamp().UTC(), Of: kind.Kind + " " + source.GetName()}
	for _, entry := range source.GetManagedFields() {
		if entry.Manager != kube.FieldManager && entry.Subresource == "" {
			w.lastWrite = instant.Latest(w.lastWrite, instant.OrZero(entry.Time))
		}
	}
	return w
}

func readDeployment(d *appsv1.Deployment) (workload, bool) {
	w := workloadOf(kube.Deployments, d, d.Status.ObservedGeneration)
	w.isAhead = w.isAhead || d.Spec.Paused
	// A rollback that only removes fields leaves no time in the managed fields.
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing {
			w.lastRollout = c.LastUpdateTime.UTC()
		}
	}
	return w, true
}

func readStatefulSet(s *appsv1.StatefulSet) (workload, bool) {
	return workloadOf(kube.StatefulSets, s, s.Status.ObservedGeneration), true
}

func revisionOf(source *kube.Metadata, at time.Time) revision {
	owner := cmp.Or(metav1.GetControllerOfNoCopy(source), &metav1.OwnerReference{Kind: kube.ReplicaSets.Kind, Name: source.Name})
	return revision{Deploy: Deploy{Time: at, Of: owner.Kind + " " + owner.Name}, owner: owner.UID}
}

// readReplicaSet takes those of any owner, and so sees an Argo Rollout's deploys too.
func readReplicaSet(source *kube.Metadata) (revision, bool) {
	r := revisionOf(source, source.CreationTimestamp.UTC())
	_, r.wasReused = source.Annotations[revisionHistory]
	return r, true
}

// readControllerRevision leaves out a DaemonSet's, since Upkeep's own sleep changes that template.
// Only a rollback writes to one after its creation.
func readControllerRevision(source *kube.Metadata) (revision, bool) {
	owner := metav1.GetControllerOfNoCopy(source)
	return revisionOf(source, instant.Latest(source.CreationTimestamp.UTC(), kube.LastWrite(source, ""))),
		owner != nil && owner.Kind == kube.StatefulSets.Kind
}
