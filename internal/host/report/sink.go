package report

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"go.opentelemetry.io/otel/propagation"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/observability/tracing"

	"upkeep.dev/upkeep/internal/schedule/instant"
)

// eventData is the body of an outcome event. docs/reference/events.md promises these fields.
type eventData struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace,omitempty"`
	Name       string    `json:"name"`
	Message    string    `json:"message"`
	Warning    bool      `json:"warning"`
	Count      int       `json:"count"`
	Slot       time.Time `json:"slot,omitzero"`
}

// A SinkBinding is what Knative's object of that name puts in a pod's environment.
type SinkBinding struct {
	// URL is K_SINK.
	URL string
	// CACerts is K_CA_CERTS: certificates to trust, in PEM.
	CACerts string
	// Overrides is K_CE_OVERRIDES: extensions for every event, in JSON.
	Overrides string
}

// A SinkBinding mounts these. They are variables so that a test can move them.
var (
	tokenFile      = "/oidc/token"
	trustBundleDir = "/knative-custom-certs"
)

// A sink is the receiver of outcome events.
type sink struct {
	url        string
	client     *http.Client
	extensions map[string]string
}

func newSink(binding SinkBinding) (sink, error) {
	if binding.URL == "" {
		return sink{}, nil
	}
	extensions, err := parseOverrides(binding.Overrides)
	if err != nil {
		return sink{}, fmt.Errorf(`K_CE_OVERRIDES must be like {"extensions": {"cluster": "eu"}}: %w`, err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Reading the system's certificates takes some milliseconds of a cold start, so only TLS pays for it.
	if strings.HasPrefix(strings.ToLower(binding.URL), "https:") {
		roots, err := trustedCertificates(binding.CACerts)
		if err != nil {
			return sink{}, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return sink{url: binding.URL, client: &http.Client{Transport: transport}, extensions: extensions}, nil
}

func parseOverrides(text string) (map[string]string, error) {
	var overrides duckv1.CloudEventOverrides
	if err := json.Unmarshal([]byte(cmp.Or(text, "{}")), &overrides); err != nil {
		return nil, err
	}
	for name := range overrides.Extensions {
		if !cloudevents.IsExtensionNameValid(name) {
			return nil, fmt.Errorf("the name %q has more than letters and digits", name)
		}
	}
	return overrides.Extensions, nil
}

// trustedCertificates returns the system's, those in K_CA_CERTS, and those of Knative's trust bundles.
func trustedCertificates(caCerts string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if caCerts != "" && !roots.AppendCertsFromPEM([]byte(caCerts)) {
		return nil, errors.New("K_CA_CERTS holds no certificate in PEM")
	}
	// Most pods have no such folder, and a mounted one also holds Kubernetes' own links, so errors mean nothing here.
	_ = filepath.WalkDir(trustBundleDir, func(path string, _ fs.DirEntry, _ error) error {
		bundle, _ := os.ReadFile(path)
		roots.AppendCertsFromPEM(bundle)
		return nil
	})
	return roots, nil
}

func (s sink) destination() destination {
	return oneByOne("K_SINK", s.send)
}

func (s sink) send(ctx context.Context, rec *record) error {
	e, err := newCloudEvent(rec)
	if err != nil {
		return err
	}
	for name, value := range s.extensions {
		e.SetExtension(name, value)
	}
	request, err := cehttp.NewHTTPRequestFromEvent(ctx, s.url, e)
	if err != nil {
		return err
	}
	tracing.DefaultTextMapPropagator().Inject(ctx, propagation.HeaderCarrier(request.Header))

	// Knative replaces the token before it expires, so it is read for each event.
	token, err := os.ReadFile(tokenFile)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return post(s.client, request)
}

func newCloudEvent(rec *record) (cloudevents.Event, error) {
	subject := rec.about.Name
	if rec.about.Namespace != "" {
		subject = rec.about.Namespace + "/" + rec.about.Name
	}
	e := cloudevents.New()
	e.SetID(rec.id)
	e.SetType(fmt.Sprintf("dev.upkeep.%s.%s", rec.function, strings.ToLower(rec.Name)))
	e.SetSource("upkeep.dev/" + rec.function)
	e.SetSubject(subject)
	e.SetTime(instant.Earliest(rec.Done, rec.time))
	err := e.SetData(cloudevents.ApplicationJSON, eventData{
		APIVersion: rec.about.APIVersion,
		Kind:       rec.about.Kind,
		Namespace:  rec.about.Namespace,
		Name:       rec.about.Name,
		Message:    rec.Message,
		Warning:    rec.Warning,
		Count:      rec.Count,
		Slot:       rec.Slot.UTC(),
	})
	return e, err
}
