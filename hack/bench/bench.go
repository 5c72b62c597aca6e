package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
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
	// isApplied has objects created by a server-side apply, so that Upkeep hands each size back at once.
	isApplied bool
	// function is the one that has been started.
	function string

	// settled is when the install no longer counts as new.
	settled time.Time
	// other is the control plane that runs beside this one, if any does.
	other *bench

	readPod sync.Once
	pod     *corev1.Pod
}

// newBench starts a control plane. If that fails, it stops the one that is running, unless that is nil.
func newBench(ctx context.Context, running *bench) *bench {
	cluster, err := testbed.Start(ctx, inRoot("config/crd"), inRoot("test/harness/crds/knative.yaml"))
	b := &bench{Cluster: cluster, ctx: ctx, other: running}
	b.must(err)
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
	return b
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
	for _, running := range []*bench{b, b.other} {
		if running != nil && running.Cluster != nil {
			running.Stop()
		}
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

func (b *bench) useServerSideApply() {
	b.isApplied = true
	b.variant = ", applied server-side"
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
	const manager = "bench"
	client := b.dynamic.Resource(resource.GVR()).Namespace(object.GetNamespace())
	if b.isApplied {
		_, err := client.Apply(b.ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: manager})
		return err
	}
	_, err := client.Create(b.ctx, object, metav1.CreateOptions{FieldManager: manager})
	return err
}
