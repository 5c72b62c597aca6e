package main

import (
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/testbed"
)

// podNamespaces is how many namespaces the Pods are spread over.
const podNamespaces = 20

// measurePods has Upkeep and the bare client take turns at deleting many finished Pods of a realistic size.
func (b *bench) measurePods(n, rounds int) {
	b.kubectl("apply", "-f", inRoot("config/kinds/cleanup-pods.yaml"))
	// No controller runs here that would gather it into cleanup's role.
	b.kubectl("create", "clusterrolebinding", "pods", "--clusterrole=upkeep-cleanup-pods", "--serviceaccount=upkeep-system:upkeep-cleanup")
	for i := range podNamespaces {
		b.kubectl("create", "namespace", fmt.Sprint("ci-", i))
	}
	upkeep, bareClient := b.startFunction("cleanup")
	b.must(b.createIn("", policy.ClusterCleanupPolicies,
		`{metadata: {name: pods}, spec: {namespaceSelector: {}, resources: [{apiVersion: v1, kind: Pod, succeeded: {ttl: 1m}}]}}`))

	var upkeepTimes, bareTimes []time.Duration
	var size string
	for range rounds {
		pods := b.createFinishedPods(n)
		size = b.sizeOf(pods[0])
		start := time.Now()
		var ringing sync.WaitGroup
		ringing.Go(func() { b.sendAndFollowAlarm(upkeep, testbed.Ping("")) })
		upkeepTimes = append(upkeepTimes, b.timeUntilNoPods(start))
		ringing.Wait()

		pods = b.createFinishedPods(n)
		start = time.Now()
		b.must(kube.Each(bareClient, pods, func(pod kube.Ref) error {
			return b.deleteWith(bareClient, pod)
		}))
		bareTimes = append(bareTimes, b.timeUntilNoPods(start))
	}
	work := fmt.Sprintf("%d finished Pods of %s", n, size)
	b.printRow(work, "time to the last deletion", "%s", formatComparison(upkeepTimes, bareTimes))
	b.printRow(work, "peak memory", "%s", b.peakMemory(upkeep))
}

// timeUntilNoPods asks five times a second. A watch falls behind so many large objects, and the server then ends it.
func (b *bench) timeUntilNoPods(start time.Time) time.Duration {
	for {
		left, err := b.Kube.Metadata.Resource(kube.Pods.GVR()).List(b.ctx, metav1.ListOptions{Limit: 1})
		b.must(err)
		if len(left.Items) == 0 {
			return time.Since(start)
		}
		if time.Since(start) > 5*time.Minute {
			b.must(fmt.Errorf("%s was not deleted", kube.Pods.Of(&left.Items[0])))
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// createFinishedPods creates n Pods that succeeded an hour ago.
func (b *bench) createFinishedPods(n int) []kube.Ref {
	template := b.finishedPod(time.Now().Add(-time.Hour))
	status := struct {
		Status corev1.PodStatus `json:"status"`
	}{template.Status}

	pods := make([]kube.Ref, n)
	for i := range pods {
		pods[i] = kube.Pods.Ref(fmt.Sprint("ci-", i%podNamespaces), fmt.Sprintf("integration-tests-%06d-runner", i))
	}
	b.must(kube.Each(b.Kube, pods, func(ref kube.Ref) error {
		pod := template.DeepCopy()
		pod.Namespace, pod.Name = ref.Namespace, ref.Name
		if err := b.Kube.Create(b.ctx, kube.Pods, pod); err != nil {
			return err
		}
		return b.Kube.Patch(b.ctx, ref.Sub("status"), status, nil)
	}))
	return pods
}
