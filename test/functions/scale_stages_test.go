package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

const threeStages = `targets: [
  {apiVersion: apps/v1, kind: Deployment, selector: {}, stage: 1},
  {apiVersion: apps/v1, kind: Deployment, name: edge, stage: 7},
  {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, selector: {}}]`

// addEnvironment gives a namespace a running database, app and edge.
func addEnvironment(b *harness.Bed) {
	b.Helper()
	b.Object(harness.PostgresClusters, "db", "", "instances: 1")
	b.RunPostgres("db", false)
	for _, name := range []string{"app", "edge"} {
		b.Deployment(name, 2)
		b.RunPods(name)
	}
}

// awake names those of the three that are not asleep.
func awake(b *harness.Bed) []string {
	b.Helper()
	var names []string
	if !strings.Contains(b.Content(harness.PostgresClusters, "db"), hibernated) {
		names = append(names, "db")
	}
	for _, name := range []string{"app", "edge"} {
		if b.Replicas(name) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// sleepInStages takes an environment through the night's slot at that time, with pods that go at once.
func sleepInStages(r *harness.Rig, when string, namespaces ...*harness.Bed) {
	r.Helper()
	for range 3 {
		r.At(when).Sweep()
		for _, b := range namespaces {
			b.RunPods("edge")
			b.RunPods("app")
		}
	}
	for _, b := range namespaces {
		b.RunPostgres("db", true)
		r.Equal("awake at night", awake(b), "[]")
	}
}

func TestStagesSleepDownwardAndWakeUpward(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	app := r.Content(kube.Deployments, "app")
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	step := func(when, want string) {
		r.Helper()
		for range 2 { // a repeated ping starts no stage early
			r.At(when).Ping()
			r.Equal("awake at "+when, awake(r.Bed), want)
		}
	}

	step("Mon 20:00", "[db app]")
	r.Equal("the next look", r.Ping(), day("Mon 20:00:03"))
	r.RunPods("edge")
	step("Mon 20:00:03", "[db]")
	r.RunPods("app")
	step("Mon 20:00:06", "[]")
	r.RunPostgres("db", true)

	// The timeout counts from when a stage began, however late that was.
	step("Tue 09:00", "[db]")
	step("Tue 09:04:59", "[db]")
	r.Contains(r.Run("get", "scaleschedule", "office", "-o", "jsonpath={.status.rules[0].outcome}"), "Pending")
	r.AtRest()
	r.RunPostgres("db", false)
	step("Tue 09:04:59", "[db app]")
	step("Tue 09:09:58", "[db app]")
	step("Tue 09:09:59", "[db app edge]")
	warnings := func() string { return r.Run("get", "scaleschedule", "office", "-o", "jsonpath={.status.warnings}") }
	r.Contains(warnings(), "the stages went on after waiting 5m for Deployment "+r.NS+"/app, in stage 1, to be ready")

	r.RunPods("app")
	r.Equal("the next look", r.Ping(), day("Tue 20:00"))
	r.Equal("warnings", warnings(), "")
	r.Equal("the app", r.Content(kube.Deployments, "app"), app)
}

func TestAStageThatCannotBeReadOrWrittenTimesOut(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPatch} {
		t.Run(method, func(t *testing.T) { checkTheWaitForAFailingDatabase(t, method) })
	}
}

func checkTheWaitForAFailingDatabase(t *testing.T, method string) {
	r := scaling(t)
	addEnvironment(r.Bed)
	// The missing target has had the policy failing since long before.
	stages := strings.Replace(threeStages, "[", "[{apiVersion: apps/v1, kind: Deployment, name: missing},", 1)
	r.Policy("ScaleSchedule", "office", "%s, stageTimeout: 1m, %s", stages, office)
	sleepInStages(r, "Mon 20:00", r.Bed)
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		if request.Method == method && strings.Contains(request.URL.Path, "/"+r.NS+"/clusters") {
			testbed.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError)
			return
		}
		server.ServeHTTP(w, request)
	})
	for when := day("Tue 09:00"); len(awake(r.Bed)) == 0; {
		r.Equal("whether the wait has ended in time", when.Before(day("Tue 09:01:10")), true)
		next := r.AtTime(when).Ping()
		if len(awake(r.Bed)) > 0 {
			r.Equal("whether it has waited long enough", when.Before(day("Tue 09:01")), false)
		}
		when = next
	}
	r.Equal("awake", awake(r.Bed), "[app]")
}

func TestANamespaceThatIsStuckHoldsUpNoOther(t *testing.T) {
	r := scaling(t)
	labels := map[string]string{"env": r.NS}
	stuck, other := r.Namespace(r.NS+"-stuck", labels), r.Namespace(r.NS+"-other", labels)
	addEnvironment(stuck)
	addEnvironment(other)
	r.Policy("ClusterScaleSchedule", r.NS, "namespaceSelector: {matchLabels: {env: %s}}, %s, %s", r.NS, threeStages, office)
	sleepInStages(r, "Mon 20:00", stuck, other)

	r.At("Tue 08:00").Sweep()
	other.RunPostgres("db", false)
	r.At("Tue 08:00:03").Sweep()
	other.RunPods("app")
	r.At("Tue 08:00:06").Sweep()
	r.Equal("awake in the other", awake(other), "[db app edge]")
	r.Equal("awake in the stuck one", awake(stuck), "[db]")
}

