package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/host/app"
	"upkeep.dev/upkeep/internal/host/event"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// installed applies one of the installs under config/. When the test ends, its sources and alarms are deleted.
func installed(t *testing.T, install string) *harness.Bed {
	t.Helper()
	b := harness.New(t, cluster)
	home := b.In(harness.Home)
	home.Run("apply", "-k", harness.Path("config", install))
	b.Cleanup(func() { home.Run("delete", "pingsources,apiserversources", "--all") })
	return b
}

// alarmDue returns a reader of the due time of a function's alarm, which is "" for a silent one.
func alarmDue(b *harness.Bed, function string) func() any {
	ref := kube.PingSources.Ref(harness.Home, "upkeep-alarm-"+function)
	return func() any {
		alarm, err := kube.Get[metav1.PartialObjectMetadata](b.Ctx, b.Kube, ref)
		if err != nil {
			return err
		}
		return alarm.Annotations[v1alpha1.AnnotationDue]
	}
}

func TestBothKnativeInstallsDoAllThreeChores(t *testing.T) {
	for _, install := range []string{"eventing", "knative"} {
		t.Run(install, func(t *testing.T) {
			b := installed(t, install)
			harness.StartKnative(b, binary)
			b.CheckThreeChores()
		})
	}
}

// A timedRequest is one that a function made of the API server.
type timedRequest struct {
	path              string
	isWrite           bool
	arrived, answered time.Time
}

// A requestLog records the requests that pass its hook.
type requestLog struct {
	mu       sync.Mutex
	requests []timedRequest
}

func (l *requestLog) hook(w http.ResponseWriter, r *http.Request, server http.Handler) {
	request := timedRequest{path: r.URL.Path, isWrite: testbed.IsWrite(r), arrived: time.Now()}
	server.ServeHTTP(w, r)
	request.answered = time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, request)
}

// take returns the requests since the last call, in the order in which they were answered.
func (l *requestLog) take() []timedRequest {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := l.requests
	l.requests = nil
	return requests
}

func TestASlotIsAppliedFromZeroPods(t *testing.T) {
	const maxLateness = 2 * time.Second
	b := installed(t, "knative")
	knative := harness.StartKnative(b, binary)
	var log requestLog
	knative.Hook = log.hook
	b.Deployment("web", 3)

	slot := harness.SlotIn(coldStartRoom + defaultLead)
	firstRing := slot.Add(-defaultLead)
	b.ScaleWebToZeroAt("night", slot)
	b.Eventually("the alarm", alarmDue(b, "scale"), instant.Format(slot))
	knative.Rest()
	knative.ScaleToZero()
	log.take()
	b.RequireSetUpBefore(firstRing)

	b.Eventually("size", func() any { return b.Replicas("web") }, 0)
	b.Eventually("the alarm", alarmDue(b, "scale"), "")

	// Only a ping is held. If there was just one, and the process was at work before the slot, the first ring did it.
	pings := slices.DeleteFunc(knative.Rest(), func(event string) bool { return event != "upkeep-scale ping" })
	b.Equal("pings", len(pings), 1)
	requests := log.take()
	if woken := requests[0].arrived; woken.Before(firstRing) || !woken.Before(slot) {
		t.Errorf("the process was woken at %v; want between the first ring at %v and the slot", woken, firstRing)
	}

	resizes := slices.DeleteFunc(requests, func(r timedRequest) bool {
		return !r.isWrite || !strings.Contains(r.path, "/deployments/web")
	})
	if len(resizes) == 0 {
		t.Fatal("no write to the Deployment was seen")
	}
	if earliness := slot.Sub(resizes[0].arrived); earliness > 0 {
		t.Errorf("the resize was sent %v before its slot", earliness)
	}
	lateness := resizes[len(resizes)-1].answered.Sub(slot)
	t.Logf("the resize was stored %v after its slot", lateness)
	if lateness > maxLateness {
		t.Errorf("the resize was over %v late", maxLateness)
	}
}

func TestAProcessKilledAfterSettingTheAlarmLosesNothing(t *testing.T) {
	b := installed(t, "knative")
	knative := harness.StartKnative(b, binary)
	var killed atomic.Bool
	var once sync.Once
	knative.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		createdAlarm := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pingsources")
		if createdAlarm {
			once.Do(func() {
				knative.ScaleToZero()
				killed.Store(true)
			})
		}
	}

	slot := harness.SlotIn(coldStartRoom)
	b.BackUpAt(slot)
	b.Eventually("killed", func() any { return killed.Load() }, true)
	b.RequireSetUpBefore(slot)

	b.Eventually("backups", func() any { return len(b.Names(kube.Jobs)) }, 1)
}

