package admission

import (
	"encoding/json"
	"strings"
	"testing"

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
