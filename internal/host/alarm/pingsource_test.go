package alarm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// contestedAlarm returns an alarm whose first few writes meet a conflict, and the count of its writes.
func contestedAlarm(t *testing.T, conflicts int64) (Alarm, *atomic.Int64) {
	t.Helper()
	writes := &atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method != http.MethodGet && writes.Add(1) <= conflicts {
			w.WriteHeader(http.StatusConflict)
			_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Conflict"}`)
			return
		}
		_, _ = io.WriteString(w, `{"apiVersion":"sources.knative.dev/v1","kind":"PingSource",
			"metadata":{"name":"any","resourceVersion":"1"}}`)
	}))
	t.Cleanup(server.Close)
	client, err := kube.New(&rest.Config{Host: server.URL}, kube.Options{})
	if err != nil {
		t.Fatal(err)
	}
	alarms := &PingSources{Kube: client, Now: time.Now, Home: "upkeep-system", Lead: 10 * time.Second}
	return alarms.For("scale"), writes
}

func TestAWriteIsRepeatedAfterAConflict(t *testing.T) {
	alarm, writes := contestedAlarm(t, 2)
	err := alarm.Advance(t.Context(), reconcile.Agenda{{Time: time.Now().Add(time.Hour)}}, reconcile.Appointment{})
	if err != nil || writes.Load() != 3 {
		t.Errorf("got %v after %d writes; want no error after 3", err, writes.Load())
	}
}

func TestEndlessConflictsAreAnError(t *testing.T) {
	alarm, writes := contestedAlarm(t, 1000)
	err := alarm.Advance(t.Context(), reconcile.Agenda{{Time: time.Now().Add(time.Hour)}}, reconcile.Appointment{})
	if !apierrors.IsConflict(err) || writes.Load() != 10 {
		t.Errorf("got %v after %d writes; want a conflict after 10", err, writes.Load())
	}
}

func TestAContextsErrorIsReturned(t *testing.T) {
	alarm, _ := contestedAlarm(t, 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := alarm.Advance(ctx, reconcile.Agenda{{Time: time.Now().Add(time.Hour)}}, reconcile.Appointment{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want %v", err, context.Canceled)
	}
}
