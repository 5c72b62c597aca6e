package testbed

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// PodsOf returns the pods of a Job.
func (c *Cluster) PodsOf(ctx context.Context, namespace, job string) ([]*corev1.Pod, error) {
	query := kube.Query{Namespace: namespace, Selector: batchv1.JobNameLabel + "=" + job}
	return kube.All[corev1.Pod](ctx, c.Kube, kube.Pods, query)
}

// EndJob stands in for the kubelet: it gives the Job's pods that phase as they appear,
// until the real Job controller has declared the Job finished.
func (c *Cluster) EndJob(ctx context.Context, namespace, name string, phase corev1.PodPhase) error {
	jobExisted := false
	return Poll(ctx, time.Minute, func() error {
		job, err := kube.Get[batchv1.Job](ctx, c.Kube, kube.Jobs.Ref(namespace, name))
		if err != nil && jobExisted {
			// A Job can finish and be cleaned up between two attempts.
			return kube.IgnoreNotFound(err)
		}
		if err != nil {
			return err
		}
		if kube.TerminalCondition(job) != nil {
			return nil
		}
		jobExisted = true
		if err := c.EndPods(ctx, namespace, name, phase); err != nil {
			return err
		}
		return fmt.Errorf("%s has not finished", kube.Jobs.Of(job))
	})
}

// EndPods gives that phase to the Pending pods that a Job has now. It tries them all, and returns the first error.
func (c *Cluster) EndPods(ctx context.Context, namespace, job string, phase corev1.PodPhase) error {
	pods, firstErr := c.PodsOf(ctx, namespace, job)
	patch := json.RawMessage(fmt.Sprintf(`{"status":{"phase":%q}}`, phase))
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodPending {
			continue
		}
		err := c.Kube.Patch(ctx, kube.Pods.Of(pod).Sub("status"), patch, nil)
		if firstErr == nil {
			firstErr = kube.IgnoreNotFound(err)
		}
	}
	return firstErr
}
