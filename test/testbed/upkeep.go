package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/chore"
)

// Build compiles the upkeep binary to path.
func Build(path string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-tags", "grpcnotrace", "-o", path}, flags...), "./cmd/upkeep")...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building upkeep: %w\n%s", err, out)
	}
	return nil
}

// Upkeep is a running copy of the real binary.
type Upkeep struct {
	*Process
	URL, MetricsURL string
}

// StartUpkeep runs `binary command` against the server in config, and waits until it is ready.
func (c *Cluster) StartUpkeep(ctx context.Context, binary, command string, config *rest.Config, env ...string) (*Upkeep, error) {
	kubeconfig, events, metrics := c.path(rand.Text()), FreeAddress(), FreeAddress()
	if err := os.WriteFile(kubeconfig, Kubeconfig(config), 0o600); err != nil {
		return nil, err
	}
	p, err := Spawn(binary, append([]string{"KUBECONFIG=" + kubeconfig, "LISTEN_ADDRESS=" + events, "UPKEEP_METRICS_ADDRESS=" + metrics}, env...), command)
	if err != nil {
		return nil, err
	}
	u := &Upkeep{p, "http://" + events, "http://" + metrics + "/metrics"}
	if err := p.await(ctx, func() error { return probe(http.DefaultClient, u.URL+"/health/readiness") }); err != nil {
		p.Kill()
		return nil, err
	}
	return u, nil
}

func probe(client *http.Client, url string) error {
	reply, err := client.Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, reply.Status)
	}
	return nil
}

// Event is a CloudEvent in binary mode.
type Event struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func newEvent(kind, body string) Event {
	return Event{map[string]string{"Ce-Specversion": "1.0", "Ce-Id": rand.Text(), "Ce-Source": "testbed", "Ce-Type": kind, "Content-Type": "application/json"}, body}
}

// Ping is what a PingSource with that data sends.
func Ping(data string) Event { return newEvent("dev.knative.sources.ping", data) }

// Change is what an ApiServerSource in mode Reference sends; verb is add, update or delete.
func Change(verb, apiVersion string, s chore.Scope) Event {
	e := newEvent("dev.knative.apiserver.ref."+verb, fmt.Sprintf(`{"kind":%q,"namespace":%q,"name":%q,"apiVersion":%q}`, s.Kind.Kind, s.Namespace, s.Name, apiVersion))
	e.Headers["Ce-Apiversion"], e.Headers["Ce-Kind"], e.Headers["Ce-Name"], e.Headers["Ce-Namespace"] = apiVersion, s.Kind.Kind, s.Name, s.Namespace
	return e
}

// client keeps its connections, so that a flood does not use up the ports.
var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}

// Flood sends n events, that many at once, and fails on any reply but 202 and those that are allowed.
func (u *Upkeep) Flood(ctx context.Context, n, atOnce int, event func(i int) Event, allowed ...int) error {
	var senders errgroup.Group
	senders.SetLimit(atOnce)
	for i := range n {
		senders.Go(func() error {
			status, err := u.Send(ctx, event(i))
			if err == nil && status != http.StatusAccepted && !slices.Contains(allowed, status) {
				err = fmt.Errorf("event %d got status %d", i, status)
			}
			return err
		})
	}
	return senders.Wait()
}

// Send posts an event, and returns the reply's status.
func (u *Upkeep) Send(ctx context.Context, e Event) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.URL, strings.NewReader(e.Body))
	if err != nil {
		return 0, err
	}
	for key, value := range e.Headers {
		request.Header.Set(key, value)
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); len(body) > 0 && reply.StatusCode/100 == 2 {
		return 0, fmt.Errorf("a %d reply has a body, which a Broker would take for an event: %s", reply.StatusCode, body)
	}
	return reply.StatusCode, nil
}
