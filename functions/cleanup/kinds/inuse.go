package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// This file keeps the old objects that something still uses, asleep or not.

const reasonInUse = "InUse"

// A use is one object's need of some others, in its own namespace.
type use struct {
	names []string
	why   *Reason
}

// A useFinder lists one kind of user. It returns their uses of the objects of one resource.
type useFinder func(ctx context.Context, c *kube.Client, used kube.Resource, objects []*Object) kube.Gathered[use]

// podUsers has workloads first, since those are what people know by name.
var podUsers = []useFinder{
	usesBy(kube.StatefulSets, referencesOfStatefulSet),
	usesBy(kube.Deployments, func(d *appsv1.Deployment) references { return referencesOfPodSpec(d.Spec.Template.Spec) }),
	usesBy(kube.DaemonSets, func(d *appsv1.DaemonSet) references { return referencesOfPodSpec(d.Spec.Template.Spec) }),
	usesBy(kube.CronJobs, func(c *batchv1.CronJob) references { return referencesOfPodSpec(c.Spec.JobTemplate.Spec.Template.Spec) }),
	usesBy(policy.BackupSchedules, referencesOfBackupSchedule),
	usesBy(kube.Jobs, func(j *batchv1.Job) references { return referencesOfPodSpec(j.Spec.Template.Spec) }),
	usesBy(kube.ReplicaSets, func(r *appsv1.ReplicaSet) references { return referencesOfPodSpec(r.Spec.Template.Spec) }),
	usesBy(kube.ReplicationControllers, func(r *corev1.ReplicationController) references {
		return referencesOfPodSpec(ptr.Deref(r.Spec.Template, corev1.PodTemplateSpec{}).Spec)
	}),
	usesBy(kube.Pods, referencesOfPod),
}

var (
	usesByIngresses       = usesBy(kube.Ingresses, referencesOfIngress)
	usesByServiceAccounts = usesBy(kube.ServiceAccounts, referencesOfServiceAccount)
)

func usesBy[T any, P kube.ObjectPointer[T]](user kube.Resource, referencesOf func(P) references) useFinder {
	return func(ctx context.Context, c *kube.Client, used kube.Resource, objects []*Object) kube.Gathered[use] {
		return kube.Gather[T, P](ctx, c, user, queriesAround(objects, ""), func(source *T) (use, bool) {
			names := referencesOf(source)[used]
			return use{names: names, why: Because(reasonInUse, "%s refers to it", user.Of(P(source)))}, len(names) > 0
		})
	}
}

// usesByHelm finds the releases that are installed. Helm has one record for each revision, and needs the older ones to roll back.
func usesByHelm(ctx context.Context, c *kube.Client, records kube.Resource, objects []*Object) kube.Gathered[use] {
	return kube.Gather(ctx, c, records, queriesAround(objects, "owner=helm"), func(record *kube.Metadata) (use, bool) {
		release, status := record.Labels["name"], record.Labels["status"]
		why := Because(reasonInUse, "it is a record of Helm release %s, which is still installed", release)
		names := []string{record.Name, "sh.helm.release.v1." + release + ".v" + anyNumber}
		return use{names: names, why: why}, record.Labels["owner"] == "helm" && status != "uninstalled" && status != "superseded"
	})
}

// protectUsed returns the protector of a kind that pods can refer to, and that has those other users.
func protectUsed(otherUsers ...useFinder) protector {
	return func(ctx context.Context, env reconcile.Env, objects []*Object) (map[*Object]*Reason, error) {
		used := objects[0].Kind.Resource
		firstUse := map[types.NamespacedName]*Reason{}
		for _, find := range slices.Concat(podUsers, otherUsers) {
			uses := find(ctx, env.Kube, used, objects)
			if err := uses.Failure(AnyError); err != nil {
				return nil, fmt.Errorf("looking for what uses a %s: %w", used.Kind, err)
			}
			for _, namespace := range uses.Namespaces() {
				for _, u := range uses.In(namespace, "") {
					for _, name := range u.names {
						key := types.NamespacedName{Namespace: namespace, Name: name}
						firstUse[key] = cmp.Or(firstUse[key], u.why)
					}
				}
			}
		}
		reasons := map[*Object]*Reason{}
		for _, o := range objects {
			for _, name := range namesFor(o) {
				if why := firstUse[types.NamespacedName{Namespace: o.Namespace, Name: name}]; why != nil {
					reasons[o] = why
				}
			}
			// An operator's database that sleeps has no pod and no template. That it owns its PVCs is all that shows.
			if used == kube.PVCs && o.hasController && reasons[o] == nil {
				reasons[o] = Because(reasonInUse, "%s owns it", o.RecreatedBy)
			}
		}
		return reasons, nil
	}
}
