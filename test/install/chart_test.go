package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestTheChartInEachMode(t *testing.T) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			b := newBed(t)
			home := b.In(b.Home)
			installChart(b, "--set", "mode="+mode)
			t.Run("works", func(t *testing.T) {
				b := harness.New(t, cluster)
				b.Home = home.NS
				account := start(b, mode)
				b.CheckThreeChores()
				// A wider role does not free the account from its guards.
				b.Run("create", "rolebinding", "wide", "--clusterrole=cluster-admin", "--serviceaccount="+b.Home+":"+account)
				checkGuarded(b, account)
				checkHomeIsSkipped(b)
			})

			helm(b, "upgrade", "upkeep", chart, "--reuse-values", "--set", "image.tag=v2,sources=none,functions.backup.enabled=false")
			running := home.Run("get", "deployments,services.serving.knative.dev,apiserversources", "-o", "yaml")
			b.Contains(running, "image: upkeep:v2")
			for _, gone := range []string{"upkeep:latest", "backup", "kind: ApiServerSource"} {
				b.Equal("whether the upgrade has left "+gone, strings.Contains(running, gone), false)
			}

			b.Policy("CleanupPolicy", "stays", `succeeded: {ttl: 1h}`)
			uninstall(b)
			b.Equal("policies", b.Names(policy.CleanupPolicies), "[stays]")
			left := home.Run("get", "-o", "name", "serviceaccounts,deployments,services.serving.knative.dev,triggers,brokers,"+
				"clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings")
			b.Equal("whether anything of Upkeep's is left in\n"+left, strings.Contains(left, "upkeep"), false)
		})
	}
}

func TestTheChartInstallsOnABareCluster(t *testing.T) {
	bare, err := testbed.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bare.Stop)
	b := harness.New(t, bare)
	b.Contains(helm(b, "install", "upkeep", chart, "--create-namespace"), "in mode standalone", "set image.repository")
	b.Run("wait", "--for=condition=Established", "crd", "--all")
	b.Equal("Deployments", b.In(b.Home).Names(kube.Deployments), "[upkeep]")
	b.Equal("policies", b.Names(policy.ScaleSchedules), "[]")
}

// render returns what the chart gives on a cluster that serves nothing but what the flags name.
func render(b *harness.Bed, flags ...string) (string, error) {
	return b.In(b.Home).Helm(b.Kubeconfig, append([]string{"template", "upkeep", chart, "--kube-version=1.32.0"}, flags...)...)
}

// byName returns each object as YAML, less what only one way to install has.
func byName(b *harness.Bed, manifests string) map[string]string {
	objects := map[string]string{}
	// Only the chart can put its namespace into an expression.
	manifests = strings.ReplaceAll(manifests, "serviceaccount:upkeep-system:", "serviceaccount:"+b.Home+":")
	for _, object := range b.Parse(manifests) {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/resource-policy")
		// An overlay gives a namespace to the cluster-scoped kinds that kustomize does not know. The server drops it.
		if strings.HasPrefix(object.GetKind(), "ValidatingAdmission") {
			object.SetNamespace("")
		}
		text, err := yaml.Marshal(object)
		b.Must(err)
		// Kustomize adds empty lines to some expressions.
		objects[object.GetKind()+" "+object.GetName()] = strings.ReplaceAll(string(text), "\n\n", "\n")
	}
	delete(objects, "Namespace "+b.Home)
	return objects
}

func TestTheChartEqualsTheKustomizeInstalls(t *testing.T) {
	b := newBed(t)
	for _, mode := range modes {
		for values, components := range map[string]string{
			"sources=apiserver":             "",
			"sources=none":                  "config/pings-only",
			"functions.spread.enabled=true": "config/spread/" + mode,
		} {
			rendered, err := render(b, "--set", "mode="+mode+","+values)
			b.Must(err)
			built := overlay(b, "{namespace: %s, resources: [config/%s], components: [%s], images: [{name: upkeep, newTag: latest}]}",
				b.Home, mode, components)
			fromChart, fromKustomize := byName(b, rendered), byName(b, built)
			for name := range sets.KeySet(fromChart).Union(sets.KeySet(fromKustomize)) {
				if fromChart[name] != fromKustomize[name] {
					t.Errorf("%s, %s: the chart has\n%s\nand kustomize\n%s", mode, values, fromChart[name], fromKustomize[name])
				}
			}
			b.Equal("whether upkeep-system is still named", strings.Contains(rendered, "upkeep-system"), false)
		}
	}
}

