package scale

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/kube"
)

// builtIn are the kinds that need no discovery. Autoscalers are always v2: v1 would lose their metrics.
var builtIn = []kube.Resource{kube.Deployments, kube.StatefulSets, kube.Autoscalers, kube.CronJobs}

func resolve(ctx context.Context, c *kube.Client, kind schema.GroupKind) (kube.Resource, error) {
	for _, r := range builtIn {
		if r.GroupKind() == kind {
			return r, nil
		}
	}
	return c.Discover(ctx, kind.WithVersion(""), "scale")
}

type answers = map[kube.Query]kube.Found[*object]

func gather(ctx context.Context, c *kube.Client, r kube.Resource, queries ...kube.Query) answers {
	switch r {
	case kube.Deployments:
		return gatherAs[appsv1.Deployment](ctx, c, r, queries)
	case kube.StatefulSets:
		return gatherAs[appsv1.StatefulSet](ctx, c, r, queries)
	case kube.Autoscalers:
		return gatherAs[autoscalingv2.HorizontalPodAutoscaler](ctx, c, r, queries)
	case kube.CronJobs:
		return gatherAs[batchv1.CronJob](ctx, c, r, queries)
	}
	return gatherAs[metav1.PartialObjectMetadata](ctx, c, r, queries)
}

func gatherAs[T any, P interface {
	*T
	metav1.Object
}](ctx context.Context, c *kube.Client, r kube.Resource, queries []kube.Query) answers {
	return kube.Gather[T, P](ctx, c, r, queries, func(o *T) (*object, bool) { return readObject(r, P(o)), P(o).GetDeletionTimestamp() == nil })
}

// reread returns nil if the object has gone.
func reread(ctx context.Context, c *kube.Client, ref kube.Ref) (*object, error) {
	q := kube.Query{Namespace: ref.Namespace, Name: ref.Name}
	found := gather(ctx, c, ref.Resource, q)[q]
	if len(found.Items) == 0 {
		return nil, found.Err
	}
	return found.Items[0], nil
}
