package main

import (
	"encoding/json"
	"fmt"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// policyDelay is how long the API server may take to load an admission policy, or to drop one.
const policyDelay = 3 * time.Second

// measureGitOpsPolicy has a client that is no GitOps controller write n Deployments, with the policy and without, in turn.
func (b *bench) measureGitOpsPolicy(n, rounds int) {
	deployments := b.spreadOver(n/perNamespace, kube.Deployments, n)
	b.createDeployments(deployments)
	var writes int
	timeWrites := func(labels string) time.Duration {
		writes++
		patch := json.RawMessage(fmt.Sprintf(`{"metadata": {"labels": {%s}}, "spec": {"replicas": %d}}`, labels, writes))
		start := time.Now()
		b.must(kube.Each(b.Kube, deployments, func(ref kube.Ref) error { return b.Kube.Patch(b.ctx, ref, patch, nil) }))
		return time.Since(start)
	}
	for _, sort := range []struct{ name, labels string }{
		{"that Upkeep has not resized", ""},
		{"that it has", fmt.Sprintf(`%q: "a"`, v1alpha1.LabelResizedBy)},
	} {
		timeWrites(sort.labels)
		times := map[string][]time.Duration{}
		for range rounds {
			for _, verb := range []string{"apply", "delete"} {
				b.kubectl(verb, "-k", inRoot("config/gitops/v1beta1"))
				time.Sleep(policyDelay)
				times[verb] = append(times[verb], timeWrites(sort.labels))
			}
		}
		with, without := median(times["apply"]).Seconds(), median(times["delete"]).Seconds()
		b.printRow(fmt.Sprintf("writes to %d Deployments %s", n, sort.name), "under the policy for GitOps",
			"%.2f s; without it %.2f s; **%.2f×**", with, without, with/without)
	}
}
