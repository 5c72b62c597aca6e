package kube

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An Event is what `kubectl get events` shows.
type Event struct {
	// ID names the Event, so that a repeat adds nothing.
	ID              string
	About           corev1.ObjectReference
	Reason, Message string
	Warning         bool
	Source          string
	Time            time.Time
}

// PostEvent creates an Event, unless it exists.
func (c *Client) PostEvent(ctx context.Context, e Event) error {
	// An Event needs a namespace, so Kubernetes keeps those about cluster-scoped objects in the default one.
	namespace := cmp.Or(e.About.Namespace, metav1.NamespaceDefault)
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "upkeep." + e.ID, Namespace: namespace},
		InvolvedObject: e.About,
		Type:           corev1.EventTypeNormal,
		Reason:         e.Reason,
		Message:        e.Message,
		Source:         corev1.EventSource{Component: e.Source},
		FirstTimestamp: metav1.NewTime(e.Time),
		LastTimestamp:  metav1.NewTime(e.Time),
		Count:          1,
	}
	if e.Warning {
		event.Type = corev1.EventTypeWarning
	}
	err := c.Create(ctx, Events, event)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
