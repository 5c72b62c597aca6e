package kube

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Metadata is an object of any kind, of which the server is asked to send nothing else.
type Metadata struct {
	metav1.ObjectMeta `json:"metadata"`
}

const (
	acceptMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// TerminalCondition returns the condition that ended a Job, or nil while it runs.
// SuccessCriteriaMet and FailureTarget come earlier, while pods may still be running.
func TerminalCondition(job *batchv1.Job) *batchv1.JobCondition {
	for i, c := range job.Status.Conditions {
		isTerminal := c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed
		if isTerminal && c.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// LastWrite returns when a subresource ("" for the object itself) was last written, by the managed fields.
func LastWrite(object metav1.Object, subresource string) time.Time {
	var last time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == subresource && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.UTC()
		}
	}
	return last
}
