package compat

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestStoredSpreadJobCompletesWithoutASecondShare(t *testing.T) {
	r := spreading(t)
	member := memberBed(r.Bed)
	toMember := r.Bed.Proxy(memberAccount)
	// The fixture leaves out the Secret, since it held the address and token of a server that is gone.
	r.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: east, namespace: %s}, stringData: {kubeconfig: %q}}`,
		harness.Home, testbed.Kubeconfig(toMember.Config))

	// The member's Job controller would change the share's status while it is being loaded and compared.
	member.StopControllers()
	l := newLoader(r.Bed)
	l.create(r.Bed, "spread-hub.yaml")
	l.create(member, "spread-member.yaml")
	l.finish()

	checkIdle(r.At("Mon 01:00"))
	requests, writes := toMember.Take()
	r.Equal("the member was read", len(requests) > 0, true)
	r.Equal("writes to the member", writes, "[]")

	r.Must(member.StartControllers(r.Ctx, testbed.Controllers))
	member.End("render", corev1.PodSucceeded)
	r.At("Mon 01:05")
	r.Eventually("the Job on the hub is complete", func() any {
		sweep(r)
		return strings.HasPrefix(r.Condition(kube.Jobs, "render", string(batchv1.JobComplete)), "True")
	}, true)

	_, writes = toMember.Take()
	isCreate := func(write string) bool { return strings.HasPrefix(write, http.MethodPost) }
	r.Equal("something was created in the member", slices.ContainsFunc(writes, isCreate), false)
	r.Equal("Jobs in the member", member.Names(kube.Jobs), "[render]")
	r.Equal("the share's finalizers", harness.Get[batchv1.Job](member, kube.Jobs, "render").Finalizers, "[]")
	r.Equal("completions", harness.Get[batchv1.Job](r.Bed, kube.Jobs, "render").Status.Succeeded, 6)
	checkIdle(r)
}
