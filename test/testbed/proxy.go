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

// Hook sees a request on its way to the API server, and may answer it instead, or as well.
type Hook func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Proxy stands between a client and the real API server, to count requests and to make faults.
type Proxy struct {
	Config *rest.Config
	server *httptest.Server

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
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.ErrorLog = log.New(io.Discard, "", 0)
	if upstream.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(config)); err != nil {
		return nil, err
	}
	p := &Proxy{}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		hook := p.hook
		// Reports go out in the background, so they would land in some later count.
		if !strings.HasSuffix(r.URL.Path, "/events") && r.URL.Query().Get("watch") == "" {
			p.requests = append(p.requests, r.Method+" "+r.URL.Path)
		}
		p.mu.Unlock()
		if hook == nil {
			upstream.ServeHTTP(w, r)
		} else {
			hook(w, r, upstream)
		}
	}))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, upstream.ErrorLog
	p.server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	p.Config = &rest.Config{Host: p.server.URL, BearerToken: config.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	return p, nil
}

// SetHook replaces the hook; nil removes it.
func (p *Proxy) SetHook(hook Hook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook = hook
}

// Take returns the requests since the last call, as "METHOD path", and the writes among them. It leaves out watches and Events.
func (p *Proxy) Take() (all, writes []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	all, p.requests = p.requests, nil
	for _, request := range all {
		if !strings.HasPrefix(request, http.MethodGet) {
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
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: "refused by the test: " + string(reason),
	})
}

// IsWrite reports whether a request changes something other than Events.
func IsWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/events")
}
