// Package install tests the chart and the kustomize installs, with real Helm and kubectl on a real API server.
// The tests take turns, since a cluster has room for one install.
package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	cluster *testbed.Cluster
	binary  string
	chart   = harness.Path("charts", "upkeep")
	modes   = []string{"knative", "eventing", "standalone"}
)

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(context.Context) error {
		binary = filepath.Join(cluster.Dir, "upkeep")
		return testbed.Build(binary)
	})
}

// newBed returns a bed whose home is a new namespace, and so not upkeep-system.
func newBed(t *testing.T) *harness.Bed {
	b := harness.New(t, cluster)
	b.Home = b.Namespace("platform-"+b.NS, nil).NS
	return b
}

func helm(b *harness.Bed, args ...string) string {
	b.Helper()
	out, err := b.In(b.Home).Helm(b.Kubeconfig, args...)
	b.Must(err)
	return out
}

// installChart installs or upgrades, and uninstalls when the test ends. It takes over the CRDs, which are there already.
func installChart(b *harness.Bed, flags ...string) {
	b.Helper()
	helm(b, append([]string{"upgrade", "--install", "upkeep", chart, "--take-ownership", "--force-conflicts"}, flags...)...)
	b.Cleanup(func() { uninstall(b) })
	b.Must(harness.WaitForAdmissionPolicies(b.Ctx, b.Cluster))
}

func uninstall(b *harness.Bed) {
	b.Helper()
	helm(b, "uninstall", "upkeep", "--ignore-not-found")
	b.In(b.Home).Run("delete", "pingsources", "--all")
}

// overlay writes a kustomization with those fields, whose paths start at config/, and returns what it builds.
func overlay(b *harness.Bed, format string, args ...any) string {
	b.Helper()
	dir := b.TempDir()
	for _, folder := range []string{"config", "triggers"} {
		b.Must(os.CopyFS(filepath.Join(dir, folder), os.DirFS(harness.Path(folder))))
	}
	b.Must(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, format, args...), 0o600))
	return b.Run("kustomize", dir)
}

// applyManifests applies an install, and deletes it when the test ends. Its CRDs stay, and so does its namespace.
func applyManifests(b *harness.Bed, manifests string, flags ...string) {
	b.Helper()
	_, err := b.Kubectl(b.Ctx, manifests, append([]string{"apply", "-f-"}, flags...)...)
	b.Must(err)
	b.Cleanup(func() {
		documents := slices.DeleteFunc(strings.Split(manifests, "\n---\n"), func(document string) bool {
			return strings.Contains(document, "\nkind: CustomResourceDefinition") || strings.Contains(document, "\nkind: Namespace")
		})
		_, err := b.Kubectl(b.Ctx, strings.Join(documents, "\n---\n"), "delete", "--ignore-not-found", "--wait=false", "-f-")
		b.Must(err)
	})
	b.Must(harness.WaitForAdmissionPolicies(b.Ctx, b.Cluster))
}

// startPod runs the pod of one of the install's Deployments, until the test ends.
func startPod(b *harness.Bed, deployment string) *testbed.Upkeep {
	b.Helper()
	pod := harness.Get[appsv1.Deployment](b.In(b.Home), kube.Deployments, deployment).Spec.Template.Spec
	u, err := b.StartUpkeep(b.Ctx, binary, pod.Containers[0].Args[0], b.Account(pod.ServiceAccountName), b.PodEnv(pod)...)
	b.Must(err)
	b.Cleanup(u.Kill)
	return u
}

// start does for an install what the kubelet, or Knative, would. It returns the account of scale.
func start(b *harness.Bed, mode string) (scalesAccount string) {
	b.Helper()
	if mode == "standalone" {
		startPod(b, "upkeep")
		return "upkeep"
	}
	harness.StartKnative(b, binary)
	return "upkeep-scale"
}

// checkGuarded checks that an account may resize a Deployment, and may not change its image.
func checkGuarded(b *harness.Bed, account string) {
	b.Helper()
	b.Deployment("guarded", 1)
	as := "--as=system:serviceaccount:" + b.Home + ":" + account
	b.Run("patch", "deployment", "guarded", as, "-p", `{"spec": {"replicas": 2}}`)
	out, _ := b.Kubectl(b.Ctx, "", "set", "image", "deployment/guarded", "main=other", "-n", b.NS, as)
	b.Contains(out, "scale may change nothing but sizes")
}

// checkHomeIsSkipped checks that a cluster-wide policy puts the test's namespace to sleep, and not Upkeep's own.
func checkHomeIsSkipped(b *harness.Bed) {
	b.Helper()
	home := b.In(b.Home)
	for _, in := range []*harness.Bed{b, home} {
		in.Deployment("idle", 2, "sleeper: "+b.NS)
	}
	slot := harness.SlotIn(2 * time.Second)
	b.Policy("ClusterScaleSchedule", b.NS, `namespaceSelector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]},
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {matchLabels: {sleeper: %s}}}],
  rules: [{name: night, %s, replicas: 0}]`, b.NS, harness.OnceAt(slot))
	b.RequireSetUpBefore(slot)
	b.Eventually("the policy's Events", func() any { return slices.Contains(b.In("default").Events(b.NS), "Normal Scaled") }, true)
	b.Equal("size in the test's namespace", b.Replicas("idle"), 0)
	b.Equal("size at home", home.Replicas("idle"), 2)
}
