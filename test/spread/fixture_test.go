package spread

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	function "upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// A fixture is one namespace in all three clusters. The embedded Rig acts on the hub.
type fixture struct {
	*harness.Rig
	east, west *harness.Bed
	// The function reaches each member through a proxy, where a test can inject faults.
	memberProxies map[string]*testbed.Proxy
}

func newFixture(t *testing.T) *fixture {
	b := harness.New(t, hub)
	f := &fixture{
		Rig:           harness.NewRig(b, b.Account("upkeep-spread"), function.New),
		memberProxies: map[string]*testbed.Proxy{},
	}
	f.east = f.addMember("east")
	f.west = f.addMember("west")
	return f
}

// addMember registers a member with the hub, and creates the test's namespace in it.
func (f *fixture) addMember(name string) *harness.Bed {
	proxy := f.Bed.Proxy(memberAccounts[name])
	f.memberProxies[name] = proxy
	f.Apply("%s", testbed.MemberYAML(name, testbed.Kubeconfig(proxy.Config), ""))
	return harness.New(f.T, members[name]).Namespace(f.NS, nil)
}

// submit applies the parent Job, which is named "job", with the same weight for all members.
func (f *fixture) submit(spec string) {
	f.Helper()
	f.submitWithPreferences(spec, `"*": {"weight": 1}`)
}

// submitWithPreferences takes the entries of the preferences' "clusters" object, as JSON.
func (f *fixture) submitWithPreferences(spec, clusters string) {
	f.Helper()
	f.Apply(`
apiVersion: batch/v1
kind: Job
metadata:
  name: job
  annotations: {upkeep.dev/job-preferences: '{"clusters": {%s}}'}
spec: {managedBy: upkeep.dev/spread, backoffLimit: 0, template: %s, %s}`, clusters, harness.PodTemplate, spec)

	// A sweep covers all namespaces, so a later test would meet this Job if it stayed.
	f.Cleanup(func() {
		_, _ = f.Kubectl(f.Ctx, "", "delete", "job", "job", "-n", f.NS, "--wait=false")
		removeFinalizers := json.RawMessage(`{"metadata":{"finalizers":null}}`)
		_ = f.Kube.Patch(f.Ctx, f.Ref(kube.Jobs, "job"), removeFinalizers, nil)
	})
}

// sweep runs the function over all namespaces, and returns when it wants to run again.
func (f *fixture) sweep() time.Time {
	f.Helper()
	return f.Sweep()
}

// sweepUntil sweeps until the parent is in a state such as "running, 2 active, 0 succeeded".
func (f *fixture) sweepUntil(want string) {
	f.Helper()
	f.Eventually("the parent", func() any {
		f.sweep()
		status := f.parent().Status
		return fmt.Sprintf("%s, %d active, %d succeeded", stateOf(status), status.Active, status.Succeeded)
	}, want)
}

// stateOf returns the type of the last true condition that Kubernetes defines, or "running" if there is none.
func stateOf(status batchv1.JobStatus) string {
	state := "running"
	for _, condition := range status.Conditions {
		isBuiltIn := !strings.Contains(string(condition.Type), "/")
		if isBuiltIn && condition.Status == corev1.ConditionTrue {
			state = string(condition.Type)
		}
	}
	return state
}

func (f *fixture) sweepUntilNothingIsLeft() {
	f.Helper()
	f.Eventually("Jobs and pods", func() any {
		f.sweep()
		return slices.Concat(
			f.Names(kube.Jobs),
			f.east.Names(kube.Jobs),
			f.west.Names(kube.Jobs),
			f.east.Names(kube.Pods),
			f.west.Names(kube.Pods),
		)
	}, "[]")
}

func (f *fixture) parent() *batchv1.Job {
	f.Helper()
	return jobIn(f.Bed)
}

func (f *fixture) parentCondition(conditionType string) string {
	return f.Condition(kube.Jobs, "job", conditionType)
}

// jobIn returns the Job named "job". In a member, that is the parent's first share.
func jobIn(cluster *harness.Bed) *batchv1.Job {
	cluster.Helper()
	return harness.Get[batchv1.Job](cluster, kube.Jobs, "job")
}

// shareSizes returns "parallelism/completions" for each Job in a member.
func shareSizes(member *harness.Bed) (sizes []string) {
	for _, name := range member.Names(kube.Jobs) {
		spec := harness.Get[batchv1.Job](member, kube.Jobs, name).Spec
		sizes = append(sizes, fmt.Sprintf("%d/%d", *spec.Parallelism, ptr.Deref(spec.Completions, 0)))
	}
	return sizes
}
