package install

import (
	"fmt"
	"strings"
	"testing"

	"upkeep.dev/upkeep/test/harness"
)

const mutatingAPI = "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy"

func TestTheChartHasTheGitOpsPolicyInTheVersionThatIsServed(t *testing.T) {
	b := newBed(t)
	for served, version := range map[string]string{"v1beta1": "v1beta1", "v1": "v1", "v1beta1 v1": "v1"} {
		var flags []string
		for one := range strings.FieldsSeq(served) {
			flags = append(flags, "--api-versions", fmt.Sprintf(mutatingAPI, one))
		}
		rendered, err := render(b, flags...)
		b.Must(err)
		fromChart, fromKustomize := byName(b, rendered), byName(b, overlay(b, "components: [config/gitops/%s]", version))
		b.Equal("objects in the component", len(fromKustomize), 2)
		for name, want := range fromKustomize {
			b.Equal(name, fromChart[name], want)
		}
	}
	for _, flag := range []string{"--set=functions.scale.enabled=false", "--set-json=gitops.fieldManagers=[]"} {
		rendered, err := render(b, flag, "--api-versions", fmt.Sprintf(mutatingAPI, "v1"))
		b.Must(err)
		b.Equal("whether "+flag+" has the policy", strings.Contains(rendered, "upkeep-gitops"), false)
	}
}

func TestTheChartsManagersAreHeldUntilItIsUninstalled(t *testing.T) {
	b := newBed(t)
	installChart(b, "--set", "mode=standalone", "--set-json", `gitops.fieldManagers=["it's \"mine\""]`)
	b.Deployment("web", 0, "upkeep.dev/resized-by: office", `upkeep.dev/saved-replicas: "3"`)
	sizeAfterAWriteBy := func(manager string) func() any {
		return func() any {
			return b.Run("patch", "deployment/web", "--dry-run=server", "--field-manager", manager,
				"-p", `{"spec": {"replicas": 3}}`, "-o=jsonpath={.spec.replicas}")
		}
	}
	b.Eventually("the size under the chart's manager", sizeAfterAWriteBy(`it's "mine"`), "0")
	b.Equal("the size under one that it does not list", sizeAfterAWriteBy("kustomize-controller")(), "3")
	uninstall(b)
	b.Eventually("the size after an uninstall", sizeAfterAWriteBy(`it's "mine"`), "3")
}

// Argo CD renders the chart with `helm template`, and by default applies it on the client.
func TestNothingThatUpkeepWritesIsDriftFromTheChart(t *testing.T) {
	b := newBed(t)
	manifests, err := render(b, "--set", "mode=knative", "--api-versions", fmt.Sprintf(mutatingAPI, "v1beta1"))
	b.Must(err)
	applyManifests(b, manifests, "--field-manager=argocd-controller")
	content := func() []string {
		const fields = `{range .items[*]}{.kind} {.metadata.name} {.metadata.labels} {.metadata.annotations} {.spec} {.data}{"\n"}{end}`
		out, err := b.Kubectl(b.Ctx, manifests, "get", "-f-", "-o=jsonpath="+fields)
		b.Must(err)
		return strings.Split(out, "\n")
	}
	asApplied := content()
	b.Contains(strings.Join(asApplied, "\n"), "PingSource upkeep-heartbeat")
	harness.StartKnative(b, binary)
	b.CheckThreeChores()
	b.Contains(b.In(b.Home).Run("get", "pingsources", "-o=name"), "upkeep-alarm-")

	b.Equal("the chart's objects", content(), asApplied)
	// Argo CD would prune an object that it did not make, were that to have its tracking marks and no owner.
	owners := b.In(b.Home).Run("get", "pingsources", "-l", "upkeep.dev/alarm", "-o=jsonpath={.items[0].metadata.ownerReferences[*].name}")
	b.Equal("an alarm's owner", owners, "upkeep-heartbeat")
}
