package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	sigsyaml "sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// PodTemplate is the least that a Job needs, in YAML's flow style.
const PodTemplate = `{spec: {restartPolicy: Never, containers: [{name: main, image: busybox}]}}`

// Parse splits YAML into objects.
func (b *Bed) Parse(text string) (objects []*unstructured.Unstructured) {
	b.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if b.Must(err); object.Object != nil {
			objects = append(objects, object)
		}
	}
}

var mappers sync.Map // by server

func (b *Bed) client(config *rest.Config, object *unstructured.Unstructured) dynamic.ResourceInterface {
	b.Helper()
	stored, _ := mappers.LoadOrStore(b.Config.Host, restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(b.Config))))
	mapper, kind := stored.(*restmapper.DeferredDiscoveryRESTMapper), object.GroupVersionKind()
	var mapping *meta.RESTMapping
	b.Eventually("finding "+kind.String(), func() any {
		var err error
		if mapping, err = mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
			mapper.Reset()
		}
		return err
	}, nil)
	objects := dynamic.NewForConfigOrDie(config).Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return objects
	}
	if object.GetNamespace() == "" {
		object.SetNamespace(b.NS)
	}
	return objects.Namespace(object.GetNamespace())
}

// Try applies YAML as that user, and returns the server's first refusal. Our own kinds are deleted when the test ends.
func (b *Bed) Try(config *rest.Config, text string, dryRun ...string) error {
	b.Helper()
	for _, object := range b.Parse(text) {
		_, err := b.client(config, object).Apply(b.Ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "test", Force: true, DryRun: dryRun})
		if err != nil {
			return err
		}
		if object.GroupVersionKind().Group == v1alpha1.GroupVersion.Group {
			b.Cleanup(func() { _ = b.client(b.Config, object).Delete(b.Ctx, object.GetName(), metav1.DeleteOptions{}) })
		}
	}
	return nil
}

// Apply formats YAML and applies it.
func (b *Bed) Apply(format string, args ...any) {
	b.Helper()
	b.Must(b.Try(b.Config, fmt.Sprintf(format, args...)))
}

// Policy applies one of our kinds; spec is the inside of a flow-style mapping.
func (b *Bed) Policy(kind, name, spec string, args ...any) {
	b.Helper()
	b.Apply("%s", PolicyYAML(kind, name, fmt.Sprintf(spec, args...)))
}

// PolicyYAML writes one of our kinds.
func PolicyYAML(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: upkeep.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

// Deployment applies a Deployment; labels is the inside of a flow-style mapping.
func (b *Bed) Deployment(name string, replicas int, labels ...string) {
	b.Helper()
	b.Workload("Deployment", name, replicas, labels...)
}

// Workload applies a Deployment or a StatefulSet.
func (b *Bed) Workload(kind, name string, replicas int, labels ...string) {
	b.Helper()
	b.Apply(`
apiVersion: apps/v1
kind: %s
metadata: {name: %s, labels: {%s}}
spec: {replicas: %d, selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: nginx}]}}}`,
		kind, name, strings.Join(labels, ", "), replicas)
}

// Replicas returns the size of a Deployment.
func (b *Bed) Replicas(name string) int32 {
	b.Helper()
	return *Get[appsv1.Deployment](b, kube.Deployments, name).Spec.Replicas
}

// Ref returns the address of an object in the bed's namespace, or of a cluster-scoped one of ours.
func (b *Bed) Ref(r kube.Resource, name string) kube.Ref {
	if r.ClusterScoped {
		return r.Ref("", name)
	}
	return r.Ref(b.NS, name)
}

// Get reads an object.
func Get[T any](b *Bed, r kube.Resource, name string) *T {
	b.Helper()
	object, err := kube.Get[T](b.Ctx, b.Kube, b.Ref(r, name))
	b.Must(err)
	return object
}

// Patch applies a merge patch that is written in YAML.
func (b *Bed) Patch(ref kube.Ref, format string, args ...any) {
	b.Helper()
	data, err := sigsyaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	b.Must(err)
	b.Must(b.Kube.Patch(b.Ctx, ref, json.RawMessage(data), nil))
}

// Names lists the objects of a resource, sorted.
func (b *Bed) Names(r kube.Resource) []string {
	b.Helper()
	names, err := kube.List(b.Ctx, b.Kube, r, kube.Query{Namespace: b.NS}, func(o *metav1.PartialObjectMetadata) (string, bool) { return o.Name, true })
	b.Must(err)
	slices.Sort(names)
	return names
}

// Condition returns "Status Reason: message", or "" if the object has no such condition.
func (b *Bed) Condition(r kube.Resource, name, kind string) string {
	b.Helper()
	c := meta.FindStatusCondition(Get[struct{ Status v1alpha1.PolicyStatus }](b, r, name).Status.Conditions, kind)
	if c == nil {
		return ""
	}
	return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
}

// Ready returns the Ready condition.
func (b *Bed) Ready(r kube.Resource, name string) string {
	b.Helper()
	return b.Condition(r, name, v1alpha1.ConditionReady)
}

// Events returns the Kubernetes Events about an object, as "Type Reason".
func (b *Bed) Events(name string) []string {
	b.Helper()
	events, err := kube.List(b.Ctx, b.Kube, kube.Events, kube.Query{Namespace: b.NS}, func(e *corev1.Event) (string, bool) {
		return e.Type + " " + e.Reason, e.InvolvedObject.Name == name
	})
	b.Must(err)
	slices.Sort(events)
	return events
}

// Job applies a Job for the real Job controller; spec is more of its spec.
func (b *Bed) Job(name string, spec ...string) {
	b.Helper()
	b.Apply("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s}\nspec: {template: %s, backoffLimit: 0, %s}", name, PodTemplate, strings.Join(spec, ", "))
}

// End ends a Job through its pods.
func (b *Bed) End(name string, phase corev1.PodPhase) {
	b.Helper()
	b.Must(b.EndJob(b.Ctx, b.NS, name, phase))
}

// FinishedJob makes a Job that ended at a time of the test's choosing; metadata is more of its metadata.
func (b *Bed) FinishedJob(name string, outcome batchv1.JobConditionType, at time.Time, metadata ...string) {
	b.Helper()
	b.Apply("apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s, %s}\nspec: {template: %s, managedBy: example.com/test}", name, strings.Join(metadata, ", "), PodTemplate)
	b.Finish(name, outcome, at)
}

// Finish writes the final status of a Job that the Job controller does not manage.
func (b *Bed) Finish(name string, outcome batchv1.JobConditionType, at time.Time) {
	b.Helper()
	first, reason, end := batchv1.JobFailureTarget, "DeadlineExceeded", "null"
	if outcome == batchv1.JobComplete {
		first, reason, end = batchv1.JobSuccessCriteriaMet, "CompletionsReached", `"`+instant.Format(at)+`"`
	}
	b.Patch(kube.Jobs.Ref(b.NS, name).Sub("status"), `status: {startTime: %[1]q, completionTime: %[2]s, conditions: [
  {type: %[3]s, status: "True", reason: %[5]s, lastTransitionTime: %[1]q}, {type: %[4]s, status: "True", reason: %[5]s, lastTransitionTime: %[1]q}]}`,
		instant.Format(at), end, first, outcome, reason)
}
