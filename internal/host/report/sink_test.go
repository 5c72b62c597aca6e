package report

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/reconcile"
)

var scaled = &record{Outcome: reconcile.Outcome{Name: "Scaled"}, id: "1", function: "scale"}

func TestTheSinkHonoursASinkBinding(t *testing.T) {
	received := make(chan http.Header, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { received <- r.Header }))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	trustBundleDir = t.TempDir()
	tokenFile = filepath.Join(t.TempDir(), "token")
	write := func(path string, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	open := func(binding SinkBinding) sink {
		binding.URL = server.URL
		s, err := newSink(binding)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	check := func(s sink, header, want string) {
		t.Helper()
		if err := s.send(t.Context(), scaled); err != nil {
			t.Fatal(err)
		}
		if got := (<-received).Get(header); got != want {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}

	if err := open(SinkBinding{}).send(t.Context(), scaled); err == nil {
		t.Fatal("a certificate that nobody vouches for was trusted")
	}
	bound := open(SinkBinding{CACerts: string(certificate), Overrides: `{"extensions": {"cluster": "eu"}}`})
	check(bound, "Ce-Cluster", "eu")
	check(bound, "Authorization", "")
	for _, token := range []string{"first", "renewed"} {
		write(tokenFile, []byte(token+"\n"))
		check(bound, "Authorization", "Bearer "+token)
	}
	write(filepath.Join(trustBundleDir, "ca.crt"), certificate)
	check(open(SinkBinding{}), "Ce-Type", "dev.upkeep.scale.scaled")
}

func TestABadSinkBindingIsRefusedByName(t *testing.T) {
	for binding, want := range map[SinkBinding]string{
		{CACerts: "not PEM"}:                        "K_CA_CERTS",
		{Overrides: "cluster=eu"}:                   "K_CE_OVERRIDES",
		{Overrides: `{"extensions": {"a-b": "c"}}`}: `"a-b"`,
	} {
		binding.URL = "https://127.0.0.1"
		if _, err := newSink(binding); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %s", binding, err, want)
		}
	}
}