func TestEventsComeToRestAndAnIdleHeartbeatWritesNothing(t *testing.T) {
	b := installed(t, "knative")
	knative := harness.StartKnative(b, binary)
	var writes atomic.Int64
	knative.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		// To ask for one's own rights is a POST that stores nothing.
		if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/selfsubjectrulesreviews") {
			writes.Add(1)
		}
		server.ServeHTTP(w, r)
	}
	slot := harness.SlotIn(time.Hour)
	b.Deployment("web", 3)
	b.ScaleWebToZeroAt("good", slot)
	b.Policy("ScaleSchedule", "invalid", `%s, rules: [{name: night, schedule: "0 20", replicas: 0}]`, harness.WebTarget)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	b.BackUpAt(slot)
	b.Eventually("the alarm", alarmDue(b, "backup"), instant.Format(slot))
	knative.Rest()

	writes.Store(0)
	knative.Beat()
	b.Equal("events from a heartbeat", knative.Rest(), "[upkeep-backup ping upkeep-cleanup ping upkeep-scale ping]")
	b.Equal("writes from a heartbeat", writes.Load(), 0)

	const missingTarget = `targets: [{apiVersion: apps/v1, kind: Deployment, name: gone}]`
	b.Policy("ScaleSchedule", "failing", `%s, rules: [{name: night, %s, replicas: 0}]`, missingTarget, harness.OnceAt(slot))
	b.Equal("events from a failing policy: its creation, and our write of its status",
		knative.Rest(), "[upkeep-scale ScaleSchedule upkeep-scale ScaleSchedule]")

	b.Job("unrelated")
	for _, event := range knative.Rest() {
		b.Equal("woken by a Job", event, "upkeep-cleanup Job")
	}
}

// scaleInProcess does only what it is sent. `upkeep serve` also sweeps by itself, while an install is new.
func scaleInProcess(b *harness.Bed, config *rest.Config) *app.App {
	b.Helper()
	settings, err := app.FromEnvironment()
	b.Must(err)
	settings.Functions, settings.Namespace, settings.LogLevel = []string{"scale"}, harness.Home, "error"
	process, err := app.New(b.Ctx, settings, config)
	b.Must(err)
	b.Cleanup(process.Close)
	return process
}

func TestASweepCannotPutTheAlarmBackPastANewPolicy(t *testing.T) {
	b := installed(t, "knative")
	proxy := b.Proxy(b.Account("upkeep-scale"))
	sweeper, other := scaleInProcess(b, proxy.Config), scaleInProcess(b, b.Account("upkeep-scale"))
	due := map[string]time.Time{
		"old": harness.SlotIn(time.Hour),
		"new": harness.SlotIn(2 * time.Hour),
		"far": harness.SlotIn(3 * time.Hour),
	}
	create := func(name string) {
		b.ScaleWebToZeroAt(name, due[name])
		added := reconcile.Change{Kind: policy.ScaleSchedules.GroupKind(), Namespace: b.NS, Name: name}
		b.Must(other.Handle(b.Ctx, event.WakeUp{Change: added}))
	}
	b.Deployment("web", 3)
	create("old")
	create("far")
	b.Run("delete", "scaleschedule", "old")

	// The sweep has read its list, with "far" alone, when "new" is created and finds the alarm early enough.
	var created atomic.Bool
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		isForAlarm := strings.Contains(r.URL.Path, "upkeep-alarm-")
		if isForAlarm && created.CompareAndSwap(false, true) {
			create("new")
			b.Equal("the alarm after the narrow pass", alarmDue(b, "scale")(), instant.Format(due["old"]))
		}
		server.ServeHTTP(w, r)
	})
	b.Must(sweeper.Handle(b.Ctx, event.WakeUp{}))
	b.Equal("the alarm", alarmDue(b, "scale")(), instant.Format(due["new"]))

	const ownerSinkAndOverrides = "{.metadata.ownerReferences[0].name} {.spec.sink.ref.kind} {.spec.ceOverrides}"
	alarm := b.In(harness.Home).Run("get", "pingsource", "upkeep-alarm-scale", "-o", "jsonpath="+ownerSinkAndOverrides)
	b.Contains(alarm, `upkeep-heartbeat Broker {"extensions":{"alarm":"true","function":"scale"}}`)
}

func TestWithoutAHeartbeatItSaysSoOnce(t *testing.T) {
	b := harness.New(t, cluster)
	u := start(b, "serve", cluster.Config)
	send(b, u, testbed.Ping(""))
	send(b, u, testbed.Ping(""))
	b.Must(u.Stop())
	b.Equal("warnings", strings.Count(u.Output(), "no heartbeat"), 1)
}

// applyExample applies a file of examples/events in the test's namespace. The replacements are pairs of old and new.
func applyExample(b *harness.Bed, name string, replacements ...string) {
	b.Helper()
	text, err := os.ReadFile(harness.Path("examples", "events", name))
	b.Must(err)
	replacements = append(replacements, "namespace: shop", "namespace: "+b.NS)
	b.Apply("%s", strings.NewReplacer(replacements...).Replace(string(text)))
}

func TestTheExamplesOfUsersOwnEvents(t *testing.T) {
	b := installed(t, "knative")
	harness.StartKnative(b, binary)
	b.Cleanup(func() { b.Run("delete", "pingsources", "--all") })
	b.Deployment("web", 1)
	applyExample(b, "backup-after-job.yaml")
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)

	slot := harness.SlotIn(harness.SetUpRoom)
	everyHourFromSlot := fmt.Sprintf("%d %d * * * *", slot.Second(), slot.Minute())
	applyExample(b, "scale-on-ping.yaml", "0 9 * * MON", everyHourFromSlot)
	b.RequireSetUpBefore(slot)

	b.Job("import")
	b.End("import", corev1.PodSucceeded)
	isBackup := func(job string) bool { return strings.Contains(job, "after-import-") }
	b.Eventually("a backup", func() any { return slices.ContainsFunc(b.Names(kube.Jobs), isBackup) }, true)
	b.Eventually("size", func() any { return b.Replicas("web") }, 5)
}
