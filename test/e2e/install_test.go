package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/santhosh-tekuri/jsonschema/v6"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestEveryPodIsRestrictedAndProbed(t *testing.T) {
	labels := map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	b := harness.New(t, cluster).Namespace("restricted", labels)
	templates := 0
	for _, install := range []string{"knative", "eventing", "standalone"} {
		manifests := b.Run("kustomize", harness.Path("config", install))
		for _, object := range b.Parse(manifests) {
			podSpec, found, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec")
			if found {
				templates++
				checkPodSpec(b, install, podSpec)
			}
		}
	}
	b.Equal("pod templates", templates, 7)
}

// checkPodSpec also asks the API server whether it would admit such a pod in the bed's namespace.
func checkPodSpec(b *harness.Bed, install string, podSpec map[string]any) {
	b.Helper()
	// A Knative Service has this field, but a pod does not.
	delete(podSpec, "timeoutSeconds")
	encoded, err := json.Marshal(podSpec)
	b.Must(err)
	spec := string(encoded)
	if install == "knative" {
		// Knative would fill in the probes' port.
		spec = strings.ReplaceAll(spec, `"httpGet":{`, `"httpGet":{"port":8080,`)
	}
	b.Contains(spec, `"readOnlyRootFilesystem":true`, "/health/readiness", "/health/liveness", `"requests"`)
	pod := fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":%s}`, spec)
	b.Must(b.Try(b.Config, pod, metav1.DryRunAll))
}

// The package makes the standalone install on a cluster that has never seen Upkeep.
// Its binary then does the chores, as the account of that install.
func TestThePackageWorksOutsideTheCheckout(t *testing.T) {
	fresh, err := testbed.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fresh.Stop)
	b := harness.New(t, fresh)
	dir := t.TempDir()
	b.Shell(dir, `
		make -C "$1" dist DIST="$PWD"
		tar xzf upkeep-*.tar.gz --strip-components=1
		config/deploy.sh standalone example.com/upkeep:v1`, harness.Path())
	b.Run("wait", "--for=condition=Established", "crd", "--all")
	b.Must(fresh.StartControllers(b.Ctx, testbed.Controllers))
	pod := harness.Get[appsv1.Deployment](b.In(harness.Home), kube.Deployments, "upkeep").Spec.Template.Spec
	container := pod.Containers[0]
	b.Equal("image", container.Image, "example.com/upkeep:v1")
	packagedBinary := filepath.Join(dir, "upkeep")
	account := b.Account(pod.ServiceAccountName)
	u, err := fresh.StartUpkeep(b.Ctx, packagedBinary, container.Args[0], account, b.PodEnv(pod)...)
	b.Must(err)
	defer u.Kill()
	b.CheckThreeChores()
	b.Equal("whether a request was forbidden", strings.Contains(u.Output(), "forbidden"), false)
}

func TestFuncYAMLPassesKnativesSchema(t *testing.T) {
	dir := os.Getenv("UPKEEP_UPSTREAM_SCHEMAS")
	if dir == "" {
		t.Skip("UPKEEP_UPSTREAM_SCHEMAS is not set")
	}
	b := harness.New(t, cluster)
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(dir, "func_yaml-schema.json"))
	b.Must(err)
	text, err := os.ReadFile(harness.Path("func.yaml"))
	b.Must(err)
	var function any
	b.Must(yaml.Unmarshal(text, &function))
	b.Must(schema.Validate(function))
}

// The runtime of `func` finds these methods by their signatures.
type funcInstance interface {
	Handle(context.Context, cloudevents.Event) (*cloudevents.Event, error)
	Start(context.Context, map[string]string) error
	Stop(context.Context) error
	Ready(context.Context) (bool, error)
	Alive(context.Context) (bool, error)
}

func TestTheRootPackageAsFuncDrivesIt(t *testing.T) {
	b := harness.New(t, cluster)
	t.Setenv("KUBECONFIG", cluster.Kubeconfig)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1m}`)
	b.FinishedJob("report", batchv1.JobComplete, time.Now().Add(-time.Hour))
	ping := cloudevents.New()
	ping.SetType("dev.knative.sources.ping")

	var f funcInstance = upkeep.New()
	_, err := f.Handle(b.Ctx, ping)
	var result *cehttp.Result
	if !errors.As(err, &result) {
		t.Fatalf("before Start, Handle returned %v; want a result with a status", err)
	}
	b.Equal("status before Start", result.StatusCode, http.StatusServiceUnavailable)

	b.Must(f.Start(b.Ctx, nil))
	ready, _ := f.Ready(b.Ctx)
	b.Equal("ready", ready, true)
	alive, _ := f.Alive(b.Ctx)
	b.Equal("alive", alive, true)
	reply, err := f.Handle(b.Ctx, ping)
	b.Must(err)
	b.Equal("whether there was a reply event", reply != nil, false)
	b.Equal("Jobs", b.Names(kube.Jobs), "[]")

	b.Must(f.Stop(b.Ctx))
	ready, _ = f.Ready(b.Ctx)
	b.Equal("ready after Stop", ready, false)
}
