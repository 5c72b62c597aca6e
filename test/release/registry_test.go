package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	oci "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	registryUser  = "releaser"
	registryToken = "a-token"
)

// registry is an OCI registry on loopback. Like a public one, it lets anyone pull, and wants a login for a push.
type registry struct {
	t      *testing.T
	server *httptest.Server
	// host is the registry's part of an image's name.
	host string
	// certificateFile holds what a client must trust to reach the registry.
	certificateFile string
}

func startRegistry(t *testing.T) *registry {
	store := ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		isPull := request.Method == http.MethodGet || request.Method == http.MethodHead
		user, token, _ := request.BasicAuth()
		isLoggedIn := user == registryUser && token == registryToken
		if !isPull && !isLoggedIn {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)

	certificateFile := filepath.Join(t.TempDir(), "registry.crt")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(t, os.WriteFile(certificateFile, certificate, 0o600))
	return &registry{t: t, server: server, host: server.Listener.Addr().String(), certificateFile: certificateFile}
}

// call sends one request of the registry API, and returns the body of its answer.
func (r *registry) call(method, path string, mediaType types.MediaType, body []byte) []byte {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.server.URL+"/v2/"+path, bytes.NewReader(body))
	must(r.t, err)
	request.SetBasicAuth(registryUser, registryToken)
	request.Header.Set("Content-Type", string(mediaType))
	response, err := r.server.Client().Do(request)
	must(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(r.t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		r.t.Fatalf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	return answer
}

// pushEmptyBase pushes an image that has no files, and returns its name.
// It is for this machine's architecture alone, so ko builds for no other.
func (r *registry) pushEmptyBase() string {
	config, err := json.Marshal(oci.ConfigFile{
		OS:           "linux",
		Architecture: runtime.GOARCH,
		RootFS:       oci.RootFS{Type: "layers"},
	})
	must(r.t, err)
	digest, size, err := oci.SHA256(bytes.NewReader(config))
	must(r.t, err)
	r.call(http.MethodPost, "empty/blobs/uploads/?digest="+digest.String(), types.OCIConfigJSON, config)

	manifest, err := json.Marshal(oci.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        oci.Descriptor{MediaType: types.OCIConfigJSON, Digest: digest, Size: size},
	})
	must(r.t, err)
	r.call(http.MethodPut, "empty/manifests/latest", types.OCIManifestSchema1, manifest)
	return r.host + "/empty:latest"
}

func (r *registry) manifest(repository, tag string) []byte {
	r.t.Helper()
	return r.call(http.MethodGet, repository+"/manifests/"+tag, "", nil)
}

func (r *registry) blob(repository string, digest oci.Hash) io.Reader {
	r.t.Helper()
	return bytes.NewReader(r.call(http.MethodGet, repository+"/blobs/"+digest.String(), "", nil))
}

// digest returns the digest of the image that a tag names.
func (r *registry) digest(repository, tag string) string {
	r.t.Helper()
	digest, _, err := oci.SHA256(bytes.NewReader(r.manifest(repository, tag)))
	must(r.t, err)
	return digest.String()
}

// unpack writes an image's files to a new folder. It returns that folder, and the image's entrypoint.
func (r *registry) unpack(repository, tag string) (root string, entrypoint []string) {
	r.t.Helper()
	manifest, err := oci.ParseManifest(bytes.NewReader(r.manifest(repository, tag)))
	must(r.t, err)
	config, err := oci.ParseConfigFile(r.blob(repository, manifest.Config.Digest))
	must(r.t, err)
	root = r.t.TempDir()
	for _, layer := range manifest.Layers {
		must(r.t, extractFiles(r.blob(repository, layer.Digest), root))
	}
	return root, config.Config.Entrypoint
}

// extractFiles writes the regular files of a compressed layer below root.
func extractFiles(layer io.Reader, root string) error {
	uncompressed, err := gzip.NewReader(layer)
	if err != nil {
		return err
	}
	archive := tar.NewReader(uncompressed)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		path := filepath.Join(root, header.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, header.FileInfo().Mode()); err != nil {
			return err
		}
	}
}
