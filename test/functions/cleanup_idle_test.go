package functions

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// A preview is a Namespace under maxIdle, in a cluster whose controllers make real revisions.
type preview struct {
	*harness.Rig
	// seen is the last deploy, as the latest sweep had it.
	seen time.Time
}

func newPreview(t *testing.T) *preview {
	b := onOwnCluster(t, testbed.Controllers+",deployment-controller,statefulset-controller")
	b.Run("apply", "-f", harness.Path("config", "kinds", "cleanup-namespaces.yaml"))
	b.Policy("ClusterCleanupPolicy", "previews", `namespaceSelector: {},
  resources: [{apiVersion: v1, kind: Namespace, namePattern: %s, maxIdle: 3d, notice: 1d}]`, b.NS)
	awaitRight(b, "list", "controllerrevisions", "--as=system:serviceaccount:"+harness.Home+":upkeep-cleanup")
	p := &preview{Rig: harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New)}
	p.seen = p.Sweep()
	return p
}

// deploy applies as a GitOps controller does.
func (p *preview) deploy(kind, image string) {
	manifest := fmt.Sprintf(`---
{apiVersion: apps/v1, kind: %s, metadata: {name: web, namespace: %s}, spec: {replicas: 2,
  selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: %[3]q}]}}}}`,
		kind, p.NS, image)
	_, err := p.Kubectl(p.Ctx, manifest, "apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-f-")
	p.Must(err)
	p.awaitControllers()
}

func (p *preview) awaitControllers() {
	p.Eventually("whether the controllers have seen all", func() any {
		return p.Run("get", "deploy,sts", "-o=jsonpath={.items[*].metadata.generation}") ==
			p.Run("get", "deploy,sts", "-o=jsonpath={.items[*].status.observedGeneration}")
	}, true)
}

// isDeploy reports whether an action puts the announcement off.
func (p *preview) isDeploy(action func()) bool {
	time.Sleep(time.Second) // the server's times are whole seconds
	action()
	p.awaitControllers()
	before := p.seen
	p.seen = p.Sweep()
	return p.seen.After(before)
}

func TestMaxIdleCountsFromTheLastDeploy(t *testing.T) {
	p := newPreview(t)
	scaler := harness.NewRig(p.Bed, p.Account("upkeep-scale"), scale.New)
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		p.Policy("ScaleSchedule", "office", `targets: [{apiVersion: apps/v1, kind: %s, name: web}], %s`, kind, office)
		for _, step := range []struct {
			what     string
			action   func()
			isDeploy bool
		}{
			{"a new workload", func() { p.deploy(kind, "shop:1") }, true},
			{"the same manifest", func() { p.deploy(kind, "shop:1") }, false},
			{"a night", func() { scaler.At("Mon 20:00").Ping() }, false},
			{"a re-apply that wakes it", func() { p.deploy(kind, "shop:1") }, false},
			{"kubectl scale", func() { p.Run("scale", kind+"/web", "--replicas=5") }, false},
			{"a label", func() { p.Run("label", kind+"/web", "team=a") }, false},
			{"a new image", func() { p.deploy(kind, "shop:2") }, true},
			{"a rollback", func() { p.deploy(kind, "shop:1") }, true},
			{"the same manifest after that", func() { p.deploy(kind, "shop:1") }, false},
			{"a morning after that", func() { scaler.At("Tue 08:00").Ping() }, false},
		} {
			p.Equal(fmt.Sprintf("whether %s is a deploy of a %s", step.what, kind), p.isDeploy(step.action), step.isDeploy)
		}
	}

	isDeleted := func() bool { return harness.Get[kube.Metadata](p.Bed, kube.Namespaces, p.NS).DeletionTimestamp != nil }
	p.AtTime(p.seen).Sweep()
	p.Equal("the Events that its team sees", p.Events(p.NS), "[Warning Expiring]")
	time.Sleep(3 * time.Second)
	p.deploy("Deployment", "shop:3")
	p.Sweep()
	p.Equal("the announcement after a deploy", deletingAt(p.Bed, kube.Namespaces, p.NS), "")

	p.Run("delete", "deployments,statefulsets,replicasets,controllerrevisions", "--all")
	goes := p.At("Mon 10:00").Sweep()
	p.Equal("the announcement for a namespace with no workload", deletingAt(p.Bed, kube.Namespaces, p.NS), "Thu 10:00:01")
	p.Refuse(http.MethodGet, "/controllerrevisions")
	_, _ = p.AtTime(goes).TryPass("")
	p.Equal("whether it is deleted while its deploys cannot be read", isDeleted(), false)
}

func TestADeployAtTheLastMomentKeepsAnIdleNamespace(t *testing.T) {
	p := newPreview(t)
	isDeleted := func() bool { return harness.Get[kube.Metadata](p.Bed, kube.Namespaces, p.NS).DeletionTimestamp != nil }
	p.deploy("Deployment", "shop:0")
	goes := p.AtTime(p.Sweep()).Sweep()
	time.Sleep(3 * time.Second)
	// Revisions are the last that the pass reads of deploys.
	p.Before(http.MethodGet, "/controllerrevisions", func() { p.deploy("Deployment", "shop:1") })
	p.AtTime(goes).Sweep()
	p.Equal("whether it is deleted", isDeleted(), false)

	p.AtTime(p.AtTime(goes.Add(time.Minute)).Sweep()).Sweep()
	p.Equal("whether it is deleted once it has been idle again", isDeleted(), true)
}
