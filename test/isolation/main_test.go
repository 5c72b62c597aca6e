// Package isolation tests that nothing which one tenant writes, and nothing that is stuck in its
// namespace, fails a sweep or holds up another. The webhooks are real ones.
//
// The admission policies are not installed, so every policy here is as one that was stored before the limits.
package isolation

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	cluster *testbed.Cluster
	binary  string
)

func TestMain(m *testing.M) {
	harness.Main(m, &cluster, func(ctx context.Context) error {
		if _, err := cluster.Kubectl(ctx, "", "create", "namespace", harness.Home); err != nil {
			return err
		}
		account := harness.Path("config", "standalone", "account.yaml")
		if _, err := cluster.Kubectl(ctx, "", "apply", "-f", account); err != nil {
			return err
		}
		binary = filepath.Join(cluster.Dir, "upkeep")
		return errors.Join(testbed.Build(binary), harness.Install(ctx, cluster, "rbac"))
	})
}

const (
	web         = `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]`
	everything  = `targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}]`
	night       = `rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`
	jobTemplate = `template: {apiVersion: batch/v1, kind: Job, spec: {template: ` + harness.PodTemplate + `}}`
)

func scaling(t *testing.T) *harness.Rig {
	b := harness.New(t, cluster)
	return harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
}

// neighbour returns another namespace, whose Deployment "web" should go to 0 at 20:00.
func neighbour(b *harness.Bed) *harness.Bed {
	other := harness.New(b.T, cluster)
	other.Deployment("web", 3)
	other.Policy("ScaleSchedule", "night", web+", "+night)
	return other
}

// addDeployments creates that many, side by side.
func addDeployments(b *harness.Bed, count int) {
	b.Helper()
	b.Deployment("web-0", 3)
	first := harness.Get[appsv1.Deployment](b, kube.Deployments, "web-0")
	var copies []*appsv1.Deployment
	for i := 1; i < count; i++ {
		named := metav1.ObjectMeta{Namespace: b.NS, Name: fmt.Sprint("web-", i)}
		copies = append(copies, &appsv1.Deployment{ObjectMeta: named, Spec: *first.Spec.DeepCopy()})
	}
	b.Must(kube.Each(b.Kube, copies, func(d *appsv1.Deployment) error { return b.Kube.Create(b.Ctx, kube.Deployments, d) }))
}

func scaleStatus(b *harness.Bed, name string) v1alpha1.ScaleScheduleStatus {
	b.Helper()
	return harness.Get[v1alpha1.ScaleSchedule](b, policy.ScaleSchedules, name).Status
}

// list returns the inside of a flow-style list of that many items, each the format with its number.
func list(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ", ")
}
