// Package event reads a CloudEvent for the one thing that it may say: where to look.
package event

import (
	"encoding/json"
	"strings"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/reconcile"
)

const (
	pingType        = "dev.knative.sources.ping"
	apiServerPrefix = "dev.knative.apiserver."
)

// WakeUp is all that is taken from an event.
type WakeUp struct {
	Scope reconcile.Scope
	// Function, if set, is the only function that the event is for.
	Function string
	// IsRing says that it is from that function's alarm, whose agenda says where to look.
	IsRing bool
	// IsHeartbeat says that it is from the heartbeat.
	IsHeartbeat bool
}

// Read interprets an event, and reports false for one that points at nothing.
func Read(e *cloudevents.Event) (w WakeUp, ok bool) {
	w.Function = extension(e, "function")
	switch {
	case e.Type() == pingType:
		w.Scope = readPing(e)
		w.IsRing = w.Scope.IsSweep() && w.Function != "" && extension(e, "alarm") != ""
		w.IsHeartbeat = w.Scope.IsSweep() && strings.HasSuffix(e.Source(), "/pingsources/"+install.Heartbeat)
		return w, w.Scope.HasValidNames()
	case isObjectChange(e.Type()):
		w.Scope = readObjectChange(e)
		namesAnObject := w.Scope.Kind.Kind != "" && w.Scope.Name != ""
		return w, namesAnObject && w.Scope.HasValidNames()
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

// readPing ignores data of any other form, because a user's PingSource may carry data that is meant for others.
func readPing(e *cloudevents.Event) reconcile.Scope {
	var data namespacedName
	if err := json.Unmarshal(e.Data(), &data); err != nil {
		return reconcile.Scope{}
	}
	return reconcile.Scope{Namespace: data.Namespace, Name: data.Name}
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
func readObjectChange(e *cloudevents.Event) reconcile.Scope {
	object := changedObject{
		APIVersion:     extension(e, "apiversion"),
		Kind:           extension(e, "kind"),
		namespacedName: namespacedName{Namespace: extension(e, "namespace"), Name: extension(e, "name")},
	}
	extensionsSuffice := object.APIVersion != "" && object.Kind != "" && object.Name != ""
	if !extensionsSuffice {
		if err := json.Unmarshal(e.Data(), &object); err != nil {
			return reconcile.Scope{}
		}
		if object.Metadata != nil {
			object.namespacedName = *object.Metadata
		}
	}
	return reconcile.Scope{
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
