package harness

import (
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// This file has the kinds that a development namespace has besides Deployments. They need InstallMoreKinds.

// Their resources.
var (
	ScaledObjects    = kube.Resource{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject", Plural: "scaledobjects"}
	PostgresClusters = kube.Resource{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster", Plural: "clusters"}
	Revisions        = kube.Resource{Group: "serving.knative.dev", Version: "v1", Kind: "Revision", Plural: "revisions"}
	Caches           = kube.Resource{Group: "sleepy.example.com", Version: "v1", Kind: "Cache", Plural: "caches"}
)

// CacheSleep is the sleep that the tests' install declares for a Cache.
const CacheSleep = "sleep: {path: .spec.runtime.paused, value: true}"

// All returns the entry of spec.targets for every object of a resource. The fields are added to it.
func All(resource kube.Resource, fields ...string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, selector: {}, %s}",
		resource.TypeMeta().APIVersion, resource.Kind, strings.Join(fields, ", "))
}

// Object applies an object with those annotations and that spec.
func (b *Bed) Object(resource kube.Resource, name, annotations, spec string) {
	b.Helper()
	b.Apply("apiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\nspec: {%s}",
		resource.TypeMeta().APIVersion, resource.Kind, name, annotations, spec)
}

// DaemonSet applies one. The fields are added to its pods' spec.
func (b *Bed) DaemonSet(name, podFields string) {
	b.Helper()
	b.Object(kube.DaemonSets, name, "", `selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: main, image: nginx}], `+podFields+`}}`)
}

// ScaledObject applies one for the Deployment of that name. The fields are added to its spec.
func (b *Bed) ScaledObject(name, annotations, fields string) {
	b.Helper()
	b.Object(ScaledObjects, name, annotations, "scaleTargetRef: {name: "+name+"}, triggers: [{type: cron, metadata: {}}], "+fields)
}

// Revision applies one of a Knative Service, which it applies too. It then has all of the traffic.
func (b *Bed) Revision(service, name, annotations string) {
	b.Helper()
	const containers = "containers: [{image: nginx}]"
	b.Object(kube.KnativeServices, service, "", "template: {spec: {"+containers+"}}")
	b.Object(Revisions, name, annotations, containers)
	b.Patch(b.Ref(Revisions, name), "metadata: {labels: {serving.knative.dev/service: %s}}", service)
	b.SetStatus(kube.KnativeServices, service, "traffic: [{revisionName: %s, percent: 100}]", name)
}

// SetStatus patches an object's status, as its controller would.
func (b *Bed) SetStatus(resource kube.Resource, name, status string, args ...any) {
	b.Helper()
	b.Patch(b.Ref(resource, name).Sub("status"), "status: {"+status+"}", args...)
}

// RunPods gives a Deployment the status that it has once all its pods have come, or gone.
func (b *Bed) RunPods(name string) {
	b.Helper()
	d := Get[appsv1.Deployment](b, kube.Deployments, name)
	b.SetStatus(kube.Deployments, name, "observedGeneration: %d, replicas: %d, readyReplicas: %[2]d, availableReplicas: %[2]d",
		d.Generation, *d.Spec.Replicas)
}

// RunPostgres gives a CloudNativePG Cluster the status that it has once it has woken, or hibernated.
func (b *Bed) RunPostgres(name string, hibernated bool) {
	b.Helper()
	if !hibernated {
		b.SetStatus(PostgresClusters, name, "readyInstances: 9, conditions: null")
		return
	}
	b.SetStatus(PostgresClusters, name, `readyInstances: 0, conditions: [{type: cnpg.io/hibernation, status: "True",
  reason: Hibernated, message: "", lastTransitionTime: "2027-01-01T00:00:00Z"}]`)
}

// Content returns an object's spec, labels and annotations, less the slots that stay on a target.
func (b *Bed) Content(resource kube.Resource, name string) string {
	b.Helper()
	object := Get[unstructured.Unstructured](b, resource, name)
	labels := kmap.ExcludeKeys(object.GetLabels(), v1alpha1.LabelSlot, v1alpha1.LabelNextSlot)
	annotations := kmap.ExcludeKeys(object.GetAnnotations(),
		"autoscaling.knative.dev/upkeep-slot", "autoscaling.knative.dev/upkeep-next-slot", appsv1.DeprecatedTemplateGeneration)
	text, err := json.Marshal([]any{object.Object["spec"], labels, annotations})
	b.Must(err)
	return string(text)
}
