package spread

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// generated are the labels that an API server gives a Job and its pods.
var generated = []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel}

// hubOnly are the prefixes of marks that would make a tool in the member take the Job for its own, and prune it.
var hubOnly = []string{
	"upkeep.dev/", "kubectl.kubernetes.io/", "federation.kubernetes.io/",
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/", "helm.sh/",
}

func staysOnHub(key string) bool {
	return slices.Contains(generated, key) || slices.ContainsFunc(hubOnly, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// memberJob returns a share as it should be in its member.
func memberJob(parent *batchv1.Job, s share, hub string) *batchv1.Job {
	job := &batchv1.Job{Spec: *parent.Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: parent.Namespace, Name: s.Job, Finalizers: []string{v1alpha1.SpreadFinalizer},
		Labels: kmap.Union(kmap.Filter(parent.Labels, staysOnHub), map[string]string{v1alpha1.LabelSpread: string(parent.UID), v1alpha1.LabelCluster: hub}),
		Annotations: kmap.Union(kmap.Filter(parent.Annotations, staysOnHub), map[string]string{
			v1alpha1.AnnotationMember: s.Member, v1alpha1.AnnotationParent: parent.Name, v1alpha1.AnnotationShare: parent.Namespace + "/" + s.Job,
		}),
	}}
	// activeDeadlineSeconds stays, so that the member stops the work even while it is cut off from us.
	spec := &job.Spec
	spec.Selector, spec.ManualSelector, spec.ManagedBy, spec.TTLSecondsAfterFinished = nil, nil, nil, nil
	spec.Template.Labels = kmap.ExcludeKeyList(spec.Template.Labels, generated)
	spec.Suspend = new(ptr.Deref(spec.Suspend, false) || holding(&parent.Status, batchv1.JobFailureTarget) != nil)
	if spec.Parallelism = &s.Parallelism; spec.Completions != nil {
		spec.Completions = &s.Completions
	}
	return job
}

// mutable are the fields that follow the parent. In a merge patch, nil removes one.
type mutable struct {
	Parallelism           *int32                        `json:"parallelism"`
	Suspend               *bool                         `json:"suspend"`
	ActiveDeadlineSeconds *int64                        `json:"activeDeadlineSeconds"`
	BackoffLimit          *int32                        `json:"backoffLimit"`
	PodReplacementPolicy  *batchv1.PodReplacementPolicy `json:"podReplacementPolicy"`
}

func mutableOf(job *batchv1.Job) mutable {
	s := job.Spec
	return mutable{s.Parallelism, s.Suspend, s.ActiveDeadlineSeconds, s.BackoffLimit, s.PodReplacementPolicy}
}
