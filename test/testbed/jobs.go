package testbed

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// Pods is the resource of that name.
var Pods = kube.Resource{Version: "v1", Kind: "Pod", Plural: "pods"}

// PodsOf returns the pods of a Job.
func (c *Cluster) PodsOf(ctx context.Context, namespace, job string) ([]*corev1.Pod, error) {
	return kube.All[corev1.Pod](ctx, c.Kube, Pods, kube.Query{Namespace: namespace, Selector: batchv1.JobNameLabel + "=" + job})
}

// EndJob plays the kubelet: it gives the Job's pods that phase as they appear,
// until the real Job controller has declared the Job finished.
func (c *Cluster) EndJob(ctx context.Context, namespace, name string, phase corev1.PodPhase) error {
	seen := false
	return Poll(ctx, time.Minute, func() error {
		job, err := kube.Get[batchv1.Job](ctx, c.Kube, kube.Jobs.Ref(namespace, name))
		if err != nil && seen {
			return kube.IgnoreNotFound(err) // finished, and already cleaned up
		} else if err != nil || kube.TerminalCondition(job) != nil {
			return err
		}
		seen = true
		return cmp.Or(c.EndPods(ctx, namespace, name, phase), fmt.Errorf("%s has not finished", kube.Jobs.Of(job)))
	})
}

// EndPods gives that phase to the pods that a Job has now.
func (c *Cluster) EndPods(ctx context.Context, namespace, job string, phase corev1.PodPhase) error {
	pods, err := c.PodsOf(ctx, namespace, job)
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodPending {
			err = cmp.Or(err, kube.IgnoreNotFound(c.Kube.Patch(ctx, Pods.Of(pod).Sub("status"), json.RawMessage(fmt.Sprintf(`{"status":{"phase":%q}}`, phase)), nil)))
		}
	}
	return err
}
