package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"upkeep.dev/upkeep/test/harness"
)

func TestEachTeamsChannelGetsOnlyItsOwnMessages(t *testing.T) {
	b := harness.New(t, cluster)
	var mu sync.Mutex
	received := map[string]string{}
	chat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/dead" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		received[r.URL.Path] += string(body)
	}))
	defer chat.Close()
	in := func(channel string) string {
		mu.Lock()
		defer mu.Unlock()
		return received["/"+channel]
	}

	secret := t.TempDir()
	teams := map[string]*harness.Bed{}
	for _, channel := range []string{"dead", "red", "blue", "../typo"} {
		teams[channel] = b.Namespace(b.NS+"-"+strings.Trim(channel, "./"), map[string]string{"previews": b.NS})
		b.Run("annotate", "namespace", teams[channel].NS, "upkeep.dev/chat="+channel)
		b.Must(os.WriteFile(filepath.Join(secret, filepath.Base(channel)), []byte(chat.URL+"/"+channel+"\n"), 0o600))
		teams[channel].Policy("ScaleSchedule", "broken", harness.WebTarget+`, rules: [{name: night, schedule: "0 20 * * *", replicas: 0}]`)
	}
	b.Policy("ClusterCleanupPolicy", b.NS, `namespaceSelector: {matchLabels: {previews: %s}},
  resources: [{apiVersion: v1, kind: Namespace, maxAge: 1h, notice: 1h}]`, b.NS)
	u := start(b, "run", cluster.Config, "UPKEEP_CHAT_WEBHOOK="+chat.URL+"/default", "UPKEEP_CHAT_CHANNELS="+secret)
	defer u.Kill() // it would wait for the dead channel

	for channel, parts := range map[string][]string{
		"red":     {"ScaleSchedule " + teams["red"].NS + "/broken", "upkeep extend namespace/" + teams["red"].NS + " --for 3d"},
		"blue":    {"ScaleSchedule " + teams["blue"].NS + "/broken", "will delete 1 Namespace"},
		"default": {"ScaleSchedule " + teams["../typo"].NS + "/broken", "will delete 4 Namespaces"},
	} {
		for _, part := range parts {
			b.Eventually("whether "+channel+" has "+part, func() any { return strings.Contains(in(channel), part) }, true)
		}
	}
	for _, other := range []string{"dead", "blue", "../typo"} {
		b.Equal("whether red hears of "+other, strings.Contains(in("red"), teams[other].NS), false)
	}
	b.Equal("whether the default channel has red's own", strings.Contains(in("default"), teams["red"].NS+"/broken"), false)
	b.Equal("whether the log has a URL", strings.Contains(u.Output(), chat.URL), false)
}
