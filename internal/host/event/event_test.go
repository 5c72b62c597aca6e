package event

import (
	"strings"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

func newEvent(eventType, data string, extensions map[string]string) *cloudevents.Event {
	e := cloudevents.New()
	e.SetType(eventType)
	e.DataEncoded = []byte(data)
	for name, value := range extensions {
		e.SetExtension(name, value)
	}
	return &e
}

func TestRead(t *testing.T) {
	job := reconcile.Change{Kind: kube.Jobs.GroupKind(), Namespace: "shop", Name: "report"}
	deletedJob := job
	deletedJob.Gone = true
	cases := map[string]struct {
		eventType, data, source string
		extensions              map[string]string
		want                    WakeUp
		ignored                 bool
	}{
		"an empty ping":          {eventType: pingType},
		"a ping with text":       {eventType: pingType, data: "hello"},
		"a ping with other JSON": {eventType: pingType, data: `{"namespace": 5}`},
		"a narrowed ping": {
			eventType:  pingType,
			data:       `{"namespace":"shop"}`,
			extensions: map[string]string{"function": "scale"},
			want:       WakeUp{Change: reconcile.Change{Namespace: "shop"}, Function: "scale"},
		},
		"a ring": {
			eventType:  pingType,
			extensions: map[string]string{"function": "scale", "alarm": "true"},
			want:       WakeUp{Function: "scale", IsRing: true},
		},
		"the heartbeat": {
			eventType: pingType,
			source:    "/apis/v1/namespaces/upkeep-system/pingsources/upkeep-heartbeat",
			want:      WakeUp{IsHeartbeat: true},
		},
		"extensions": {
			eventType: apiServerPrefix + "ref.update",
			extensions: map[string]string{
				"apiversion": "batch/v1", "kind": "Job", "namespace": "shop", "name": "report",
			},
			want: WakeUp{Change: job},
		},
		"a reference": {
			eventType: apiServerPrefix + "ref.delete",
			data:      `{"apiVersion":"batch/v1","kind":"Job","namespace":"shop","name":"report"}`,
			want:      WakeUp{Change: deletedJob},
		},
		"a whole object": {
			eventType: apiServerPrefix + "resource.add",
			data:      `{"apiVersion":"batch/v1","kind":"Job","metadata":{"namespace":"shop","name":"report"}}`,
			want:      WakeUp{Change: job},
		},
		"no object":              {eventType: apiServerPrefix + "ref.add", data: `{}`, ignored: true},
		"a path for a namespace": {eventType: pingType, data: `{"namespace":"../secrets"}`, ignored: true},
		"an unknown type":        {eventType: "dev.upkeep.scale.scaled", ignored: true},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			e := newEvent(c.eventType, c.data, c.extensions)
			e.SetSource(c.source)
			got, ok := Read(e)
			if ok == c.ignored {
				t.Fatalf("Read reports %v, with %+v", ok, got)
			}
			if ok && got != c.want {
				t.Errorf("got %+v; want %+v", got, c.want)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add(true, `{"namespace":"shop","name":"web"}`, "")
	f.Add(false, `{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"a/b"}}`, "x")
	f.Fuzz(func(t *testing.T, ping bool, data, name string) {
		eventType := apiServerPrefix + "resource.update"
		if ping {
			eventType = pingType
		}
		w, ok := Read(newEvent(eventType, data, map[string]string{"name": name}))
		if !ok {
			return
		}
		unsafeInAPath := strings.ContainsAny(w.Namespace+w.Name, "/%?,= ")
		if unsafeInAPath || w.IsPing() != ping {
			t.Errorf("read %+v", w)
		}
	})
}
