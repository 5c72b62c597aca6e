package spread

import (
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmap"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/spread/planner"
	"upkeep.dev/upkeep/internal/policy"
)

// Only Jobs are spread. This file says how a share of one is written in a member, and known again there.

// generatedLabels are those that an API server gives a Job and its pods.
var generatedLabels = []string{"controller-uid", "job-name", batchv1.ControllerUidLabel, batchv1.JobNameLabel}

// hubOnlyPrefixes are those of marks that would make a tool in the member take the Job for its own, and then prune it,
// or hold it in a queue that it has already been through.
var hubOnlyPrefixes = []string{
	"upkeep.dev/", "kubectl.kubernetes.io/", "federation.kubernetes.io/",
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/", "helm.sh/",
	kueuePrefix,
}

const kueuePrefix = "kueue.x-k8s.io/"

// isKueues picks the marks that Kueue puts on the pods of a Job that it admits.
func isKueues(key string) bool {
	return strings.HasPrefix(key, kueuePrefix)
}

func staysOnHub(key string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return slices.Contains(generatedLabels, key) || slices.ContainsFunc(hubOnlyPrefixes, hasPrefix)
}

// memberJob returns a share as it should be in its member.
func memberJob(parent *batchv1.Job, s planner.Share, hubIdentity string) *batchv1.Job {
	job := &batchv1.Job{Spec: *parent.Spec.DeepCopy()}
	job.Namespace = parent.Namespace
	job.Name = s.Job
	job.Finalizers = []string{v1alpha1.SpreadFinalizer}
	job.Labels = kmap.Union(kmap.Filter(parent.Labels, staysOnHub), map[string]string{
		v1alpha1.LabelSpread:  string(parent.UID),
		v1alpha1.LabelCluster: hubIdentity,
	})
	if policy.IsTrackedByArgo(parent) {
		delete(job.Labels, policy.InstanceLabel)
	}
	job.Annotations = kmap.Union(kmap.Filter(parent.Annotations, staysOnHub), map[string]string{
		v1alpha1.AnnotationMember: s.Member,
		v1alpha1.AnnotationParent: parent.Name,
		v1alpha1.AnnotationShare:  parent.Namespace + "/" + s.Job,
	})

	// activeDeadlineSeconds stays, so that the member stops the work even while it is cut off from us.
	spec := &job.Spec
	spec.Selector = nil
	spec.ManualSelector = nil
	spec.ManagedBy = nil
	spec.TTLSecondsAfterFinished = nil
	spec.Template.Labels = kmap.Filter(kmap.ExcludeKeyList(spec.Template.Labels, generatedLabels), isKueues)
	spec.Template.Annotations = kmap.Filter(spec.Template.Annotations, isKueues)
	spec.Suspend = new(isSuspended(parent) || isFailing(&parent.Status))
	spec.Parallelism = &s.Parallelism
	if spec.Completions != nil {
		spec.Completions = &s.Completions
	}
	return job
}

// followingSpec has the fields that follow the parent while a share runs. In a merge patch, nil removes one.
type followingSpec struct {
	Parallelism           *int32                        `json:"parallelism"`
	Suspend               *bool                         `json:"suspend"`
	ActiveDeadlineSeconds *int64                        `json:"activeDeadlineSeconds"`
	BackoffLimit          *int32                        `json:"backoffLimit"`
	PodReplacementPolicy  *batchv1.PodReplacementPolicy `json:"podReplacementPolicy"`
}

func followingSpecOf(job *batchv1.Job) followingSpec {
	return followingSpec{
		Parallelism:           job.Spec.Parallelism,
		Suspend:               job.Spec.Suspend,
		ActiveDeadlineSeconds: job.Spec.ActiveDeadlineSeconds,
		BackoffLimit:          job.Spec.BackoffLimit,
		PodReplacementPolicy:  job.Spec.PodReplacementPolicy,
	}
}

// isJobOf reports whether a Job in a share's member is the share itself.
func isJobOf(s planner.Share, job, parent *batchv1.Job) bool {
	isMadeForIt := job.Name == s.Job &&
		job.Labels[v1alpha1.LabelSpread] == string(parent.UID) &&
		job.Annotations[v1alpha1.AnnotationMember] == s.Member
	isNotYetRecorded := s.UID == "" && s.IsOpen()
	return isMadeForIt && (job.UID == s.UID || isNotYetRecorded)
}

// nextShareName names a member's next share. Completions cannot be edited, so moved work takes a Job of its own.
func nextShareName(plan planner.Plan, parent *batchv1.Job, member string) string {
	number := 1
	for _, s := range plan.Shares {
		if s.Member == member {
			number++
		}
	}
	if number == 1 {
		return parent.Name
	}
	return kmeta.ChildName(parent.Name, fmt.Sprint("-share-", number))
}

func isSuspended(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.Suspend, false)
}

func isFailing(status *batchv1.JobStatus) bool {
	return trueCondition(status, batchv1.JobFailureTarget) != nil
}

// hasStopped reports whether a suspended Job has no pods left.
func hasStopped(job *batchv1.Job) bool {
	isAcknowledged := trueCondition(&job.Status, batchv1.JobSuspended) != nil
	return isSuspended(job) && isAcknowledged && !hasPods(&job.Status)
}

func hasPods(status *batchv1.JobStatus) bool {
	return status.Active > 0 || ptr.Deref(status.Terminating, 0) > 0
}

func findCondition(status *batchv1.JobStatus, kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, c := range status.Conditions {
		if c.Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}

// trueCondition returns nil unless the Job has the condition, and it is true.
func trueCondition(status *batchv1.JobStatus, kind batchv1.JobConditionType) *batchv1.JobCondition {
	if c := findCondition(status, kind); c != nil && c.Status == corev1.ConditionTrue {
		return c
	}
	return nil
}
