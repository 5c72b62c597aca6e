package sample

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// startStandIns marks snapshots and the pods of Deployments as ready. It copies and runs nothing.
// What fails is tried again in the next round.
func startStandIns(ctx context.Context, c *testbed.Cluster) {
	const (
		readySnapshot = `{"status": {"readyToUse": true}}`
		readyPod      = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
	)
	ctx, stop := context.WithCancel(ctx)
	c.OnStop(stop)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		snapshots, _ := kube.All[kube.Metadata](ctx, c.Kube, catalog.VolumeSnapshots.Resource, kube.Query{})
		for _, snapshot := range snapshots {
			_ = c.Kube.Patch(ctx, catalog.VolumeSnapshots.Of(snapshot).Sub("status"), json.RawMessage(readySnapshot), nil)
		}
		pods, _ := kube.All[corev1.Pod](ctx, c.Kube, kube.Pods, kube.Query{})
		for _, pod := range pods {
			if pod.Status.Phase == corev1.PodPending && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
				_ = c.Kube.Patch(ctx, kube.Pods.Of(pod).Sub("status"), json.RawMessage(readyPod), nil)
			}
		}
	}, time.Second)
}
