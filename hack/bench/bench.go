package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// A bench is the control plane of one part.
// Its methods end the program on an error, since no figure would mean anything after that.
type bench struct {
	*testbed.Cluster
	ctx     context.Context
	dynamic dynamic.Interface
	// variant is added to the first column of each row, to say how this part's setup differs.
	variant string
	// standalone selects `upkeep run`, whose own writes come back to it as events, instead of `upkeep serve`.
	standalone   bool
	hasAdmission bool
	// isMinimal leaves the API server as little to do as can be, so that Upkeep's own cost shows.
	isMinimal bool
	// function is the one that has been started.
	function string

	// settled is when the install no longer counts as new.
	settled time.Time

	readPod sync.Once
	pod     *corev1.Pod
}

func onFreshCluster(run func(*bench)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := testbed.Start(ctx, inRoot("config/crd"), inRoot("test/harness/crds/knative.yaml"))
	b := &bench{Cluster: cluster, ctx: ctx}
	b.must(err)
	defer cluster.Stop()
	config := rest.CopyConfig(cluster.Config)
	config.QPS = -1
	b.dynamic, err = dynamic.NewForConfig(config)
	b.must(err)

	b.kubectl("create", "namespace", "upkeep-system")
	b.kubectl("apply", "-k", inRoot("config/rbac"))
	// Upkeep sets alarms only where there is a heartbeat, and their cost belongs in the figures.
	b.kubectl("apply", "-n", "upkeep-system", "-f", inRoot("triggers/heartbeat.yaml"))
	// An install that is new gets extra sweeps, which do not belong in them.
	b.kubectl("patch", "pingsource", "upkeep-heartbeat", "-n", "upkeep-system", "--subresource=status", "--type=merge",
		"-p", `{"status": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]}}`)
	b.settled = time.Now().Add(install.SettleTime)
	run(b)
}

func inRoot(path string) string {
	return filepath.Join(testbed.Root(), path)
}

// must stops the cluster and ends the program if there is an error, or if the user has interrupted the run.
func (b *bench) must(err error) {
	if b.ctx.Err() != nil {
		err = b.ctx.Err()
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "bench:", err)
	if b.Cluster != nil {
		b.Stop()
	}
	os.Exit(1)
}

func (b *bench) kubectl(args ...string) string {
	out, err := b.Kubectl(b.ctx, "", args...)
	b.must(err)
	return strings.TrimSpace(out)
}

func (b *bench) installAdmissionPolicies() {
	b.kubectl("apply", "-k", inRoot("config/admission"))
	b.variant = ", with admission policies"
	b.hasAdmission = true
}

func (b *bench) useStandalone() {
	b.standalone = true
	b.variant = ", under `upkeep run`"
}

func (b *bench) useMinimalObjectsAsAdministrator() {
	b.isMinimal = true
	b.variant = ", as an administrator"
}

func itemName(i int) string {
	return fmt.Sprint("item-", i)
}

// create makes an object in the default namespace, from YAML that needs no apiVersion or kind.
func (b *bench) create(resource kube.Resource, format string, args ...any) error {
	return b.createIn(metav1.NamespaceDefault, resource, format, args...)
}

func (b *bench) createIn(namespace string, resource kube.Resource, format string, args ...any) error {
	var object unstructured.Unstructured
	b.must(yaml.Unmarshal(fmt.Appendf(nil, format, args...), &object.Object))
	object.SetGroupVersionKind(resource.GVR().GroupVersion().WithKind(resource.Kind))
	object.SetNamespace(namespace)
	return b.createObject(resource, &object)
}

func (b *bench) createObject(resource kube.Resource, object *unstructured.Unstructured) error {
	// Under Upkeep's own field manager, the objects would look like some that it has resized.
	options := metav1.CreateOptions{FieldManager: "bench"}
	_, err := b.dynamic.Resource(resource.GVR()).Namespace(object.GetNamespace()).Create(b.ctx, object, options)
	return err
}
