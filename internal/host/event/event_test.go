package event

import (
	"strings"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
)

func build(kind, data string, extensions ...string) *cloudevents.Event {
	e := cloudevents.New()
	e.SetType(kind)
	e.DataEncoded = []byte(data)
	for i := 0; i < len(extensions); i += 2 {
		e.SetExtension(extensions[i], extensions[i+1])
	}
	return &e
}

func TestRead(t *testing.T) {
	job := chore.Scope{Kind: kube.Jobs.GroupKind(), Namespace: "shop", Name: "report"}
	gone := job
	gone.Gone = true
	for name, c := range map[string]struct {
		event *cloudevents.Event
		want  *WakeUp
	}{
		"an empty ping":     {build(pingType, ""), &WakeUp{}},
		"text is ignored":   {build(pingType, "hello"), &WakeUp{}},
		"so is other JSON":  {build(pingType, `{"namespace": 5}`), &WakeUp{}},
		"a narrowed ping":   {build(pingType, `{"namespace":"shop"}`, "function", "scale"), &WakeUp{chore.Scope{Namespace: "shop"}, "scale"}},
		"extensions":        {build(apiServerPrefix+"ref.update", "", "apiversion", "batch/v1", "kind", "Job", "namespace", "shop", "name", "report"), &WakeUp{Scope: job}},
		"a reference":       {build(apiServerPrefix+"ref.delete", `{"apiVersion":"batch/v1","kind":"Job","namespace":"shop","name":"report"}`), &WakeUp{Scope: gone}},
		"a whole object":    {build(apiServerPrefix+"resource.add", `{"apiVersion":"batch/v1","kind":"Job","metadata":{"namespace":"shop","name":"report"}}`), &WakeUp{Scope: job}},
		"no object":         {build(apiServerPrefix+"ref.add", `{}`), nil},
		"a path for a name": {build(pingType, `{"namespace":"shop","name":"../secrets"}`), nil},
		"an unknown type":   {build("dev.upkeep.scale.scaled", ""), nil},
	} {
		if got, ok := Read(c.event); ok != (c.want != nil) || ok && got != *c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, ok, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(true, `{"namespace":"shop","name":"web"}`, "")
	f.Add(false, `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"a/b"}}`, "x")
	f.Fuzz(func(t *testing.T, ping bool, data, name string) {
		kind := apiServerPrefix + "resource.update"
		if ping {
			kind = pingType
		}
		w, ok := Read(build(kind, data, "name", name))
		if ok && (strings.ContainsAny(w.Scope.Namespace+w.Scope.Name, "/%?,= ") || w.Scope.Ping() != ping) {
			t.Errorf("read %+v", w)
		}
	})
}