func TestWakeFollowsTheStagesWithThePolicyGone(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	sleepInStages(r, "Mon 20:00", r.Bed)
	r.Run("delete", "scaleschedule", "office")

	user := newOwner(r.Bed)
	output := make(chan string)
	go func() { output <- user.upkeep("wake", "--stage-timeout", "4s") }()
	r.Eventually("awake", func() any { return awake(r.Bed) }, "[db]")
	time.Sleep(1500 * time.Millisecond)
	r.Equal("awake while the database starts", awake(r.Bed), "[db]")
	r.RunPostgres("db", false)
	said := <-output
	r.Contains(said, "waiting for stage 0", "Deployment "+r.NS+"/app is not ready after 4s; going on", "exit 0")
	r.Equal("whether it gave up on the database", strings.Contains(said, "/db is not ready"), false)
	r.Equal("awake", awake(r.Bed), "[db app edge]")
}

func TestAwakeUntilOnANamespaceWakesAllInItInStages(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	sleepInStages(r, "Mon 20:00", r.Bed)
	changed := func(when string) time.Time { return r.At(when).Event(kube.Namespaces, r.NS) }

	r.Run("annotate", "namespace", r.NS, v1alpha1.AnnotationAwakeUntil+"="+instant.Format(day("Mon 23:00")))
	changed("Mon 22:00")
	changed("Mon 22:00:03")
	r.Equal("awake", awake(r.Bed), "[db]")
	r.RunPostgres("db", false)
	changed("Mon 22:00:06")
	r.RunPods("app")
	r.Equal("the next look", changed("Mon 22:00:09"), day("Mon 23:00"))
	r.Equal("awake", awake(r.Bed), "[db app edge]")
	r.RunPods("edge")
	sleepInStages(r, "Mon 23:00", r.Bed)

	r.Run("annotate", "namespace", r.NS, v1alpha1.AnnotationAwakeUntil+"=tomorrow", "--overwrite")
	changed("Mon 23:30")
	r.Contains(r.Ready(policy.ScaleSchedules, "office"), "its Namespace's annotation upkeep.dev/awake-until is not a time")
}

func TestNoEditCancelsAWakeThatIsDue(t *testing.T) {
	for name, edit := range map[string]func(r *harness.Rig){
		"of a Calendar": func(r *harness.Rig) { r.Policy("Calendar", r.NS, `dates: ["01-04"]`) },
		"of the rule": func(r *harness.Rig) {
			moved := strings.NewReplacer("0 8", "0 9", "morning", "later").Replace(office)
			r.Policy("ScaleSchedule", "office", "%s, excludeCalendars: [%s], %s", threeStages, r.NS, moved)
		},
	} {
		for _, hasBegun := range []bool{false, true} {
			r := scaling(t)
			addEnvironment(r.Bed)
			r.Policy("Calendar", r.NS, `dates: []`)
			r.Policy("ScaleSchedule", "office", "%s, excludeCalendars: [%s], %s", threeStages, r.NS, office)
			sleepInStages(r, "Mon 20:00", r.Bed)
			if hasBegun {
				r.At("Tue 08:00").Ping()
			}
			edit(r)
			for _, when := range []string{"Tue 08:01", "Tue 08:02", "Tue 08:03", "Tue 08:04"} {
				r.At(when).Ping()
				r.RunPostgres("db", false)
				r.RunPods("app")
			}
			r.Equal(fmt.Sprint("awake after an edit ", name, ", begun: ", hasBegun), awake(r.Bed), "[db app edge]")
		}
	}
}

func TestAStageThatWakesLastForgetsWhenItWentToSleep(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	edge := r.Content(kube.Deployments, "edge")
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	r.At("Mon 20:00").Ping()
	r.Contains(r.Content(kube.Deployments, "edge"), v1alpha1.LabelStageStarted)

	// Its pods go only just before the morning, and those that it gets then are not ready yet.
	r.RunPods("edge")
	r.At("Tue 08:00").Ping()
	r.Equal("awake", awake(r.Bed), "[db app edge]")
	r.Equal("the edge", r.Content(kube.Deployments, "edge"), edge)
	r.At("Tue 08:01").Ping()
	r.Equal("warnings", r.Run("get", "scaleschedule", "office", "-o", "jsonpath={.status.warnings}"), "")
}

func TestAStageWaitsForATargetThatAFasterClockHasTakenOn(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	r.Policy("ScaleSchedule", "office", threeStages+`, rules: [
  {name: down, schedule: "0 0 20 * * *", replicas: 0}, {name: up, schedule: "4 0 20 * * *", restore: true}]`)
	r.Refuse(http.MethodPatch, "/clusters/")
	r.At("Mon 20:00:04").Ping()
	r.Proxy.SetHook(nil)
	r.Patch(r.Ref(policy.ScaleSchedules, "office").Sub("status"), "status: null") // as if that copy had died

	r.At("Mon 20:00:01").Ping()
	r.Equal("awake", awake(r.Bed), "[db app edge]")
}
