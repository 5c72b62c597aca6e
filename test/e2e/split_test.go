package e2e

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
)

// applySplit follows docs/guides/environments.md for the test's namespace, with a ping shortly before that slot.
func applySplit(b *harness.Bed, slot time.Time) {
	page, err := os.ReadFile(harness.Path("docs", "guides", "environments.md"))
	b.Must(err)
	manifest, err := os.ReadFile(harness.Path("examples", "events", "own-process.yaml"))
	b.Must(err)
	ring := slot.Add(-4 * time.Second)
	forTest := strings.NewReplacer(
		": shop}", ": "+b.NS+"}",
		`"shop"`, `"`+b.NS+`"`,
		"50 59 7,19 * * *", fmt.Sprintf("%d %d * * * *", ring.Second(), ring.Minute()),
	)

	home := b.In(harness.Home)
	home.Apply("%s", forTest.Replace(string(manifest)))
	b.Cleanup(func() { home.Run("delete", "triggers,services.serving.knative.dev", "upkeep-scale-shop") })
	command := regexp.MustCompile(`kubectl -n upkeep-system (.*) '(.*)'`).FindStringSubmatch(forTest.Replace(string(page)))
	home.Run(append(strings.Fields(command[1]), command[2])...)
}

func TestASplitNamespaceHasItsOwnProcess(t *testing.T) {
	b := installed(t, "knative")
	other := b.Namespace(b.NS+"-other", nil)
	for _, tenant := range []*harness.Bed{b, other} {
		tenant.Deployment("web", 3)
	}
	slot := harness.SlotIn(coldStartRoom)
	applySplit(b, slot)
	// Policies that are older than the source give no event, so the main Service knows nothing of this slot.
	b.ScaleWebToZeroAt("night", slot)
	other.ScaleWebToZeroAt("night", slot)

	knative := harness.StartKnative(b, binary)
	var mu sync.Mutex
	var paths []string
	knative.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		paths = append(paths, r.URL.Path)
		mu.Unlock()
		server.ServeHTTP(w, r)
	}
	home := b.In(harness.Home)
	// The copy's status writes would wake the main Service, which must stay away until the copy has shown what it does alone.
	home.Run("delete", "trigger", "upkeep-scale-policies")
	b.RequireSetUpBefore(slot.Add(-4 * time.Second))

	b.Eventually("the size in the split namespace", func() any { return b.Replicas("web") }, 0)
	b.Run("annotate", "deployment", "web", "upkeep.dev/awake-until=2099-01-01T00:00:00Z")
	b.Eventually("its size under awake-until", func() any { return b.Replicas("web") }, 3)
	delivered := slices.Compact(knative.Rest())
	b.Equal("who got the events", delivered, "[upkeep-scale-shop Deployment upkeep-scale-shop ping]")
	b.Equal("the size in the other namespace", other.Replicas("web"), 3)
	mu.Lock()
	isElsewhere := func(path string) bool {
		return strings.Contains(path, other.NS) || path == "/apis/apps/v1/deployments" || strings.HasSuffix(path, "v1alpha1/scaleschedules")
	}
	b.Equal("whether the copy has read another namespace", slices.ContainsFunc(paths, isElsewhere), false)
	mu.Unlock()
	b.Equal("alarms", slices.Contains(home.Names(kube.PingSources), "upkeep-alarm-scale"), false)

	knative.Beat()
	b.Eventually("the size in the other namespace after a heartbeat", func() any { return other.Replicas("web") }, 0)
	b.Equal("the size in the split namespace", b.Replicas("web"), 3)
}
