package testbed

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// Hook handles a request on its way to the API server. It may pass the request on to server, or answer it itself.
type Hook func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands between a client and the real API server, to count requests and to inject faults.
type Proxy struct {
	// Config makes a client go through the proxy.
	Config *rest.Config

	server   *httptest.Server
	upstream http.Handler

	mu       sync.Mutex
	hook     Hook
	requests []string
}

// NewProxy returns a proxy whose clients act with the credentials in config.
func NewProxy(config *rest.Config) (*Proxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	// The proxy adds no credentials, because each request brings its own token.
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config))
	if err != nil {
		return nil, err
	}
	// Tests break connections on purpose, so errors about them would only be noise.
	silentLog := log.New(io.Discard, "", 0)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport = transport
	upstream.ErrorLog = silentLog

	p := &Proxy{upstream: upstream}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.handle))
	p.server.EnableHTTP2 = true
	p.server.Config.ErrorLog = silentLog
	p.server.StartTLS()

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	p.Config = &rest.Config{
		Host:            p.server.URL,
		BearerToken:     config.BearerToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
	}
	return p, nil
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	isWatch := r.URL.Query().Get("watch") != ""

	p.mu.Lock()
	hook := p.hook
	// Upkeep writes Events in the background, so they would be counted against some later step of a test.
	if !isForEvents(r) && !isWatch {
		p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	}
	p.mu.Unlock()

	if hook != nil {
		hook(w, r, p.upstream)
		return
	}
	p.upstream.ServeHTTP(w, r)
}

// SetHook replaces the hook; nil removes it.
func (p *Proxy) SetHook(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// Take returns the requests since the last call, as "METHOD path", and the writes among them.
// It leaves out watches and Events.
func (p *Proxy) Take() (all, writes []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	all = p.requests
	p.requests = nil
	for _, request := range all {
		if !strings.HasPrefix(request, http.MethodGet) && !isReview(request) {
			writes = append(writes, request)
		}
	}
	return all, writes
}

// Close stops the proxy.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

// Refuse answers as the API server does when it fails a request.
func Refuse(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Code:     int32(code),
		Reason:   reason,
		Message:  "refused by the test: " + string(reason),
	})
}

// IsWrite reports whether a request changes something other than Events.
func IsWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !isForEvents(r) && !isReview(r.URL.Path)
}

// isReview reports whether a path is that of a question, such as "may I?", which is posted but stores nothing.
func isReview(path string) bool {
	return strings.HasSuffix(path, "reviews")
}

func isForEvents(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/events")
}
