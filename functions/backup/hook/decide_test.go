package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/fieldpath"
)

func parse(t *testing.T, spec string) (*Hooks, error) {
	t.Helper()
	var hooks v1alpha1.Hooks
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &hooks); err != nil {
		t.Fatal(err)
	}
	return Parse(&hooks)
}

func TestWhatIsSaidOfASpec(t *testing.T) {
	for spec, want := range map[string]string{
		"before: {a: $(UPKEEP_BACKUP)}":                                                "[]",
		"after: {a: $(UPKEEP_DRILL)}":                                                  "hooks.after: $(UPKEEP_DRILL) is not one of $(UPKEEP_BACKUP)",
		"after: {}, timeout: 1s":                                                       "hooks.timeout must be at least 6s",
		"during: {template: {spec: {containers: [{name: a}]}}}":                        "add a readinessProbe",
		"during: {template: {spec: {containers: [{readinessProbe: {exec: {a: b}}}]}}}": "[]",
	} {
		h, err := parse(t, spec)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(h.Advice())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestNothingKeepsAfterFromRunningForGood(t *testing.T) {
	hooks, _ := parse(t, "before: {}, after: {}, timeout: 1m")
	stuck := []step.Seen{{Err: errors.New("denied")}}
	for name, c := range map[string]struct {
		phase   v1alpha1.HookPhase
		seconds int
		in      Situation
		want    string
	}{
		"a snapshot that is not cut yet": {v1alpha1.HooksBackingUp, 59, Situation{Hooks: hooks, AreCutEarly: true}, "BackingUp 0"},
		"one that never is":              {v1alpha1.HooksBackingUp, 60, Situation{Hooks: hooks, AreCutEarly: true}, "After 1"},
		"a long dump":                    {v1alpha1.HooksBackingUp, 3600, Situation{Hooks: hooks}, "BackingUp 0"},
		"a Job that is not deleted yet":  {v1alpha1.HooksReleasing, 59, Situation{Hooks: hooks, Steps: stuck}, "Releasing 0"},
		"one that cannot be":             {v1alpha1.HooksReleasing, 60, Situation{Hooks: hooks, Steps: stuck}, "After 1"},
		"a typo in the spec":             {v1alpha1.HooksBackingUp, 3600, Situation{}, "After 0"},
	} {
		began := time.Date(2027, 1, 4, 2, 0, 0, 0, time.UTC)
		s := &v1alpha1.BackupSchedule{}
		s.Spec.Hooks, s.Status.Run = &v1alpha1.Hooks{After: &runtime.RawExtension{}}, &v1alpha1.BackupRun{Phase: v1alpha1.RunRunning}
		run := hooks.Begin(s, s.Status.Run, nil, began)
		run.Phase, run.HasBegun, run.Steps = c.phase, true, make([]v1alpha1.StepObject, len(c.in.Steps))
		s.Status.Hooks, c.in.Schedule = run, s
		d := Decide(c.in, began.Add(time.Duration(c.seconds)*time.Second))
		if got := fmt.Sprint(d.Status.Hooks.Phase, " ", len(d.Create)); got != c.want {
			t.Errorf("%s: the phase, and the Jobs to create, are %s; want %s", name, got, c.want)
		}
	}
}

// A world is one attempt, in which copies die at any write, hooks fail or hang, and a Job's status lags behind its pod.
type world struct {
	Situation
	random  *rand.Rand
	now     time.Time
	jobs    map[string]*fieldpath.Object // by hook
	created map[string]int
	// lockEnded is when the pod of during died, if it has. wasCutUnderLock is the truth that WasHeld must not overstate.
	lockEnded       time.Time
	wasCutUnderLock bool
	// overlaps says that after was created while another hook was still there.
	overlaps bool
}

func hookOf(name string) string {
	return name[strings.LastIndex(name, "-")+1:]
}

func (w *world) oneIn(n int) bool {
	return w.random.IntN(n) == 0
}

func (w *world) pass() {
	for {
		w.Steps = nil
		for _, s := range w.Schedule.Status.Hooks.Steps {
			var seen step.Seen
			if job := w.jobs[hookOf(s.Name)]; job != nil {
				seen.Objects = append(seen.Objects, job)
			}
			w.Steps = append(w.Steps, seen)
		}
		d := Decide(w.Situation, w.now)
		if w.oneIn(8) {
			return
		}
		if w.Schedule.Status = *d.Status; len(d.Create)+len(d.Delete) == 0 || w.oneIn(8) {
			return
		}
		name := hookOf(d.Step)
		if delete(w.jobs, name); len(d.Create) > 0 {
			w.overlaps = w.overlaps || name == "after" && len(w.jobs) > 0
			data, _ := json.Marshal(d.Create[0])
			w.jobs[name] = &fieldpath.Object{}
			_ = json.Unmarshal(data, w.jobs[name])
			w.created[name]++
		}
	}
}

// goOn does one second of all that is not Upkeep's hooks.
func (w *world) goOn() {
	w.now = w.now.Add(time.Second)
	for _, name := range []string{"before", "after"} {
		if job := w.jobs[name]; job != nil && job.Fields["status"] == nil && w.oneIn(10) {
			condition := map[bool]string{true: "Failed", false: "Complete"}[w.oneIn(8)]
			job.Fields["status"] = map[string]any{"conditions": []any{map[string]any{"type": condition, "status": "True"}}}
		}
	}
	lock := w.jobs["during"]
	switch {
	case lock == nil:
	case lock.Fields["status"] == nil && w.oneIn(3):
		lock.Fields["status"] = map[string]any{"ready": int64(1)}
	case lock.Fields["status"] != nil && w.lockEnded.IsZero() && w.oneIn(12):
		w.lockEnded = w.now
	case !w.lockEnded.IsZero() && w.now.Sub(w.lockEnded) >= lockLag:
		lock.Fields["status"] = map[string]any{"ready": int64(0)}
	}
	status := &w.Schedule.Status
	if status.Hooks.Phase == v1alpha1.HooksBackingUp {
		status.Run.Phase = v1alpha1.RunRunning
	}
	if status.Run.Phase == v1alpha1.RunRunning && !w.AreCut && w.oneIn(5) {
		w.AreCut, w.wasCutUnderLock = true, lock != nil && w.lockEnded.IsZero()
	}
}

func TestHooksKeepTheirPromisesWhateverCrashes(t *testing.T) {
	hooks, _ := parse(t, "before: {}, during: {}, after: {}, timeout: 1m")
	held := 0
	for seed := range uint64(500) {
		w := &world{random: rand.New(rand.NewPCG(seed, 0)), jobs: map[string]*fieldpath.Object{}, created: map[string]int{}}
		w.now, w.Hooks, w.Schedule = time.Date(2027, 1, 4, 2, 0, 0, 0, time.UTC), hooks, &v1alpha1.BackupSchedule{}
		w.Schedule.Spec.Hooks = &v1alpha1.Hooks{After: &runtime.RawExtension{}}
		status := &w.Schedule.Status
		status.Run = &v1alpha1.BackupRun{Phase: v1alpha1.RunClaimed}
		status.Hooks = hooks.Begin(w.Schedule, status.Run, nil, w.now)
		for seconds, away := 0, 0; status.Hooks.IsUnderWay() && seconds < 3600; seconds++ {
			if w.goOn(); w.oneIn(100) {
				away = 100
			}
			if away--; away < 0 {
				w.pass()
			}
		}
		switch run := status.Hooks; {
		case run.IsUnderWay() || len(w.jobs) > 0:
			t.Fatalf("seed %d: %d Jobs are left, in phase %s", seed, len(w.jobs), run.Phase)
		case w.created["before"] > 1 || w.created["during"] > 1 || w.created["after"] > 1 || w.created["after"] < w.created["before"]:
			t.Fatalf("seed %d: the hooks were created %v times", seed, w.created)
		case w.overlaps:
			t.Fatalf("seed %d: after began before the lock had ended", seed)
		case run.WasHeld && !w.wasCutUnderLock, run.WasHeld == (run.Failure != ""):
			t.Fatalf("seed %d: whether it was cut under the lock is %v, and the status has %+v", seed, w.wasCutUnderLock, run)
		case run.WasHeld:
			held++
		}
	}
	if held < 50 || held > 450 {
		t.Errorf("%d attempts of 500 were held, which shows too little", held)
	}
}
