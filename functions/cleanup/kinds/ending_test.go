package kinds

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/reconcile"
)

func (e Ending) String() string {
	if e.Outcome == Unfinished {
		return "unfinished"
	}
	return strings.TrimSpace(fmt.Sprint(e.Outcome, " ", e.Time.Format("15:04"), " ", e.UnseenBy))
}

func TestWhenAPodHasFinished(t *testing.T) {
	ended := func(clock string) string { return "{state: {terminated: {finishedAt: " + at(clock) + "}}}" }
	evicted := "conditions: [{type: PodScheduled, lastTransitionTime: " + at("08:00") + "}, " +
		"{type: DisruptionTarget, lastTransitionTime: " + at("11:30") + "}]"
	for status, want := range map[string]string{
		"phase: Running, containerStatuses: [" + ended("10:00") + "]": "unfinished",
		"phase: Pending": "unfinished",
		"phase: Unknown": "unfinished",
		"phase: Succeeded, containerStatuses: [" + ended("11:00") + "," + ended("10:00") + "], " + evicted:            "succeeded 11:00",
		"phase: Failed, containerStatuses: [" + ended("10:00") + "], initContainerStatuses: [" + ended("10:05") + "]": "failed 10:05",
		"phase: Failed, reason: Evicted, " + evicted:                                                                  "failed 11:30",
		"phase: Failed, initContainerStatuses: [" + ended("08:01") + "], " + evicted:                                  "failed 11:30",
		"phase: Failed, containerStatuses: [" + ended("08:01") + ", {state: {terminated: {}}}], " + evicted:           "failed 11:30",
		"phase: Failed, reason: OutOfcpu, startTime: " + at("09:00"):                                                  "failed 09:00",
	} {
		if got := endOfPod(decode[corev1.Pod](t, "status: {%s}", status)).String(); got != want {
			t.Errorf("%s: got %s, want %s", status, got, want)
		}
	}
}

func TestWhenAPipelineHasFinished(t *testing.T) {
	for status, want := range map[string]string{"True": "succeeded 10:00", "False": "failed 10:00", "Unknown": "unfinished"} {
		run := decode[tektonRun](t, "status: {completionTime: %s, conditions: [{type: Succeeded, status: %q}]}", at("10:00"), status)
		if got := endOfTektonRun(run).String(); got != want {
			t.Errorf("Tekton's %s: got %s, want %s", status, got, want)
		}
	}
	const completed = `workflows.argoproj.io/completed: "true", workflows.argoproj.io/workflow-archiving-status: `
	for _, c := range []struct{ phase, labels, want string }{
		{"Running", "", "unfinished"},
		{"Succeeded", "", "succeeded 10:00 Argo's controller"},
		{"Failed", completed + "Pending", "failed 10:00 Argo's archive"},
		{"Error", completed + "Archived", "failed 10:00"},
	} {
		w := decode[workflow](t, "metadata: {labels: {%s}}, status: {phase: %s, finishedAt: %s}", c.labels, c.phase, at("10:00"))
		if got := endOfWorkflow(w).String(); got != c.want {
			t.Errorf("Argo's %s: got %s, want %s", c.phase, got, c.want)
		}
	}
}

func TestOnlyADeletionThatWasCutOffIsMadeAgain(t *testing.T) {
	for metadata, want := range map[string]bool{
		"deletionGracePeriodSeconds: 0":                  true,
		"deletionGracePeriodSeconds: 0, finalizers: [a]": false,
		"deletionGracePeriodSeconds: 30":                 false,
		"name: a-namespace":                              false,
	} {
		pod := decode[corev1.Pod](t, "metadata: {deletionTimestamp: %s, %s}", at("11:30"), metadata)
		if _, got := (reader{env: reconcile.Env{Now: func() time.Time { return noon }}, kind: &Kind{}}).keep(pod, Ending{}); got != want {
			t.Errorf("%s: got %t", metadata, got)
		}
	}
}

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// at returns a time of that day, as YAML.
func at(clock string) string {
	return `"2027-01-04T` + clock + `:00Z"`
}

func decode[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	object := new(T)
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{"+format+"}", args...), object); err != nil {
		t.Fatal(err)
	}
	return object
}