func TestAutoTakesTheFirstModeThatTheClusterServes(t *testing.T) {
	b := newBed(t)
	const eventing, serving = "eventing.knative.dev/v1/Broker", "serving.knative.dev/v1/Service"
	for served, mode := range map[string]string{
		eventing + "," + serving: "knative",
		eventing:                 "eventing",
		serving:                  "standalone",
	} {
		auto, err := render(b, "--api-versions", served)
		b.Must(err)
		chosen, err := render(b, "--set", "mode="+mode)
		b.Must(err)
		b.Equal("whether "+served+" gives "+mode, auto == chosen, true)
	}
	b.Contains(helm(b, "install", "upkeep", chart, "--dry-run=server", "--take-ownership"), "in mode knative")
}

func TestBadValuesAreRefusedWithTheirCause(t *testing.T) {
	b := newBed(t)
	for values, cause := range map[string]string{
		"mode=serverless":                  "/mode",
		"source=none":                      "'source' not allowed",
		"heartbeat=10m":                    "/heartbeat",
		"functions.scael.enabled=true":     "scael",
		"image.repository=upkeep:v1":       "/image/repository",
		"sink=broker":                      "/sink",
		"scale.kinds[0]=kedaa":             `"kedaa" is not a built-in name`,
		"scale.kinds[0].group=example.com": "resource",
		"backup.kinds[0].group=*,backup.kinds[0].resource=*":                                           "/backup/kinds/0",
		"functions.scale.enabled=false,functions.cleanup.enabled=false,functions.backup.enabled=false": "no function is enabled",
	} {
		_, err := render(b, "--set", values)
		b.Contains(fmt.Sprint(err), cause)
	}
}

const allValues = `
heartbeat: "*/5 * * * *"
scale: {kinds: [keda, {group: example.com, resource: caches}, {group: example.com, resource: queues, sleepPath: .spec.paused}]}
cleanup: {kinds: [pods, {group: "", resource: configmaps}, {group: "", resource: namespaces}]}
backup: {kinds: [{group: example.com, resource: dumps}]}
image: {repository: "localhost:5000/team/upkeep", tag: 20270101, pullSecrets: [{name: registry}]}
resources: {limits: {memory: 1Gi}}
nodeSelector: {pool: system}
tolerations: [{key: dedicated, operator: Exists}]
env: [{name: UPKEEP_ALARM_LEAD, value: 30s}]
sink: http://events.example.com/in
chat: {secretName: slack}
networkPolicy: {enabled: true}`

func TestEveryValueTakesEffect(t *testing.T) {
	b := newBed(t)
	home := b.In(b.Home)
	values := filepath.Join(t.TempDir(), "values.yaml")
	b.Must(os.WriteFile(values, []byte(allValues), 0o600))
	installChart(b, "--set", "mode=eventing", "--values", values)

	b.Contains(home.Run("get", "deployment", "upkeep-scale", "-o", "yaml"), "image: localhost:5000/team/upkeep:20270101",
		"name: registry", "memory: 1Gi", "pool: system", "key: dedicated", "value: 30s",
		"value: http://events.example.com/in", "name: slack")
	b.Equal("heartbeat", home.Run("get", "pingsource", "upkeep-heartbeat", "-o", "jsonpath={.spec.schedule}"), "*/5 * * * *")
	b.Contains(home.Run("get", "networkpolicy", "upkeep", "-o", "yaml"), "knative-eventing", "port: 9464")

	may := func(function string, question ...string) func() any {
		as := "--as=system:serviceaccount:" + b.Home + ":upkeep-" + function
		return func() any {
			_, err := b.Kubectl(b.Ctx, "", append([]string{"auth", "can-i", as}, question...)...)
			return err == nil
		}
	}
	b.Eventually("cleanup's right", may("cleanup", "delete", "configmaps"), true)
	b.Equal("backup's right to cleanup's kind", may("backup", "delete", "configmaps")(), false)
	b.Equal("cleanup's right to change Pods", may("cleanup", "patch", "pods")(), false)
	b.Contains(b.Run("get", "clusterrole", "upkeep-cleanup", "-o", "yaml"), "pods", "volumesnapshots", "dumps")
	b.Contains(b.Run("get", "clusterrole", "upkeep-scale", "-o", "yaml"), "caches/scale", "scaledobjects", "sleep:.spec.paused")
	b.Contains(b.Run("get", "clusterrole", "upkeep-backup", "-o", "yaml"), "dumps")
}
