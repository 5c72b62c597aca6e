package monitoring

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

var configMaps = kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps"}

func TestTheStackSelectsWhatIsInstalled(t *testing.T) {
	stack := harness.New(t, cluster).In(stackNamespace)
	// These selectors are the defaults of the stack's Prometheus and of its Grafana's sidecar.
	stack.Contains(stack.Run("get", "prometheusrules,podmonitors", "-o=name", "-l", "release="+stackRelease),
		"prometheusrule.monitoring.coreos.com/upkeep", "podmonitor.monitoring.coreos.com/upkeep")
	dashboard := stack.Run("get", "configmaps", "-l", "grafana_dashboard=1", `-o=jsonpath={.items[*].data.upkeep\.json}`)
	stack.Equal("the dashboard", dashboard, string(readFile(stack, shipped("dashboard.json"))))
}

func TestTheStacksValuesNameTheInstalledConfig(t *testing.T) {
	type stackValues struct {
		StateMetrics struct {
			CustomResourceState struct{ Name, Key string }
		} `json:"kube-state-metrics"`
	}
	stack := harness.New(t, cluster).In(stackNamespace)
	mount := decodeFile[stackValues](stack, shipped("stack-values.yaml")).StateMetrics.CustomResourceState
	configMap := harness.Get[corev1.ConfigMap](stack, configMaps, mount.Name)
	config := readFile(stack, shipped("kube-state-metrics.yaml"))
	stack.Equal("the mounted file", configMap.Data[mount.Key], string(config))
}

func TestStateMetricsCoversEveryKindAndMayWatchIt(t *testing.T) {
	b := harness.New(t, cluster)
	mayWatch := func(resource string) {
		b.Helper()
		b.Contains(b.Run("auth", "can-i", "watch", resource, "-A", "--as="+stateMetricsUser), "yes")
	}
	mayWatch("customresourcedefinitions")
	configured := shippedStateMetrics(b)
	for _, kind := range policy.Kinds {
		mayWatch(kind.Plural + "." + kind.Group)
		hasMetrics := slices.ContainsFunc(configured, func(r resourceConfig) bool {
			return r.GroupVersionKind.Kind == kind.Kind
		})
		b.Equal(kind.Kind+" is in kube-state-metrics.yaml", hasMetrics, true)
	}
}

// If only this test fails, the chart's copies may be old: run hack/chart-files.sh.
func TestTheChartGivesTheSameObjectsAsTheKustomization(t *testing.T) {
	b := harness.New(t, cluster)
	requireSameObjects(b, renderChart(b), b.Run("kustomize", shipped("")))
}

func TestTheStackMayHaveAnotherReleaseAndNamespace(t *testing.T) {
	b := harness.New(t, cluster)
	dir := b.TempDir()
	b.Must(os.CopyFS(dir, os.DirFS(shipped(""))))
	edits := strings.NewReplacer(
		"namespace: "+stackNamespace, "namespace: ops",
		"release: "+stackRelease, "release: prom",
	)
	kustomization := edits.Replace(string(readFile(b, shipped("kustomization.yaml"))))
	b.Must(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))

	fromChart := renderChart(b,
		"--set=monitoring.namespace=ops",
		"--set=monitoring.labels.release=prom",
		"--set=monitoring.stateMetricsAccount=prom-kube-state-metrics",
	)
	b.Contains(fromChart, "namespace: ops", "release: prom", "name: prom-kube-state-metrics")
	requireSameObjects(b, fromChart, b.Run("kustomize", dir))
}

func renderChart(b *harness.Bed, flags ...string) string {
	b.Helper()
	args := []string{
		"template", "upkeep", harness.Path("charts", "upkeep"), "--namespace=" + harness.Home,
		"--show-only=templates/monitoring.yaml", "--set=monitoring.enabled=true",
	}
	return runTool(b, "helm", append(args, flags...)...)
}

// requireSameObjects compares two manifests, whatever the order of their objects and fields.
func requireSameObjects(b *harness.Bed, fromChart, fromKustomize string) {
	b.Helper()
	normalize := func(manifest string) (documents []string) {
		for _, object := range b.Parse(manifest) {
			document, err := yaml.Marshal(object.Object)
			b.Must(err)
			documents = append(documents, string(document))
		}
		slices.Sort(documents)
		return documents
	}
	got, want := normalize(fromChart), normalize(fromKustomize)
	b.Equal("the number of the chart's objects", len(got), len(want))
	for i := range want {
		b.Equal("the chart's object", got[i], want[i])
	}
}
