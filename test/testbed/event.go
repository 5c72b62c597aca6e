package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"upkeep.dev/upkeep/internal/reconcile"
)

// Event is a CloudEvent in binary mode.
type Event struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func newEvent(eventType, body string) Event {
	headers := map[string]string{
		"Ce-Specversion": "1.0",
		"Ce-Id":          rand.Text(),
		"Ce-Source":      "testbed",
		"Ce-Type":        eventType,
		"Content-Type":   "application/json",
	}
	return Event{Headers: headers, Body: body}
}

// Ping returns the event that a PingSource with that data sends.
func Ping(data string) Event {
	return newEvent("dev.knative.sources.ping", data)
}

// Heartbeat returns the event that the install's heartbeat sends.
func Heartbeat() Event {
	return Ping("").FromPingSource("upkeep-system", "upkeep-heartbeat")
}

// FromPingSource returns the event with the source that Knative would give it.
func (e Event) FromPingSource(namespace, name string) Event {
	e.Headers["Ce-Source"] = "/apis/v1/namespaces/" + namespace + "/pingsources/" + name
	return e
}

// Ring returns the event that a function's alarm sends.
func Ring(function string) Event {
	event := Ping("")
	event.Headers["Ce-Function"] = function
	event.Headers["Ce-Alarm"] = "true"
	return event
}

// Change returns the event that an ApiServerSource in mode Reference sends. The verb is add, update or delete.
func Change(verb, apiVersion string, object reconcile.Change) Event {
	reference := fmt.Sprintf(`{"kind":%q,"namespace":%q,"name":%q,"apiVersion":%q}`,
		object.Kind.Kind, object.Namespace, object.Name, apiVersion)
	event := newEvent("dev.knative.apiserver.ref."+verb, reference)
	event.Headers["Ce-Apiversion"] = apiVersion
	event.Headers["Ce-Kind"] = object.Kind.Kind
	event.Headers["Ce-Name"] = object.Name
	event.Headers["Ce-Namespace"] = object.Namespace
	return event
}

// eventClient keeps its connections open, so that a flood of events does not use up the ports.
var eventClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}

// Send posts an event, and returns the reply's status.
func (u *Upkeep) Send(ctx context.Context, event Event) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.URL, strings.NewReader(event.Body))
	if err != nil {
		return 0, err
	}
	for key, value := range event.Headers {
		request.Header.Set(key, value)
	}
	reply, err := eventClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()

	body, _ := io.ReadAll(reply.Body)
	isSuccess := reply.StatusCode/100 == 2
	if isSuccess && len(body) > 0 {
		return 0, fmt.Errorf("a %d reply has a body, which a Broker would take for an event: %s",
			reply.StatusCode, body)
	}
	return reply.StatusCode, nil
}

// Flood sends n events, atOnce at a time. It fails on any status other than 202 and the allowed ones.
func (u *Upkeep) Flood(ctx context.Context, n, atOnce int, event func(i int) Event, allowed ...int) error {
	var senders errgroup.Group
	senders.SetLimit(atOnce)
	for i := range n {
		senders.Go(func() error {
			status, err := u.Send(ctx, event(i))
			if err != nil {
				return err
			}
			if status == http.StatusAccepted || slices.Contains(allowed, status) {
				return nil
			}
			return fmt.Errorf("event %d got status %d", i, status)
		})
	}
	return senders.Wait()
}
