package resize

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// The roles edit and admin cover few custom kinds. This file finds signs that an object of such a kind is asleep,
// so that a command does not report success while it sleeps on.

// postgresLabel names the CloudNativePG Cluster of a PVC or a pod.
const postgresLabel = "cnpg.io/cluster"

var (
	postgresClusters = catalog.PostgresClusters.Resource
	scaledObjects    = catalog.ScaledObjects.Resource
)

// Unseen returns an error for all that seems to be asleep, and that the user may not list.
func Unseen(ctx context.Context, c *kube.Client, policies Policies, workloads []*Workload, namespace string) []error {
	signs := map[kube.Resource][]string{postgresClusters: hibernatedClusters(ctx, c, namespace)}
	for _, w := range workloads {
		if w.WasStoppedByOwner() && !w.Workload.HasSaved && (w.HasPolicy || w.MayHaveHiddenPolicy) {
			signs[scaledObjects] = append(signs[scaledObjects], w.Ref().String()+" is at 0, and a ScaledObject may hold it there")
		}
	}
	for _, stored := range policies.Visible {
		p := stored.Object
		if namespace != "" && p.Namespace != namespace {
			continue // a cluster policy's status does not say where
		}
		for _, k := range p.Status.ResizedKinds {
			kind := schema.FromAPIVersionAndKind(k.APIVersion, k.Kind)
			r := kube.Resource{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Plural: k.Resource}
			if len(signs[r]) == 0 {
				signs[r] = []string{fmt.Sprintf("%s has resized a %s", policy.Ref(p), k.Kind)}
			}
		}
	}

	var unseen []error
	for r, found := range signs {
		if len(found) == 0 || !isForbidden(ctx, c, r, namespace) {
			continue
		}
		for _, sign := range found {
			unseen = append(unseen, fmt.Errorf("%s, but you may not list %s; ask someone who may patch those to run this command",
				sign, r.GVR().GroupResource()))
		}
	}
	return unseen
}

func isForbidden(ctx context.Context, c *kube.Client, r kube.Resource, namespace string) bool {
	if _, err := c.Discover(ctx, r.GroupKind().WithVersion(r.Version), ""); err != nil {
		return false // a server forbids a kind that it lacks, too
	}
	_, err := kube.All[metav1.PartialObjectMetadata](ctx, c, r, kube.Query{Namespace: namespace})
	return apierrors.IsForbidden(err)
}

// hibernatedClusters describes those that have PVCs and no pod. What the user may not list shows nothing.
func hibernatedClusters(ctx context.Context, c *kube.Client, namespace string) []string {
	query := kube.Query{Namespace: namespace, Selector: postgresLabel}
	claims, _ := kube.All[metav1.PartialObjectMetadata](ctx, c, kube.PVCs, query)
	pods, _ := kube.All[corev1.Pod](ctx, c, kube.Pods, query)
	var found []string
	for _, claim := range claims {
		cluster := postgresClusters.Ref(claim.Namespace, claim.Labels[postgresLabel])
		isRunning := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return pod.Namespace == cluster.Namespace && pod.Labels[postgresLabel] == cluster.Name && pod.Status.Phase != corev1.PodSucceeded
		})
		if sign := cluster.String() + " has no pods, as if hibernated"; !isRunning && !slices.Contains(found, sign) {
			found = append(found, sign)
		}
	}
	return found
}
