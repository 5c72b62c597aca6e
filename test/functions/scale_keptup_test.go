package functions

import (
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of earlier stages, which stay up for as long as a later one is kept up.

const (
	theApp    = `targets: [{apiVersion: apps/v1, kind: Deployment, name: app}], `
	teamHours = `rules: [{name: early, schedule: "0 6 * * *", restore: true}, {name: late, schedule: "0 23 * * *", replicas: 0}]`
)

// awakeAt runs passes at that time, with pods that come and go at once, and returns what is awake when they have settled.
func awakeAt(r *harness.Rig, when string) []string {
	r.Helper()
	for range 4 {
		r.At(when).Sweep()
		r.RunPods("edge")
		r.RunPods("app")
		r.RunPostgres("db", strings.Contains(r.Content(harness.PostgresClusters, "db"), hibernated))
	}
	return awake(r.Bed)
}

func TestTheDatabaseFollowsATeamsOwnHours(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	db := r.Content(harness.PostgresClusters, "db")
	everywhere(r, "overridable: true, %s, %s", threeStages, office)
	r.Policy("ScaleSchedule", "team", theApp+teamHours)
	owner := newOwner(r.Bed)
	for line := range strings.Lines(owner.upkeep("plan", "--from", "2101-01-04T12:00:00Z", "--for", "10h")) {
		r.Equal("whether the plan hibernates it before the app sleeps: "+line, strings.Contains(line, "-> hibernated"), false)
	}
	r.Contains(owner.upkeep("plan", "--for", "3d"), "-> hibernated")

	r.Equal("awake in the evening", awakeAt(r, "Mon 20:00"), "[db app]")
	r.Equal("the next look", r.Sweep(), day("Mon 23:00"))
	r.At("Mon 23:00").Sweep()
	r.Equal("awake while the app's pods go", awake(r.Bed), "[db]")
	r.Equal("awake at night", awakeAt(r, "Mon 23:00:03"), "[]")
	r.At("Tue 06:00").Sweep()
	r.Equal("awake first", awake(r.Bed), "[db]")
	r.Equal("awake for the team", awakeAt(r, "Tue 06:00:03"), "[db app]")
	r.Equal("awake by day", awakeAt(r, "Tue 08:00"), "[db app edge]")
	r.Equal("the database", r.Content(harness.PostgresClusters, "db"), db)
}

func TestWhatKeepsAnEarlierStageUp(t *testing.T) {
	for name, c := range map[string]struct {
		spare func(r *harness.Rig)
		want  string
	}{
		"a team's suspended schedule": {
			func(r *harness.Rig) { r.Policy("ScaleSchedule", "team", theApp+teamHours+", suspend: true") }, "[db app]",
		},
		"awake-until on one workload": {func(r *harness.Rig) {
			r.Run("annotate", "deployment/edge", v1alpha1.AnnotationAwakeUntil+"="+instant.Format(day("Mon 23:00")))
		}, "[db app edge]"},
		"a hold": {func(r *harness.Rig) {
			r.Policy("ScaleSchedule", "sale", theApp+`rules: [{name: sale, schedule: "@date 2101-01-03 19:00", holdFor: 4h, replicas: 5}]`)
		}, "[db app]"},
		"keep, which takes it out": {func(r *harness.Rig) { r.Run("label", "deployment/app", "upkeep.dev/keep=true") }, "[app]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := scaling(t)
			addEnvironment(r.Bed)
			everywhere(r, "overridable: true, %s, %s", threeStages, office)
			c.spare(r)
			r.Equal("awake", awakeAt(r, "Mon 20:00"), c.want)
		})
	}
}

func TestWakingOneWorkloadWakesTheStagesBeforeIt(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	sleepInStages(r, "Mon 20:00", r.Bed)
	// This is what `upkeep wake app` leaves.
	r.Patch(r.Ref(kube.Deployments, "app"), `{spec: {replicas: 2}, metadata: {labels: {%s: awake}, annotations: {%s: "%s"}}}`,
		v1alpha1.LabelHold, v1alpha1.AnnotationAwakeUntil, instant.Format(day("Mon 23:00")))
	r.At("Mon 22:00").Event(kube.Deployments, "app")
	r.Equal("awake", awake(r.Bed), "[db app]")
	r.Equal("awake afterwards", awakeAt(r, "Mon 23:00"), "[]")
}

func TestAClusterPolicyDoesNotKeepUpWhatATeamPutsToSleepEarly(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	everywhere(r, "overridable: true, %s, %s", threeStages, office)
	r.Policy("ScaleSchedule", "team", theApp+`rules: [{name: early, schedule: "0 17 * * *", replicas: 0}]`)
	r.Equal("awake", awakeAt(r, "Mon 17:00"), "[db edge]")
}

func TestAPolicyThatIsSuspendedBetweenStagesShrinksNoMore(t *testing.T) {
	r := scaling(t)
	addEnvironment(r.Bed)
	r.Policy("ScaleSchedule", "office", threeStages+", "+office)
	r.At("Mon 20:00").Ping()
	r.Policy("ScaleSchedule", "office", threeStages+", "+office+", suspend: true")
	r.Equal("awake", awakeAt(r, "Mon 20:10"), "[db app]")
}
