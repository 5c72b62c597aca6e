package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/pass"
)

// This file finds the PersistentVolumeClaims that a pod or a workload refers to, asleep or not.

// A claimUser is a pod or a workload.
type claimUser struct {
	ref kube.Ref
	claimRefs
}

type claimRefs struct {
	names []string
	// prefixes are those of a StatefulSet's claim templates. A replica's number completes the name.
	prefixes []string
}

type claimUserGatherer func(context.Context, *kube.Client, []kube.Query) kube.Gathered[claimUser]

// claimUserKinds has workloads first, since those are what people know by name.
var claimUserKinds = []claimUserGatherer{
	usersOf(kube.StatefulSets, claimsOfStatefulSet),
	usersOf(kube.Deployments, func(d *appsv1.Deployment) claimRefs { return claimsIn(d.Spec.Template.Spec) }),
	usersOf(kube.DaemonSets, func(d *appsv1.DaemonSet) claimRefs { return claimsIn(d.Spec.Template.Spec) }),
	usersOf(kube.CronJobs, func(c *batchv1.CronJob) claimRefs { return claimsIn(c.Spec.JobTemplate.Spec.Template.Spec) }),
	usersOf(kube.Jobs, func(j *batchv1.Job) claimRefs { return claimsIn(j.Spec.Template.Spec) }),
	usersOf(kube.ReplicaSets, func(r *appsv1.ReplicaSet) claimRefs { return claimsIn(r.Spec.Template.Spec) }),
	usersOf(kube.ReplicationControllers, func(r *corev1.ReplicationController) claimRefs {
		return claimsIn(ptr.Deref(r.Spec.Template, corev1.PodTemplateSpec{}).Spec)
	}),
	usersOf(kube.Pods, claimsOfPod),
}

func usersOf[T any, P kube.ObjectPointer[T]](r kube.Resource, claimsOf func(P) claimRefs) claimUserGatherer {
	return func(ctx context.Context, c *kube.Client, queries []kube.Query) kube.Gathered[claimUser] {
		return kube.Gather[T, P](ctx, c, r, queries, func(source *T) (claimUser, bool) {
			refs := claimsOf(source)
			return claimUser{ref: r.Of(P(source)), claimRefs: refs}, len(refs.names)+len(refs.prefixes) > 0
		})
	}
}

func claimsIn(pod corev1.PodSpec) claimRefs {
	var refs claimRefs
	for _, volume := range pod.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			refs.names = append(refs.names, claim.ClaimName)
		}
	}
	return refs
}

func claimsOfPod(pod *corev1.Pod) claimRefs {
	refs := claimsIn(pod.Spec)
	for _, volume := range pod.Spec.Volumes {
		if volume.Ephemeral != nil {
			refs.names = append(refs.names, pod.Name+"-"+volume.Name)
		}
	}
	return refs
}

func claimsOfStatefulSet(set *appsv1.StatefulSet) claimRefs {
	refs := claimsIn(set.Spec.Template.Spec)
	for _, template := range set.Spec.VolumeClaimTemplates {
		refs.prefixes = append(refs.prefixes, template.Name+"-"+set.Name+"-")
	}
	return refs
}

func (r claimRefs) include(claim string) bool {
	return slices.Contains(r.names, claim) || slices.Contains(r.prefixes, strings.TrimRight(claim, "0123456789"))
}

func protectClaims(ctx context.Context, env pass.Env, claims []*Object) (map[*Object]*Reason, error) {
	reasons := map[*Object]*Reason{}
	for _, gather := range claimUserKinds {
		users := gather(ctx, env.Kube, queriesAround(claims, ""))
		if err := users.Failure(anyError); err != nil {
			return nil, fmt.Errorf("looking for what uses a PersistentVolumeClaim: %w", err)
		}
		for _, claim := range claims {
			around := users.In(claim.namespace, "")
			i := slices.IndexFunc(around, func(u claimUser) bool { return u.include(claim.name) })
			if i >= 0 && reasons[claim] == nil {
				reasons[claim] = because("InUse", "%s refers to it", around[i].ref)
			}
		}
	}
	// An operator's database that sleeps has no pod and no template. That it owns its claims is all that shows.
	for _, claim := range claims {
		if claim.hasController && reasons[claim] == nil {
			reasons[claim] = because("InUse", "%s owns it", claim.recreatedBy)
		}
	}
	return reasons, nil
}
