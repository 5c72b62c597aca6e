// Package spread tests that function on three real control planes, with the real Job controller in the members.
package spread

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	function "upkeep.dev/upkeep/functions/spread"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	hub      *testbed.Cluster
	planes   = map[string]*testbed.Cluster{}
	accounts = map[string]*rest.Config{}
)

func TestMain(m *testing.M) {
	harness.Main(m, &hub, func(ctx context.Context) (err error) {
		for _, name := range []string{"east", "west"} {
			if planes[name], accounts[name], err = testbed.StartMember(ctx); err != nil {
				return err
			}
			hub.OnStop(planes[name].Stop)
		}
		return harness.Install(ctx, hub, "base", "spread/base")
	})
}

// A fleet is one namespace in all three clusters. The members are reached through proxies.
type fleet struct {
	*harness.Rig
	east, west *harness.Bed
	proxies    map[string]*testbed.Proxy
}

func newFleet(t *testing.T) *fleet {
	b := harness.New(t, hub)
	f := &fleet{Rig: harness.NewRig(b, b.Account("upkeep-spread"), function.New), proxies: map[string]*testbed.Proxy{}}
	f.east, f.west = f.join("east"), f.join("west")
	return f
}

func (f *fleet) join(name string) *harness.Bed {
	f.proxies[name] = f.Bed.Proxy(accounts[name])
	f.Apply("%s", testbed.MemberYAML(name, testbed.Kubeconfig(f.proxies[name].Config), ""))
	return harness.New(f.T, planes[name]).Namespace(f.NS, nil)
}

func (f *fleet) submit(spec, clusters string) {
	f.Helper()
	f.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: job, annotations: {upkeep.dev/job-preferences: '{"clusters": {%s}}'}},
  spec: {managedBy: upkeep.dev/spread, backoffLimit: 0, template: %s, %s}}`, cmp.Or(clusters, `"*": {"weight": 1}`), harness.PodTemplate, spec)
	f.Cleanup(func() { // so that later sweeps do not meet it
		ref := f.Ref(kube.Jobs, "job")
		_, _ = f.Kubectl(f.Ctx, "", "delete", "job", "job", "-n", f.NS, "--wait=false")
		_ = f.Kube.Patch(f.Ctx, ref, json.RawMessage(`{"metadata":{"finalizers":null}}`), nil)
	})
}

func (f *fleet) sweep() time.Time {
	f.Helper()
	return f.Pass(chore.Scope{})
}

func job(b *harness.Bed) *batchv1.Job {
	b.Helper()
	return harness.Get[batchv1.Job](b, kube.Jobs, "job")
}

// sizes gives parallelism/completions of each Job in a member.
func sizes(b *harness.Bed) (all []string) {
	for _, name := range b.Names(kube.Jobs) {
		spec := harness.Get[batchv1.Job](b, kube.Jobs, name).Spec
		all = append(all, fmt.Sprintf("%d/%d", *spec.Parallelism, ptr.Deref(spec.Completions, 0)))
	}
	return all
}

// until sweeps until the parent is in that state.
func (f *fleet) until(want string) {
	f.Helper()
	f.Eventually("the parent", func() any {
		f.sweep()
		parent, state := job(f.Bed), "running"
		for _, c := range parent.Status.Conditions {
			if c.Status == corev1.ConditionTrue && !strings.Contains(string(c.Type), "/") {
				state = string(c.Type)
			}
		}
		return fmt.Sprintf("%s, %d active, %d succeeded", state, parent.Status.Active, parent.Status.Succeeded)
	}, want)
}

func (f *fleet) condition(kind string) string { return f.Condition(kube.Jobs, "job", kind) }

func (f *fleet) untilNothingIsLeft() {
	f.Helper()
	f.Eventually("Jobs and pods", func() any {
		f.sweep()
		return slices.Concat(f.Names(kube.Jobs), f.east.Names(kube.Jobs), f.west.Names(kube.Jobs), f.east.Names(testbed.Pods), f.west.Names(testbed.Pods))
	}, "[]")
}

const succeeded = corev1.PodSucceeded
