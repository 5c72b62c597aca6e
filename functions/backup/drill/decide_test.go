package drill

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/schedule"
)

// A world is a schedule with the objects of its drills, and copies that may die at any write.
type world struct {
	*testing.T
	Situation
	now     time.Time
	objects map[string]*fieldpath.Object
	// created has every object that there ever was, and log what happened since it was last read.
	created map[string]bool
	log     []string
	// crashes says whether a copy dies before its next write.
	crashes func() bool
}

func newWorld(t *testing.T, spec string, pvcs ...string) *world {
	w := &world{T: t, now: noon, objects: map[string]*fieldpath.Object{}, created: map[string]bool{}, crashes: func() bool { return false }}
	w.Schedule = &v1alpha1.BackupSchedule{}
	w.Schedule.Name, w.Schedule.UID = "db", "uid"
	w.Schedule.CreationTimestamp.Time = noon
	w.BackupSlots, _ = schedule.Parse("@daily", schedule.Options{})
	w.PVCs = pvcs
	w.edit(spec)
	w.backUp()
	return w
}

func (w *world) edit(spec string) {
	var err error
	if w.Drill, err = parse(w.T, "steps: ["+job("one", "")+job("two", "")+"], %s", spec); err != nil {
		w.Fatal(err)
	}
}

func (w *world) backUp() {
	for _, pvc := range w.PVCs {
		w.Successes = slices.Insert(w.Successes, 0, Backup{Name: pvc + w.now.Format("@15:04"), PVC: pvc})
	}
	w.LastSuccessfulSlot = w.now.Truncate(time.Second)
}

// pass does what the function does, and returns when it wants to look again.
func (w *world) pass() time.Time {
	for {
		w.Steps = nil
		if drills := w.Schedule.Status.Drill; drills != nil && drills.Run != nil {
			for _, s := range drills.Run.Steps {
				var seen step.Seen
				if object := w.objects[s.Name]; object != nil {
					seen.Objects = append(seen.Objects, object)
				}
				w.Steps = append(w.Steps, seen)
			}
		}
		d := Decide(w.Situation, w.now)
		for i, b := range w.Successes {
			w.Successes[i].IsVerified = b.IsVerified || slices.Contains(d.Verify, b.Name)
		}
		if w.crashes() {
			return w.now
		}
		w.Schedule.Status = *d.Status
		for _, news := range d.News {
			_, rest, _ := strings.Cut(news.Message, "backup ")
			w.log = append(w.log, news.Name+" "+strings.Fields(rest)[0])
		}
		switch {
		case len(d.Create)+len(d.Delete) == 0:
			return d.Next
		case w.crashes():
			return w.now
		case d.Create != nil:
			w.create(d)
		default:
			name := d.Delete[0].Name
			delete(w.objects, name)
			w.log = append(w.log, "-"+name[strings.LastIndex(name, "-")+1:])
		}
		if w.crashes() {
			return w.now
		}
	}
}

func (w *world) create(d Decision) {
	drill := d.Status.Drill.Run.Name
	data, _ := json.Marshal(d.Create[0])
	object := &fieldpath.Object{}
	if err := json.Unmarshal(data, object); err != nil || w.created[object.Name] {
		w.Fatalf("%s was created before, or cannot be read: %v", object.Name, err)
	}
	for _, other := range w.objects {
		if other.Labels[v1alpha1.LabelDrill] != drill || !strings.Contains(fmt.Sprint(other.Fields["status"]), "Complete") {
			w.Fatalf("%s was created beside %s, whose status is %v", object.Name, other.Name, other.Fields["status"])
		}
	}
	w.objects[object.Name] = object
	w.created[object.Name] = true
	w.log = append(w.log, "+"+strings.TrimPrefix(object.Name, drill+"-"))
}

// finish ends the Job that is running.
func (w *world) finish(condition string) {
	for _, object := range w.objects {
		if object.Fields["status"] == nil {
			object.Fields["status"] = map[string]any{"conditions": []any{map[string]any{"type": condition, "status": "True"}}}
		}
	}
}

func (w *world) expect(after time.Duration, finish, want string) {
	w.Helper()
	w.now = w.now.Add(after)
	if finish != "" {
		w.finish(finish)
	}
	w.pass()
	if got := strings.Join(w.log, " "); got != want {
		w.Fatalf("at %v: got %q, want %q", w.now, got, want)
	}
	w.log = nil
}

