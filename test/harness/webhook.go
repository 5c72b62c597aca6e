package harness

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Review is what a webhook does with one write. It may take its time. It returns nil to allow the write.
type Review func(ctx context.Context, request *admissionv1.AdmissionRequest) *metav1.Status

const webhookYAML = `
apiVersion: admissionregistration.k8s.io/v1
kind: %[5]s
metadata: {name: %[1]s}
webhooks:
- name: test.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [configmaps, %[4]s]}]`

// Webhook puts a real admission webhook in front of one resource, such as "deployments", in the test's namespace.
// It reviews only the writes of ServiceAccounts, so that the test itself can still work there.
func (b *Bed) Webhook(resource string, review Review) {
	b.Helper()
	validate := func(ctx context.Context, request *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		refusal := review(ctx, request)
		return admissionv1.AdmissionResponse{Allowed: refusal == nil, Result: refusal}
	}
	b.webhook("ValidatingWebhookConfiguration", resource, validate)
}

// MutatingWebhook is a Webhook that applies a JSON patch to each write.
func (b *Bed) MutatingWebhook(resource, patch string) {
	b.Helper()
	mutate := func(context.Context, *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse {
		return admissionv1.AdmissionResponse{Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch)}
	}
	b.webhook("MutatingWebhookConfiguration", resource, mutate)
}

func (b *Bed) webhook(
	kind, resource string, respond func(context.Context, *admissionv1.AdmissionRequest) admissionv1.AdmissionResponse,
) {
	b.Helper()
	var isInForce atomic.Bool
	ended, end := context.WithCancel(b.Ctx)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isInForce.Store(true)
		var message admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&message) != nil {
			return // the API server has given up on it
		}
		response := admissionv1.AdmissionResponse{Allowed: true}
		if strings.HasPrefix(message.Request.UserInfo.Username, "system:serviceaccount:") {
			response = respond(ended, message.Request)
		}
		response.UID = message.Request.UID
		message.Response = &response
		_ = json.NewEncoder(w).Encode(message)
	}))
	b.Cleanup(func() {
		end()
		b.Run("delete", kind, b.NS)
		server.Close()
	})

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	b.Apply(webhookYAML, b.NS, server.URL, base64.StdEncoding.EncodeToString(certificate), resource, kind)
	b.Eventually("whether the webhook is in force", func() any {
		b.Run("create", "configmap", "probe", "--dry-run=server")
		return isInForce.Load()
	}, true)
}

// Delay is the Review that allows each write after that long.
func Delay(wait time.Duration) Review {
	return func(ctx context.Context, _ *admissionv1.AdmissionRequest) *metav1.Status {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
		return nil
	}
}

// Deny is the Review that refuses each write with that status code.
func Deny(code int32) Review {
	return func(context.Context, *admissionv1.AdmissionRequest) *metav1.Status {
		return &metav1.Status{Code: code, Message: "not in this namespace"}
	}
}
