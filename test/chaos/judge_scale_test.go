package chaos

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// judgeResize checks that a write to a Deployment keeps its original size,
// and applies neither a stale nor a future slot.
func (s *simulation) judgeResize(name string, now time.Time, send sendFunc) {
	before := s.getDeployment(name)
	hasOriginalSize := before.Labels[v1alpha1.LabelSavedReplicas] == ""
	if hasOriginalSize {
		s.maybeResizeByHand(name)
	}
	if !send() {
		return
	}
	s.count("work: resize")
	s.sendChangeEvent(kube.Deployments, name)
	after := s.getDeployment(name)

	original := after.Labels[v1alpha1.LabelSavedReplicas]
	if original == "" {
		original = fmt.Sprint(ptr.Deref(after.Spec.Replicas, 0))
	}
	wantOriginal := fmt.Sprint(s.originalReplicas[name])
	if original != wantOriginal {
		s.recordViolation("the original size of %s was %s, and is now %s", name, wantOriginal, original)
	}

	// Slots are written so that they sort by time.
	slot := after.Labels[v1alpha1.LabelSlot]
	previousSlot := before.Labels[v1alpha1.LabelSlot]
	isStale := slot < previousSlot
	isEarly := slot != previousSlot && slot > now.UTC().Format(v1alpha1.SlotLayout)
	if isStale || isEarly {
		s.recordViolation("slot %s was applied to %s at %v, after slot %s", slot, name, now, previousSlot)
	}
}

// judgeOriginalSize is for the targets whose resize takes several writes. None of them may lose the original size.
func (s *simulation) judgeOriginalSize(what string, resource kube.Resource, name, want string, send sendFunc) {
	if !send() {
		return
	}
	s.count("work: " + what + " written")
	_, original := s.getSizes(resource, name)
	if original != want {
		s.recordViolation("the original size of the %s was %s, and is now %s", what, want, original)
	}
}

func (s *simulation) judgeVolumes(send sendFunc) {
	if !send() {
		return
	}
	s.count("work: StatefulSet written")
	if size := *find[appsv1.StatefulSet](s, s.Ref(kube.StatefulSets, statefulName)).Spec.Replicas; size < statefulSize {
		s.recordViolation("%s has lost a PVC, since it was resized to %d", statefulName, size)
	}
}

// getDeployment returns an empty Deployment if the request fails.
func (s *simulation) getDeployment(name string) *appsv1.Deployment {
	deployment, err := kube.Get[appsv1.Deployment](s.Ctx, hub.Kube, s.Ref(kube.Deployments, name))
	if err != nil {
		s.recordIfFailed(err)
		return &appsv1.Deployment{}
	}
	return deployment
}

// getSizes returns the size of a custom resource, or the bounds of an autoscaler as "min-max".
// It also returns the original that a restore would bring back.
func (s *simulation) getSizes(resource kube.Resource, name string) (current, original string) {
	type scalable struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Replicas, MinReplicas, MaxReplicas int }
	}
	object, err := kube.Get[scalable](s.Ctx, hub.Kube, s.Ref(resource, name))
	if err != nil {
		s.recordIfFailed(err)
		return "", ""
	}
	current = fmt.Sprint(object.Spec.Replicas)
	if resource == kube.Autoscalers {
		current = fmt.Sprintf("%d-%d", object.Spec.MinReplicas, object.Spec.MaxReplicas)
	}
	labels := object.Metadata.Labels
	savedReplicas := labels[v1alpha1.LabelSavedReplicas]
	savedBounds := strings.Trim(labels[v1alpha1.LabelSavedMin]+"-"+labels[v1alpha1.LabelSavedMax], "-")
	return current, cmp.Or(savedReplicas, savedBounds, current)
}
