package policy

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// A WakeRequest is what scale needs of a BackupSchedule with needsAwake.
type WakeRequest struct {
	// Until is zero while no backup is under way. NextSlot is when the next one will ask.
	Until, NextSlot time.Time

	namespace string
	workloads []v1alpha1.WorkloadRef
}

// needySchedule has only fields that every stored schedule can be read into.
type needySchedule struct {
	Metadata struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		NeedsAwake []v1alpha1.WorkloadRef `json:"needsAwake"`
	} `json:"spec"`
	Status struct {
		NeedsAwake  bool                  `json:"needsAwake"`
		NextSlot    *metav1.Time          `json:"nextSlot"`
		WakeRequest *v1alpha1.WakeRequest `json:"wakeRequest"`
	} `json:"status"`
}

// ListWakeRequests returns those of the selected schedules, by namespace.
func ListWakeRequests(ctx context.Context, c *kube.Client, q kube.Query) (map[string][]WakeRequest, error) {
	q.Fields = "status.needsAwake=true"
	requests, err := kube.List(ctx, c, BackupSchedules, q, func(s *needySchedule) (WakeRequest, bool) {
		r := WakeRequest{namespace: s.Metadata.Namespace, workloads: s.Spec.NeedsAwake, NextSlot: instant.OrZero(s.Status.NextSlot)}
		if s.Status.WakeRequest != nil {
			r.Until = s.Status.WakeRequest.Until.UTC()
		}
		return r, s.Status.NeedsAwake
	})
	byNamespace := map[string][]WakeRequest{}
	for _, r := range requests {
		byNamespace[r.namespace] = append(byNamespace[r.namespace], r)
	}
	return byNamespace, err
}

// slotGrace is how long a slot that is due stands for the request that its backup is about to make.
const slotGrace = time.Minute

// HoldsAt reports whether the workloads are needed at that time. That starts with the slot itself,
// or a rule with the same slot could put them to sleep under a backup that has found them ready.
func (r WakeRequest) HoldsAt(now time.Time) bool {
	return r.Until.After(now) || !r.NextSlot.After(now) && r.NextSlot.Add(slotGrace).After(now)
}

// NextChange returns when HoldsAt may next give another answer, or zero.
func (r WakeRequest) NextChange(now time.Time) time.Time {
	return instant.EarliestAfter(now, r.Until, r.NextSlot, r.NextSlot.Add(slotGrace))
}

// IsFor reports whether the request names an object of its namespace, as the resource on which admission checked its author.
func (r WakeRequest) IsFor(object kube.Ref) bool {
	return slices.ContainsFunc(r.workloads, func(w v1alpha1.WorkloadRef) bool {
		kind := schema.FromAPIVersionAndKind(w.APIVersion, w.Kind).GroupKind()
		return kind == object.GroupKind() && w.Name == object.Name && CheckPlural(object.Resource, w.Resource) == nil
	})
}
