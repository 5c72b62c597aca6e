package chaos

import (
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// An environment is a namespace whose database is in stage 0, with one of each other sort of target in stage 1.
// The lock of environmentGroup guards it.
type environment struct {
	*harness.Bed
	originals map[kube.Resource]string
	// The last times at which the database was ready, and the app had no pods.
	databaseReady, appGone time.Time
}

// All the objects of an environment have this name.
const memberName = "it"

func newEnvironment(s *simulation) *environment {
	e := &environment{Bed: s.Namespace(s.NS+"-env", nil), originals: map[kube.Resource]string{}}
	e.Object(harness.PostgresClusters, memberName, `cnpg.io/hibernation: "off"`, "instances: 2")
	e.Deployment(memberName, 3)
	e.DaemonSet(memberName, "")
	e.Object(harness.ScaledObjects, memberName, `autoscaling.keda.sh/paused-replicas: "2"`,
		"scaleTargetRef: {name: absent}, triggers: [{type: cron, metadata: {}}]")
	e.Revision("web", memberName, `autoscaling.knative.dev/min-scale: "1"`)
	e.Object(harness.Caches, memberName, "", "size: 1")
	e.RunPostgres(memberName, false)
	e.RunPods(memberName)

	targets := []string{harness.All(harness.PostgresClusters), harness.All(harness.Caches, "stage: 1", harness.CacheSleep)}
	for _, resource := range []kube.Resource{kube.Deployments, kube.DaemonSets, harness.ScaledObjects, kube.KnativeServices} {
		targets = append(targets, harness.All(resource, "stage: 1"))
	}
	for _, resource := range []kube.Resource{
		harness.PostgresClusters, kube.Deployments, kube.DaemonSets, harness.ScaledObjects, harness.Revisions, harness.Caches,
	} {
		e.originals[resource] = e.Content(resource, memberName)
	}
	// It is awake at the fourth second of each scaleCycle, where checkConvergence looks.
	e.Policy("ScaleSchedule", "environment", `targets: [%s], rules: [
    {name: down, schedule: "*/12 * * * * *", replicas: 0},
    {name: up, schedule: "4/12 * * * * *", restore: true}]`, strings.Join(targets, ", "))
	return e
}

// stageState is what the judge needs of the database, or of the app.
type stageState struct {
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     struct{ Replicas *int32 }
	Status   struct{ Replicas, ReadyInstances int32 }
}

func (o stageState) isAsleep() bool {
	return o.Metadata.Annotations["cnpg.io/hibernation"] == "on" || ptr.Deref(o.Spec.Replicas, 1) == 0
}

// lookAtStages reads both, and notes the time if the one is ready or the other gone. It comes before each change to them.
func (s *simulation) lookAtStages(now time.Time) (database, app stageState) {
	e := s.environment
	read := func(resource kube.Resource) stageState {
		object, err := kube.Get[stageState](s.Ctx, hub.Kube, e.Ref(resource, memberName))
		s.recordIfFailed(err)
		return ptr.Deref(object, stageState{})
	}
	database, app = read(harness.PostgresClusters), read(kube.Deployments)
	if !database.isAsleep() && database.Status.ReadyInstances > 0 {
		e.databaseReady = instant.Latest(now, time.Now())
	}
	if app.isAsleep() && app.Status.Replicas == 0 {
		e.appGone = instant.Latest(now, time.Now())
	}
	return database, app
}

// runEnvironmentsPods plays the controllers of the database and the app.
func (s *simulation) runEnvironmentsPods() {
	database, _ := s.lookAtStages(time.Now())
	s.environment.RunPostgres(memberName, database.isAsleep())
	s.environment.RunPods(memberName)
}

// judgeStage checks that the app wakes only once the database has been ready, and the database
// goes to sleep only once the app has had no pods, each since the slot that the write applies.
func (s *simulation) judgeStage(resource string, now time.Time, send sendFunc) {
	database, app := s.lookAtStages(now)
	ready, gone := s.environment.databaseReady, s.environment.appGone
	if !send() {
		return
	}
	s.count("work: " + resource + " written")
	newDatabase, newApp := s.lookAtStages(now)
	requireSince := func(what string, o stageState, last time.Time) {
		s.count("work: " + what)
		slot, _ := time.Parse(v1alpha1.SlotLayout, o.Metadata.Labels[v1alpha1.LabelSlot])
		if last.Before(slot) {
			s.recordViolation("%s for slot %v, though the stage before it was last done at %v; at %v, the app was %+v and the database %+v",
				what, slot, last, now, app, database)
		}
	}
	if app.isAsleep() && !newApp.isAsleep() {
		requireSince("app woken", newApp, ready)
	}
	if !database.isAsleep() && newDatabase.isAsleep() {
		requireSince("database hibernated", newDatabase, gone)
	}
}

// checkEnvironmentIsRestored gives each stage a pass, and one more to take off the label by which they wait.
func (s *simulation) checkEnvironmentIsRestored(scaler *harness.Rig) {
	for range 3 {
		s.runEnvironmentsPods()
		scaler.Pass(s.environment.NS)
	}
	for resource, original := range s.environment.originals {
		s.Equal("the "+resource.Kind+" of the environment", s.environment.Content(resource, memberName), original)
	}
}
