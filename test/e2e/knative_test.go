package e2e

import (
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// installed applies an install for one test, after which no heartbeat or alarm is left.
func installed(t *testing.T, install string) *harness.Bed {
	t.Helper()
	b := harness.New(t, cluster)
	home := b.In(harness.Home)
	home.Run("apply", "-k", harness.Path("config", install))
	b.Cleanup(func() { home.Run("delete", "pingsources", "--all") })
	return b
}

func alarmDue(b *harness.Bed, function string) func() any {
	return func() any {
		alarm, err := kube.Get[metav1.PartialObjectMetadata](b.Ctx, b.Kube, kube.PingSources.Ref(harness.Home, "upkeep-alarm-"+function))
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
			threeChores(b, 4*time.Second)
		})
	}
}

func TestASlotIsAppliedFromZeroPods(t *testing.T) {
	b := installed(t, "knative")
	k, slot := harness.StartKnative(b, binary), soon(14*time.Second)
	var resized atomic.Pointer[time.Time]
	k.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if server.ServeHTTP(w, r); r.Method == http.MethodPatch {
			resized.Store(new(time.Now()))
		}
	}
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "night", web+`, rules: [{name: night, %s, replicas: 0}]`, date(slot))
	b.Eventually("the alarm", alarmDue(b, "scale"), instant.Format(slot))
	k.Rest()
	k.ScaleToZero()

	b.Eventually("resized", func() any { return resized.Load() != nil }, true)
	late := resized.Load().Sub(slot)
	t.Logf("the resize was stored %v after its slot", late)
	b.Equal("size, and whether the first ring did it, and not early", []any{b.Replicas("web"), late >= 0 && late < 45*time.Second}, "[0 true]")
	b.Eventually("the alarm", alarmDue(b, "scale"), "")
}

func TestAProcessKilledAfterSettingTheAlarmLosesNothing(t *testing.T) {
	b := installed(t, "knative")
	k, slot := harness.StartKnative(b, binary), soon(3*time.Second)
	var killed atomic.Bool
	k.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if server.ServeHTTP(w, r); r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pingsources") && !killed.Swap(true) {
			k.ScaleToZero()
		}
	}
	b.Policy("BackupSchedule", "db", "%s, %s", date(slot), jobTemplate)
	b.Eventually("backups", func() any { return len(b.Names(kube.Jobs)) }, 1)
	b.Equal("killed", killed.Load(), true)
}

func TestEventsComeToRestAndAnIdleHeartbeatWritesNothing(t *testing.T) {
	b := installed(t, "knative")
	k := harness.StartKnative(b, binary)
	var writes atomic.Int64
	k.Hook = func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method != http.MethodGet {
			writes.Add(1)
		}
		server.ServeHTTP(w, r)
	}
	slot := soon(time.Hour)
	later := date(slot)
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "good", web+`, rules: [{name: night, %s, replicas: 0}]`, later)
	b.Policy("ScaleSchedule", "invalid", web+`, rules: [{name: night, schedule: "0 20", replicas: 0}]`)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1h}`)
	b.Policy("BackupSchedule", "db", "%s, %s", later, jobTemplate)
	b.Eventually("the alarm", alarmDue(b, "backup"), instant.Format(slot))
	k.Rest()
	writes.Store(0)
	k.Beat()
	b.Equal("events and writes from a heartbeat", []any{k.Rest(), writes.Load()}, "[[upkeep-backup ping upkeep-cleanup ping upkeep-scale ping] 0]")

	b.Policy("ScaleSchedule", "failing", `targets: [{apiVersion: apps/v1, kind: Deployment, name: gone}], rules: [{name: night, %s, replicas: 0}]`, later)
	b.Equal("events from a failing policy: its creation, and our status", k.Rest(), "[upkeep-scale ScaleSchedule upkeep-scale ScaleSchedule]")
	b.Job("unrelated")
	for _, event := range k.Rest() {
		b.Equal("woken by a Job", event, "upkeep-cleanup Job")
	}
}

func TestASweepCannotPutTheAlarmBackPastANewPolicy(t *testing.T) {
	b := installed(t, "knative")
	proxy := b.Proxy(b.Account("upkeep-scale"))
	sweeper, other := start(b, "serve", proxy.Config, "UPKEEP_FUNCTIONS=scale"), start(b, "serve", b.Account("upkeep-scale"), "UPKEEP_FUNCTIONS=scale")
	due := map[string]time.Time{"old": soon(time.Hour), "new": soon(2 * time.Hour), "far": soon(3 * time.Hour)}
	create := func(name string) {
		b.Policy("ScaleSchedule", name, web+`, rules: [{name: night, %s, replicas: 0}]`, date(due[name]))
		send(b, other, testbed.Change("add", "upkeep.dev/v1alpha1", chore.Scope{Kind: policy.ScaleSchedules.GroupKind(), Namespace: b.NS, Name: name}))
	}
	b.Deployment("web", 3)
	create("old")
	create("far")
	b.Run("delete", "scaleschedule", "old")

	// The sweep has its list, with "far" alone, when "new" comes and finds the alarm early enough.
	var raced atomic.Bool
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Path, "upkeep-alarm-") && !raced.Swap(true) {
			create("new")
			b.Equal("the alarm after the narrow pass", alarmDue(b, "scale")(), instant.Format(due["old"]))
		}
		server.ServeHTTP(w, r)
	})
	send(b, sweeper, testbed.Ping(""))
	b.Equal("the alarm", alarmDue(b, "scale")(), instant.Format(due["new"]))
	b.Contains(b.In(harness.Home).Run("get", "pingsource", "upkeep-alarm-scale", "-o", "jsonpath={.metadata.ownerReferences[0].name} {.spec.sink.ref.kind} {.spec.ceOverrides}"),
		`upkeep-heartbeat Broker {"extensions":{"function":"scale"}}`)
}

func TestWithoutAHeartbeatItSaysSoOnce(t *testing.T) {
	b := harness.New(t, cluster)
	u := start(b, "serve", cluster.Config)
	send(b, u, testbed.Ping(""))
	send(b, u, testbed.Ping(""))
	b.Must(u.Stop())
	b.Equal("warnings", strings.Count(u.Output(), "no heartbeat"), 1)
}

func TestTheExamplesOfUsersOwnEvents(t *testing.T) {
	b := installed(t, "knative")
	harness.StartKnative(b, binary)
	example := func(name string, replace ...string) {
		text, err := os.ReadFile(harness.Path("examples", "events", name))
		b.Must(err)
		b.Apply("%s", strings.NewReplacer(append(replace, "namespace: shop", "namespace: "+b.NS)...).Replace(string(text)))
	}
	b.Cleanup(func() { b.Run("delete", "pingsources", "--all") })
	b.Deployment("web", 1)
	example("scale-on-ping.yaml", "0 9 * * MON", soon(3*time.Second).Format("5 4 * * * *"))
	example("backup-after-job.yaml")
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 0s}`)
	b.Job("import")
	b.End("import", corev1.PodSucceeded)
	b.Eventually("a backup", func() any { return strings.Contains(strings.Join(b.Names(kube.Jobs), " "), "after-import-") }, true)
	b.Eventually("size", func() any { return b.Replicas("web") }, 5)
}
