// Package event reads a CloudEvent for the one thing that it may say: where to look.
package event

import (
	"encoding/json"
	"strings"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/chore"
)

const (
	pingType        = "dev.knative.sources.ping"
	apiServerPrefix = "dev.knative.apiserver."
)

// WakeUp is all that is taken from an event.
type WakeUp struct {
	Scope chore.Scope
	// Function, if set, is the only function that the event is for.
	Function string
}

// Read interprets an event, and reports false for one that points at nothing.
func Read(e *cloudevents.Event) (w WakeUp, ok bool) {
	w.Function = extension(e, "function")
	switch change, _ := strings.CutPrefix(e.Type(), apiServerPrefix); {
	case e.Type() == pingType:
		w.Scope = readPing(e)
	case change == e.Type():
		return w, false
	case change == "ref.add", change == "ref.update", change == "ref.delete",
		change == "resource.add", change == "resource.update", change == "resource.delete":
		w.Scope = readObject(e)
		w.Scope.Gone = strings.HasSuffix(change, ".delete")
		if w.Scope.Kind.Kind == "" || w.Scope.Name == "" {
			return w, false
		}
	default:
		return w, false
	}
	return w, valid(w.Scope.Namespace, validation.IsDNS1123Label) && valid(w.Scope.Name, validation.IsDNS1123Subdomain)
}

// valid keeps text that no object could be named by out of request paths.
func valid(name string, check func(string) []string) bool { return name == "" || len(check(name)) == 0 }

type names struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func readPing(e *cloudevents.Event) chore.Scope {
	var data names
	if json.Unmarshal(e.Data(), &data) != nil {
		return chore.Scope{}
	}
	return chore.Scope{Namespace: data.Namespace, Name: data.Name}
}

// readObject prefers the extensions, which both modes send, and falls back on the data.
func readObject(e *cloudevents.Event) chore.Scope {
	var data struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		names
		Metadata *names `json:"metadata"`
	}
	data.APIVersion, data.Kind = extension(e, "apiversion"), extension(e, "kind")
	data.Namespace, data.Name = extension(e, "namespace"), extension(e, "name")
	if data.APIVersion == "" || data.Kind == "" || data.Name == "" {
		if json.Unmarshal(e.Data(), &data) != nil {
			return chore.Scope{}
		}
		if data.Metadata != nil {
			data.names = *data.Metadata
		}
	}
	return chore.Scope{Kind: schema.FromAPIVersionAndKind(data.APIVersion, data.Kind).GroupKind(), Namespace: data.Namespace, Name: data.Name}
}

func extension(e *cloudevents.Event, name string) string {
	text, _ := e.Extensions()[name].(string)
	return text
}
