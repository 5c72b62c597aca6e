package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"knative.dev/pkg/kmap"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// This file makes objects as large as real ones: 6 to 7 KiB of JSON, with their managed fields.

//go:embed pod.yaml
var finishedPodYAML string

// finishedPod returns one that succeeded at that time.
func (b *bench) finishedPod(at time.Time) *corev1.Pod {
	var pod corev1.Pod
	b.must(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(finishedPodYAML, "$TIME", instant.Format(at))), &pod))
	return &pod
}

// podTemplate returns that of a workload, or of a Job. The copies share their fields.
func (b *bench) podTemplate(restart corev1.RestartPolicy) corev1.PodTemplateSpec {
	b.readPod.Do(func() { b.pod = b.finishedPod(time.Now()) })
	template := corev1.PodTemplateSpec{ObjectMeta: b.pod.ObjectMeta, Spec: b.pod.Spec}
	template.Spec.NodeName = ""
	template.Spec.RestartPolicy = restart
	return template
}

func (b *bench) newDeployment() *appsv1.Deployment {
	template := b.podTemplate(corev1.RestartPolicyAlways)
	if b.isMinimal {
		template.ObjectMeta = metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}
		template.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "web"}}}
	}
	return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(3)), Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
	}}
}

func (b *bench) newJob() *batchv1.Job {
	return &batchv1.Job{Spec: batchv1.JobSpec{Template: b.podTemplate(corev1.RestartPolicyNever)}}
}

// deploy creates an object as `kubectl apply` would, with a copy of itself in an annotation.
func (b *bench) deploy(ref kube.Ref, object metav1.Object) error {
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	b.must(err)
	applied := &unstructured.Unstructured{Object: fields}
	applied.SetGroupVersionKind(ref.GVR().GroupVersion().WithKind(ref.Kind))
	if b.isMinimal {
		return b.createObject(ref.Resource, applied)
	}
	text, err := applied.MarshalJSON()
	b.must(err)
	applied.SetAnnotations(kmap.Union(object.GetAnnotations(), map[string]string{corev1.LastAppliedConfigAnnotation: string(text)}))
	return b.createObject(ref.Resource, applied)
}

func (b *bench) createDeployments(refs []kube.Ref) {
	b.must(kube.Each(b.Kube, refs, func(ref kube.Ref) error { return b.deploy(ref, b.newDeployment()) }))
}

const completeStatusJSON = `{"status": {"startTime": %[1]q, "completionTime": %[1]q, "succeeded": 1, "conditions": [
  {"type": "SuccessCriteriaMet", "status": "True", "lastTransitionTime": %[1]q},
  {"type": "Complete", "status": "True", "lastTransitionTime": %[1]q}]}}`

// createFinishedJob creates one that succeeded at that time.
func (b *bench) createFinishedJob(ref kube.Ref, job *batchv1.Job, at time.Time) error {
	if err := b.deploy(ref, job); err != nil {
		return err
	}
	return b.Kube.Patch(b.ctx, ref.Sub("status"), json.RawMessage(fmt.Sprintf(completeStatusJSON, instant.Format(at))), nil)
}

// spreadOver returns the addresses of n objects in that many namespaces, which it creates if need be.
func (b *bench) spreadOver(namespaces int, resource kube.Resource, n int) []kube.Ref {
	names := make([]string, namespaces)
	for i := range names {
		names[i] = fmt.Sprint("team-", i)
	}
	b.must(kube.Each(b.Kube, names, func(name string) error {
		if found, err := kube.Find[corev1.Namespace](b.ctx, b.Kube, kube.Namespaces.Ref("", name)); found != nil || err != nil {
			return err
		}
		return b.Kube.Create(b.ctx, kube.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}))
	refs := make([]kube.Ref, n)
	for i := range refs {
		refs[i] = resource.Ref(names[i%namespaces], itemName(i))
	}
	return refs
}

// sizeOf returns that of a stored object, as JSON.
func (b *bench) sizeOf(ref kube.Ref) string {
	object, err := kube.Get[json.RawMessage](b.ctx, b.Kube, ref)
	b.must(err)
	return fmt.Sprintf("%.1f KiB", float64(len(*object))/1024)
}
