package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/testbed"
)

// A change is one that the API server has stored, and when a watch told of it.
type change struct {
	at     time.Time
	labels map[string]string
}

// watch starts the observer that times every contender alike. Wait returns the first n changes, or as many as come within the limit.
func (b *bench) watch(r kube.Resource, kind watch.EventType, n int) (wait func(limit time.Duration) []change) {
	objects := b.Kube.Metadata.Resource(r.GVR())
	head, err := objects.List(b.ctx, metav1.ListOptions{Limit: 1})
	b.must(err)
	w, err := watchtools.NewRetryWatcherWithContext(b.ctx, head.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: objects.Watch}) // a busy server drops watches
	b.must(err)
	done := make(chan []change)
	go func() {
		var changes []change
		for e := range w.ResultChan() {
			if o, ok := e.Object.(metav1.Object); ok && e.Type == kind {
				if changes = append(changes, change{time.Now(), o.GetLabels()}); len(changes) == n {
					w.Stop()
					break
				}
			}
		}
		done <- changes
	}()
	return func(limit time.Duration) []change {
		defer time.AfterFunc(limit, w.Stop).Stop()
		return <-done
	}
}

// timeTo returns how long after start the last of n changes came.
func (b *bench) timeTo(n int, start time.Time, wait func(time.Duration) []change) time.Duration {
	changes := wait(5 * time.Minute)
	if len(changes) < n {
		b.must(fmt.Errorf("saw %d of %d changes", len(changes), n))
	}
	return changes[n-1].at.Sub(start)
}

// ping pings until stop is called. A ping that ends with work left is followed by the next after an alarm's notice.
func (b *bench) ping(u *testbed.Upkeep, notice time.Duration) (stop func()) {
	stopped := make(chan struct{})
	var pings sync.WaitGroup
	pings.Go(func() {
		for {
			b.send(u, testbed.Ping(""))
			select {
			case <-stopped:
				return
			case <-time.After(notice):
			}
		}
	})
	return func() {
		close(stopped)
		pings.Wait()
	}
}

var requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(\w*(?:jobs|schedules|policies|deployments|autoscalers|events|pingsources))".*verb="(\w+)".*\} (\S+)$`)

// requests counts those that do causes, by the API server's own metrics.
func (b *bench) requests(do func()) (all, writes int) {
	count := func(sign int) {
		for _, m := range requestCount.FindAllStringSubmatch(b.kubectl("get", "--raw", "/metrics"), -1) {
			n, _ := strconv.ParseFloat(m[3], 64)
			if m[2] != "WATCH" {
				all += sign * int(n)
			}
			if !slices.Contains([]string{"WATCH", "GET", "LIST"}, m[2]) {
				writes += sign * int(n)
			}
		}
	}
	count(-1)
	do()
	count(1)
	return all, writes
}

func (b *bench) peakMemory(u *testbed.Upkeep) string {
	peak, err := u.PeakMemory()
	b.must(err)
	return fmt.Sprintf("%d MiB", peak>>20)
}

func quantile(q float64, times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[max(int(math.Ceil(q*float64(len(times))))-1, 0)]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.0f ms", d.Seconds()*1000) }

func compare(ours, bare []time.Duration) string {
	a, b := quantile(0.5, ours).Seconds(), quantile(0.5, bare).Seconds()
	return fmt.Sprintf("%.2f s; the bare client %.2f s; **%.2f×**", a, b, a/b)
}
