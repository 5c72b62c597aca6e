package report

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/reconcile"
)

func TestChatGetsFailuresAsPlainText(t *testing.T) {
	var texts []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message chatMessage
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			t.Error(err)
		}
		texts = append(texts, message.Text)
	}))
	webhook := chat{url: server.URL + "/secret"}
	failed := &record{
		Outcome:  reconcile.Failed("``` <!channel> <http://example.com|here>"),
		function: "backup",
		about:    corev1.ObjectReference{Kind: "BackupSchedule", Namespace: "db", Name: "nightly"},
	}
	q := newQueue(webhook.destination())
	q.add(t.Context(), scaled)
	q.add(t.Context(), failed)
	q.close(t.Context())
	server.Close()
	want := "Upkeep backup: failed\n```\nBackupSchedule db/nightly: ''' &lt;!channel&gt; &lt;http://example.com|here&gt;\n```"
	if !slices.Equal(texts, []string{want}) {
		t.Errorf("got %q, want only %q", texts, want)
	}

	if err := webhook.send(t.Context(), []*record{failed}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("from a dead webhook: got %v, want an error without its URL", err)
	}
}

func TestAWebhookThatHangsCostsTheWorkNothing(t *testing.T) {
	arrived, release := make(chan string, 100), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message chatMessage
		_ = json.NewDecoder(r.Body).Decode(&message)
		for line := range strings.SplitSeq(message.Text, "\n") {
			if strings.HasPrefix(line, "Upkeep") {
				arrived <- line
			}
		}
		<-release
	}))
	defer server.Close()
	q := openChat(server.URL)

	// None is answered until all have been reported.
	names := []string{"Unrestorable", "Announced", "Stale", "Failed", "Failed", "Failed", "Verified", "Deleted"}
	for _, name := range names {
		q.add(t.Context(), &record{Outcome: reconcile.Outcome{Name: name}, function: "f"})
	}
	close(release)
	q.close(t.Context())
	close(arrived)
	var got []string
	for heading := range arrived {
		got = append(got, strings.TrimPrefix(heading, "Upkeep f: "))
	}
	slices.Sort(got)
	if want := []string{"announced", "failed", "failed", "failed", "stale", "unrestorable"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
