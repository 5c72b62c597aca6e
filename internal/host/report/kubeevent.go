package report

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
)

// postEvent creates a Kubernetes Event. It is named by the record's id, so a repeat adds nothing.
func (r *Reports) postEvent(ctx context.Context, rec *record) error {
	// An Event needs a namespace, so Kubernetes keeps those about cluster-scoped objects in the default one.
	namespace := cmp.Or(rec.about.Namespace, metav1.NamespaceDefault)
	e := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "upkeep." + rec.id, Namespace: namespace},
		InvolvedObject: rec.about,
		Type:           corev1.EventTypeNormal,
		Reason:         rec.Name,
		Message:        rec.Message,
		Source:         corev1.EventSource{Component: "upkeep-" + rec.function},
		FirstTimestamp: metav1.NewTime(rec.time),
		LastTimestamp:  metav1.NewTime(rec.time),
		Count:          1,
	}
	if rec.Warning {
		e.Type = corev1.EventTypeWarning
	}
	err := r.kube.Create(ctx, kube.Events, e)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
