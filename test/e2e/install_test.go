package e2e

import (
	"bytes"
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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestEveryPodIsRestrictedAndProbed(t *testing.T) {
	b := harness.New(t, cluster).Namespace("restricted", map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	pods := 0
	for _, install := range []string{"knative", "eventing", "standalone"} {
		for _, object := range b.Parse(b.Run("kustomize", harness.Path("config", install))) {
			if spec, ok, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec"); ok {
				pods++
				delete(spec, "timeoutSeconds") // Knative's own
				text, _ := json.Marshal(spec)
				if install == "knative" { // which fills in the probes' port
					text = bytes.ReplaceAll(text, []byte(`"httpGet":{`), []byte(`"httpGet":{"port":8080,`))
				}
				b.Contains(string(text), `"readOnlyRootFilesystem":true`, "/health/readiness", "/health/liveness", `"requests"`)
				b.Must(b.Try(b.Config, fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":%s}`, text), "All"))
			}
		}
	}
	b.Equal("pod templates", pods, 7)
}

// The package installs standalone on a cluster that has never seen Upkeep, and its binary does the chores as that account.
func TestThePackageWorksOutsideTheCheckout(t *testing.T) {
	fresh, err := testbed.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fresh.Stop)
	b, dir := harness.New(t, fresh), t.TempDir()
	b.Shell(dir, `make -C "$1" dist DIST="$PWD"; tar xzf upkeep-*.tar.gz --strip-components=1; config/deploy.sh standalone example.com/upkeep:v1`, harness.Path())
	b.Run("wait", "--for=condition=Established", "crd", "--all")
	b.Must(fresh.StartControllers(b.Ctx, testbed.Controllers))
	pod := harness.Get[appsv1.Deployment](b.In(harness.Home), kube.Deployments, "upkeep").Spec.Template.Spec
	b.Equal("image", pod.Containers[0].Image, "example.com/upkeep:v1")
	u, err := fresh.StartUpkeep(b.Ctx, filepath.Join(dir, "upkeep"), pod.Containers[0].Args[0], b.Account(pod.ServiceAccountName), harness.PodEnv(pod)...)
	b.Must(err)
	defer u.Kill()
	threeChores(b, 2*time.Second)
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
	var result *cehttp.Result
	_, err := f.Handle(b.Ctx, ping)
	b.Equal("503 before Start", errors.As(err, &result) && result.StatusCode == http.StatusServiceUnavailable, true)
	b.Must(f.Start(b.Ctx, nil))
	ready, _ := f.Ready(b.Ctx)
	alive, _ := f.Alive(b.Ctx)
	reply, err := f.Handle(b.Ctx, ping)
	b.Equal("ready, alive, no reply event, error, Jobs", []any{ready, alive, reply == nil, err, b.Names(kube.Jobs)}, "[true true true <nil> []]")
	b.Must(f.Stop(b.Ctx))
	ready, _ = f.Ready(b.Ctx)
	b.Equal("ready after Stop", ready, false)
}
