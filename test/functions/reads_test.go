package functions

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func TestListsThatWereReadAheadAreReadAgainOnlyWhereTheyChanged(t *testing.T) {
	cases := map[string]struct {
		change       func(b *harness.Bed)
		refusesWatch string
		// relisted are the paths of the requests, with "here" for the namespace of the change.
		want, relisted string
	}{
		"nothing": {
			change: func(*harness.Bed) {},
			want:   "[elsewhere web]", relisted: "[]",
		},
		"a new object": {
			change: func(b *harness.Bed) { b.Deployment("api", 1, "test: "+b.NS) },
			want:   "[api elsewhere web]", relisted: "[here/deployments]",
		},
		"an object that leaves the selector": {
			change: func(b *harness.Bed) { b.Run("label", "deployment", "web", "test-") },
			want:   "[elsewhere]", relisted: "[here/deployments]",
		},
		"an object of the basis": {
			change: func(b *harness.Bed) { b.Workload("StatefulSet", "db", 1, "test: "+b.NS) },
			want:   "[elsewhere web]", relisted: "[here/statefulsets here/deployments]",
		},
		"a watch that is refused": {
			change: func(*harness.Bed) {}, refusesWatch: "deployments",
			want: "[elsewhere web]", relisted: "[deployments]",
		},
		"a watch of the basis that is refused": {
			change: func(*harness.Bed) {}, refusesWatch: "statefulsets",
			want: "[elsewhere web]", relisted: "[statefulsets deployments]",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := harness.New(t, cluster)
			b.Deployment("web", 1, "test: "+b.NS)
			b.Namespace(b.NS+"-other", nil).Deployment("elsewhere", 1, "test: "+b.NS)
			proxy := b.Proxy(cluster.Config)
			proxy.SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, "/"+c.refusesWatch) {
					testbed.Refuse(w, http.StatusForbidden, metav1.StatusReasonForbidden)
					return
				}
				server.ServeHTTP(w, r)
			})
			client, err := kube.New(proxy.Config, kube.Options{})
			b.Must(err)
			read := func(reads *kube.Reads) []string {
				ctx, q := kube.WithReads(b.Ctx, reads), kube.Query{Selector: "test=" + b.NS}
				_, err := kube.All[appsv1.StatefulSet](ctx, client, kube.StatefulSets, kube.Query{Selector: q.Selector, Basis: true})
				b.Must(err)
				names, err := kube.List(ctx, client, kube.Deployments, q, func(d *appsv1.Deployment) (string, bool) { return d.Name, true })
				b.Must(err)
				return slices.Sorted(slices.Values(names))
			}

			first := &kube.Reads{}
			read(first)
			watched := first.Watch(b.Ctx, client)
			c.change(b)
			time.Sleep(2 * time.Second) // a watch does not say when it has caught up
			proxy.Take()
			b.Equal("the Deployments", read(watched.End()), c.want)
			requests, _ := proxy.Take()
			shorten := strings.NewReplacer("GET /apis/apps/v1/", "", "namespaces/"+b.NS, "here")
			for i := range requests {
				requests[i] = shorten.Replace(requests[i])
			}
			b.Equal("requests", requests, c.relisted)
		})
	}
}
