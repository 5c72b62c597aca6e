package admission

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestScaleCanChangeNothingButSizes(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 3, "team: a")
	client, err := kube.New(b.Account("upkeep-scale"), kube.Options{})
	b.Must(err)
	for patch, want := range map[string]string{
		`{"spec": {"replicas": 1}, "metadata": {"labels": {"upkeep.dev/slot": "x"}}}`:     "allowed",
		`{"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "b"}]}}}}`: "upkeep-scale-guard",
		`{"spec": {"paused": true}}`: "upkeep-scale-guard",
		`{"metadata": {"annotations": {"deprecated.deployment.rollback.to": "1"}}}`: "upkeep-scale-guard",
		`{"metadata": {"labels": {"team": null}}}`:                                  "upkeep-scale-guard",
		`{"metadata": {"finalizers": ["example.com/stay"]}}`:                        "upkeep-scale-guard",
	} {
		b.Equal(patch, outcome(client.Patch(b.Ctx, b.Ref(kube.Deployments, "web"), json.RawMessage(patch), nil)), want)
	}
}

func TestScaleCanChangeOnlyWhatEachKindSleepsBy(t *testing.T) {
	b := harness.New(t, cluster)
	b.DaemonSet("it", "nodeSelector: {os: linux}")
	b.ScaledObject("it", "", "")
	b.Object(harness.PostgresClusters, "it", "", "instances: 1")
	b.Revision("web", "it", "")
	b.Object(harness.Caches, "it", "", "size: 1, runtime: {image: a}")
	b.Deployment("it", 1)
	client, err := kube.New(b.Account("upkeep-scale"), kube.Options{})
	b.Must(err)
	const declared = `metadata: {annotations: {upkeep.dev/sleep-path: .spec.runtime.paused}}, `
	for resource, patches := range map[kube.Resource]struct{ refused, allowed []string }{
		kube.DaemonSets: {
			refused: []string{
				`spec: {template: {spec: {nodeSelector: {os: null}}}}`,
				`spec: {template: {spec: {hostPID: true}}}`,
				`spec: {template: {metadata: {labels: {b: c}}}}`,
				`spec: {minReadySeconds: 1}`,
			},
			allowed: []string{
				`spec: {template: {spec: {nodeSelector: {upkeep.dev/asleep: "true"}}}}`,
				`spec: {template: {spec: {nodeSelector: {upkeep.dev/asleep: null}}}}`,
			},
		},
		harness.ScaledObjects: {
			refused: []string{`spec: {scaleTargetRef: {name: other}}`, `metadata: {annotations: {autoscaling.keda.sh/paused: "true"}}`},
			allowed: []string{`spec: {minReplicaCount: 1, maxReplicaCount: 2}`,
				`metadata: {annotations: {autoscaling.keda.sh/paused-replicas: "0"}}`},
		},
		harness.PostgresClusters: {
			refused: []string{`spec: {imageName: other}`, `metadata: {annotations: {cnpg.io/fencedInstances: "[]"}}`},
			allowed: []string{`spec: {instances: 2}`, `metadata: {annotations: {cnpg.io/hibernation: "on"}}`},
		},
		harness.Revisions: {
			// A label of ours would restart its pods.
			refused: []string{`metadata: {annotations: {autoscaling.knative.dev/class: a}}`, `metadata: {labels: {upkeep.dev/slot: a}}`},
			allowed: []string{`metadata: {annotations: {autoscaling.knative.dev/min-scale: "1", autoscaling.knative.dev/upkeep-slot: a}}`},
		},
		harness.Caches: {
			refused: []string{
				`spec: {runtime: {paused: true}}`,
				declared + `spec: {runtime: {paused: true, image: b}}`,
				declared + `spec: {runtime: {paused: true}, size: 2}`,
				declared + `spec: {runtime: {paused: {image: b}}}`,
				declared + `spec: {runtime: null}`,
				`metadata: {annotations: {upkeep.dev/sleep-path: .spec.size}}, spec: {size: 2}`,
			},
			allowed: []string{declared + `spec: {runtime: {paused: true}}`},
		},
		kube.Deployments: {
			refused: []string{
				`metadata: {annotations: {upkeep.dev/sleep-path: .spec.paused}}, spec: {paused: true}`,
				`spec: {template: {spec: {nodeSelector: {upkeep.dev/asleep: "true"}}}}`,
			},
		},
	} {
		try := func(patch string) any {
			body, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
			b.Must(err)
			return outcome(client.Patch(b.Ctx, b.Ref(resource, "it"), json.RawMessage(body), nil))
		}
		for _, patch := range patches.refused {
			b.Eventually(resource.Kind+" "+patch, func() any { return try(patch) }, "upkeep-scale-guard")
		}
		for _, patch := range patches.allowed {
			b.Equal(resource.Kind+" "+patch, try(patch), "allowed")
		}
	}
}

func TestAMutatingWebhookThatTheGuardRefusesIsNamedInTheStatus(t *testing.T) {
	b := harness.New(t, cluster)
	r := harness.NewRig(b, b.Account("upkeep-scale"), scale.New)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+office)
	r.MutatingWebhook("deployments", `[{"op": "add", "path": "/spec/minReadySeconds", "value": 5}]`)
	r.At("Mon 20:00").Ping()
	r.Equal("size", r.Replicas("web"), 3)
	ready := r.Ready(policy.ScaleSchedules, "office")
	r.Contains(ready, "False Forbidden", "If a mutating webhook added that, exempt Upkeep's account")
	r.Equal("whether it blames a missing right", strings.Contains(ready, "Custom resources"), false)

	// This is the other way out that the message names.
	r.Patch(r.Ref(kube.Deployments, "web"), `spec: {minReadySeconds: 5}`)
	r.At("Mon 20:01").Ping()
	r.Equal("size", r.Replicas("web"), 0)
}
