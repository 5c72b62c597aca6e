package kinds

import (
	"fmt"
	"testing"
	"time"
)

func TestTheLastDeploy(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2027, 1, n, 0, 0, 0, 0, time.UTC) }
	web := workload{Deploy: Deploy{Time: day(2), Of: "web"}, uid: "web", lastWrite: day(9)}
	with := func(change func(*workload)) []workload {
		changed := web
		change(&changed)
		return []workload{changed}
	}
	made := revision{Deploy: Deploy{Time: day(4), Of: "web"}, owner: "web"}
	reused := revision{Deploy: Deploy{Time: day(2), Of: "web"}, owner: "web", wasReused: true}
	for name, c := range map[string]struct {
		workloads []workload
		revisions []revision
		want      string
	}{
		"no workload":                   {want: "1 namespace"},
		"a later write is no deploy":    {[]workload{web}, []revision{made}, "4 web"},
		"no revision":                   {[]workload{web}, nil, "9 web"},
		"a controller that lags":        {with(func(w *workload) { w.isAhead = true }), []revision{made}, "9 web"},
		"a rollback":                    {[]workload{web}, []revision{reused, made}, "9 web"},
		"a rollback that left no write": {with(func(w *workload) { w.lastRollout = day(11) }), []revision{reused, made}, "11 web"},
		"another kind's revision":       {nil, []revision{{Deploy: Deploy{Time: day(6), Of: "rollout"}}}, "6 rollout"},
		"nothing to go by":              {with(func(w *workload) { w.lastWrite = time.Time{} }), nil, "unknown web"},
	} {
		last := lastDeploy(Deploy{Time: day(1), Of: "namespace"}, c.workloads, c.revisions)
		got := fmt.Sprint(last.Time.Day(), " ", last.Of)
		if last.IsUnknown {
			got = "unknown " + last.Of
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