func (w *world) expectCondition(want string) {
	w.Helper()
	if got := meta.FindStatusCondition(w.Schedule.Status.Conditions, v1alpha1.ConditionVerified); got.Reason != want {
		w.Fatalf("got %v, want %s", got, want)
	}
}

func TestEachPVCHasItsTurnAndAllMustPass(t *testing.T) {
	w := newWorld(t, "", "a", "b")
	w.expect(0, "", "+one")
	w.expect(time.Minute, "Failed", "Unrestorable a@12:00 -one +one")
	w.expect(time.Minute, "Complete", "+two")
	w.expect(time.Minute, "Complete", "Verified b@12:00 -two -one")
	w.expectCondition("Unrestorable")
	untilBefore := w.Schedule.Status.VerifiedUntil.Time

	w.now = noon.AddDate(0, 0, 1).Add(time.Hour)
	w.backUp()
	w.expect(0, "", "+one")
	w.expect(0, "Complete", "+two")
	w.expect(0, "Complete", "Verified a@13:00 -two -one +one")
	w.expectCondition("Unrestorable")
	w.expect(0, "Complete", "+two")
	w.expect(0, "Complete", "Verified b@13:00 -two -one")
	w.expectCondition("Verified")
	if got := w.Schedule.Status.VerifiedUntil.Sub(untilBefore); got != 24*time.Hour {
		t.Errorf("verifiedUntil has moved by %v", got)
	}
}

func TestASlotWaitsForTheRunningDrillAndOnlyTheLatestRuns(t *testing.T) {
	w := newWorld(t, `schedule: "10 * * * *", timeout: 3h`, "a")
	w.expect(0, "", "")
	w.expect(10*time.Minute, "", "+one")
	w.expect(3*time.Hour-time.Second, "", "")
	w.expect(time.Second, "", "Unrestorable a@12:00 -one +one")
	w.expect(0, "Failed", "Unrestorable a@12:00 -one")
	w.expect(59*time.Minute, "", "")
}

func TestADrillIsGivenUpAndSaysNothingOfTheBackup(t *testing.T) {
	for name, change := range map[string]func(*world){
		"edited":         func(w *world) { w.edit("timeout: 2h") },
		"suspended":      func(w *world) { w.Drill = nil },
		"backup deleted": func(w *world) { w.Successes = nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", "a")
			w.expect(0, "", "+one")
			change(w)
			w.expect(0, "Failed", "Warned a@12:00 -one")
			w.expectCondition("NoDrillYet")
		})
	}
}

func TestAStepThatCannotBeDeletedHoldsUpTheNextDrill(t *testing.T) {
	w := newWorld(t, "", "a")
	w.expect(0, "", "+one")
	w.now = w.now.Add(2 * time.Hour)
	w.backUp()
	w.Steps = []step.Seen{{Err: errors.New("forbidden")}}
	d := Decide(w.Situation, w.now)
	if run := d.Status.Drill.Run; d.Create != nil || run.Result != v1alpha1.DrillNotRun || run.Problem == "" || d.Next.IsZero() {
		t.Errorf("got %+v, and the next look at %v", run, d.Next)
	}
}

// create checks that no step is doubled, early or beside another drill's.
func TestNoStepIsDoubledOrLeftBehind(t *testing.T) {
	steps := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t, "timeout: 5m", "a", "b")
		w.crashes = func() bool { return random.IntN(5) == 0 }
		for i := range 100 {
			w.now = w.now.Add(time.Duration(1+random.IntN(40)) * time.Second)
			switch random.IntN(20) {
			case 0:
				w.edit(fmt.Sprintf("timeout: %dm", 2+i))
			case 1:
				w.Successes = w.Successes[:len(w.Successes)/2]
			case 2, 3, 4:
				w.backUp()
			case 5:
				w.finish("Failed")
			case 6, 7, 8, 9, 10, 11, 12:
				w.finish("Complete")
			}
			w.pass()
		}

		w.crashes = func() bool { return false }
		w.Drill, w.IsRemoved = nil, true
		for next := w.pass(); !next.IsZero(); next = w.pass() {
			w.now = next
		}
		if len(w.objects) > 0 || w.Schedule.Status.Drill != nil {
			t.Fatalf("seed %d: %d steps are left, with %+v", seed, len(w.objects), w.Schedule.Status.Drill)
		}
		steps += len(w.created)
	}
	if steps < 3000 {
		t.Errorf("%d steps are too few to show anything", steps)
	}
}
