// Package event reads a CloudEvent for the one thing that it may say: where to look.
package event

import (
	"encoding/json"
	"strings"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	pingType        = "dev.knative.sources.ping"
	apiServerPrefix = "dev.knative.apiserver."
)

// WakeUp is all that is taken from an event.
type WakeUp struct {
	// Change has only a namespace, if that, for a ping.
	reconcile.Change
	// Function, if set, is the only function that the event is for.
	Function string
	// IsRing says that it is from that function's alarm, whose agenda says where to look.
	IsRing bool
	// IsHeartbeat says that it is from the heartbeat.
	IsHeartbeat bool
}

// IsPing reports whether the event names no object.
func (w WakeUp) IsPing() bool {
	return w.Kind.Empty()
}

// Read interprets an event, and reports false for one that points at nothing.
func Read(e *cloudevents.Event) (w WakeUp, ok bool) {
	w.Function = extension(e, "function")
	switch {
	case e.Type() == pingType:
		w.Namespace = readPing(e)
		isSweep := w.Namespace == reconcile.Everywhere
		w.IsRing = isSweep && w.Function != "" && extension(e, "alarm") != ""
		w.IsHeartbeat = isSweep && strings.HasSuffix(e.Source(), "/pingsources/"+install.Heartbeat)
		return w, reconcile.IsValidNamespace(w.Namespace)
	case isObjectChange(e.Type()):
		w.Change = readObjectChange(e)
		namesAnObject := w.Kind.Kind != "" && len(validation.IsDNS1123Subdomain(w.Name)) == 0
		return w, namesAnObject && reconcile.IsValidNamespace(w.Namespace)
	default:
		return w, false
	}
}

// isObjectChange reports whether an ApiServerSource sends events of that type, in either of its modes.
func isObjectChange(eventType string) bool {
	change, fromAPIServer := strings.CutPrefix(eventType, apiServerPrefix)
	if !fromAPIServer {
		return false
	}
	switch change {
	case "ref.add", "ref.update", "ref.delete", "resource.add", "resource.update", "resource.delete":
		return true
	default:
		return false
	}
}

type namespacedName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// readPing returns the namespace in a ping. It ignores other data, which a user's PingSource may carry for others.
func readPing(e *cloudevents.Event) string {
	var data namespacedName
	if err := json.Unmarshal(e.Data(), &data); err != nil {
		return reconcile.Everywhere
	}
	return data.Namespace
}

// changedObject is the data of an ApiServerSource's event. A reference has the
// namespace and name at the top, and a whole object has them in its metadata.
type changedObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	namespacedName
	Metadata *namespacedName `json:"metadata"`
}

// readObjectChange prefers the extensions, which both modes send, and falls back on the data.
func readObjectChange(e *cloudevents.Event) reconcile.Change {
	object := changedObject{
		APIVersion:     extension(e, "apiversion"),
		Kind:           extension(e, "kind"),
		namespacedName: namespacedName{Namespace: extension(e, "namespace"), Name: extension(e, "name")},
	}
	extensionsSuffice := object.APIVersion != "" && object.Kind != "" && object.Name != ""
	if !extensionsSuffice {
		if err := json.Unmarshal(e.Data(), &object); err != nil {
			return reconcile.Change{}
		}
		if object.Metadata != nil {
			object.namespacedName = *object.Metadata
		}
	}
	return reconcile.Change{
		Kind:      schema.FromAPIVersionAndKind(object.APIVersion, object.Kind).GroupKind(),
		Namespace: object.Namespace,
		Name:      object.Name,
		Gone:      strings.HasSuffix(e.Type(), ".delete"),
	}
}

// extension returns the text of an extension attribute, or "" if the event has none.
func extension(e *cloudevents.Event, name string) string {
	text, _ := e.Extensions()[name].(string)
	return text
}
