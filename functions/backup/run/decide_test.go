package run

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
)

var epoch = time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)

func scheduleOf(t *testing.T, name, spec string) *Schedule {
	t.Helper()
	s := &v1alpha1.BackupSchedule{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(epoch)}}
	if err := yaml.Unmarshal([]byte(`{schedule: "@hourly"}`), &s.Spec); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &s.Spec); err != nil {
		t.Fatal(err)
	}
	return Parse(s, policy.Followed{})
}

// runPass decides at that time, and does what is decided. It returns the names of the new backups, less the date.
func runPass(s *Schedule, now time.Time) string {
	d := Decide(s, now)
	if len(d.Remove) > 0 {
		s.Backups = slices.DeleteFunc(s.Backups, func(b *kinds.Backup) bool { return b.Name == d.Remove[0].Name })
		s.Status = *d.Status
		d = Decide(s, now)
	}
	var names []string
	for _, a := range d.Create {
		names = append(names, strings.TrimPrefix(s.NameOf(a), "db-20270101t"))
		s.Backups = slices.Insert(s.Backups, 0, new(s.NewBackup(a, now)))
	}
	s.Status = *d.After(d.Create).Status
	return strings.Join(names, " ")
}

const job = `template: {apiVersion: batch/v1, kind: Job}`

func TestWhatStartsWhen(t *testing.T) {
	// A step is a time after the first slot, what happens to the newest backup before the pass, and what the pass creates.
	for name, c := range map[string]struct{ spec, steps string }{
		"one a slot":          {"", "0s::020000,1s::,10m:ok:,1h::030000"},
		"no overlap":          {"", "0s::020000,1h::,1h30m:ok:030000"},
		"only the latest":     {"", "0s::020000,6h20m:ok:080000,6h21m::"},
		"startingDeadline":    {"startingDeadline: 10m", "11m::,1h10m::030000"},
		"timeout":             {"timeout: 90m", "0s::020000,1h::,1h30m::030000"},
		"no retry by default": {"", "0s::020000,1m:fail:,30m::"},
		"retries, backing off": {"retries: 2", "0s::020000,1m:fail:,1m14s::,1m15s::020000-retry1," +
			"2m:fail:,2m30s::020000-retry2,3m:fail:,30m::"},
		"a slot ends them":         {"retries: 2", "0s::020000,59m59s:fail:,1h::030000"},
		"even one that is skipped": {"retries: 1, startingDeadline: 10m", "0s::020000,3h30m:fail:,3h40m::"},
		"suspended":                {"suspend: true", "0s::,1h::"},
	} {
		s := scheduleOf(t, "db", job+", "+c.spec)
		for step := range strings.SplitSeq(c.steps, ",") {
			parts := strings.Split(step, ":")
			after, _ := time.ParseDuration(parts[0])
			if outcome, ends := outcomes[parts[1]]; ends {
				s.Backups[0].Outcome = outcome
			}
			if got, want := runPass(s, epoch.Add(after)), parts[2]; got != want {
				t.Errorf("%s: after %s it creates %q, want %q", name, after, got, want)
			}
		}
	}
}

var outcomes = map[string]retention.Outcome{"ok": retention.Succeeded, "fail": retention.Failed}

const snapshots = `template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}, claimSelector: {}`

func TestAStuckPVCDelaysNoOther(t *testing.T) {
	s := scheduleOf(t, "db", snapshots+`, schedule: "*/10 * * * * *"`)
	s.PVCs = []PVC{{Name: "fine"}, {Name: "stuck"}}
	for i, want := range []string{"020000-fine 020000-stuck", "020010-fine", "020020-fine", "020030-fine"} {
		if got := runPass(s, epoch.Add(time.Duration(i)*10*time.Second)); got != want {
			t.Errorf("slot %d: it creates %q, want %q", i, got, want)
		}
		newest := slices.IndexFunc(s.Backups, func(b *kinds.Backup) bool { return b.PVC == "fine" })
		s.Backups[newest].Outcome = retention.Succeeded
	}
}

func TestABackupThatFailsAtOnceOutlastsItsLease(t *testing.T) {
	s := scheduleOf(t, "db", job+", retention: {keepLast: 1, keepFailed: 0, notice: 0s}")
	runPass(s, epoch)
	s.Backups[0].Outcome = retention.Failed
	if d := Decide(s, epoch.Add(time.Second)); len(d.Prune) > 0 || !d.NextLook.Equal(epoch.Add(leaseLife)) {
		t.Errorf("after a second it prunes %d, and looks again at %v", len(d.Prune), d.NextLook)
	}
	if d := Decide(s, epoch.Add(leaseLife)); len(d.Prune) != 1 {
		t.Errorf("after the lease it prunes %d, want 1", len(d.Prune))
	}
}

func TestTheNoticeStartsAgainWhenAFreezeIsDeleted(t *testing.T) {
	s := scheduleOf(t, "db", job+", retention: {keepLast: 1, notice: 20m}")
	for hour := range 2 {
		s.Backups = slices.Insert(s.Backups, 0, new(s.NewBackup(kinds.Attempt{Slot: epoch.Add(time.Duration(hour-2) * time.Hour)}, epoch.Add(-time.Hour))))
		s.Backups[0].Outcome = retention.Succeeded
	}
	freeze := override.Override{Stored: &override.Stored{}, End: epoch.Add(24 * time.Hour)}
	freeze.Spec.Effect = v1alpha1.EffectFreeze
	for _, step := range []struct {
		after     time.Duration
		overrides override.Set
		pruned    int
	}{{0, nil, 0}, {time.Minute, override.Set{freeze}, 0}, {30 * time.Minute, nil, 0}, {49 * time.Minute, nil, 0}, {50 * time.Minute, nil, 1}} {
		s.Overrides = step.overrides
		d := Decide(s, epoch.Add(step.after))
		if s.Status = *d.Status; len(d.Prune) != step.pruned {
			t.Errorf("after %v it prunes %d, want %d", step.after, len(d.Prune), step.pruned)
		}
	}
}

func TestDecideChangesNothing(t *testing.T) {
	build := func() *Schedule {
		s := scheduleOf(t, "db", job+", timeout: 10m, retention: {keepLast: 1}")
		s.Budget = nil // it holds a measured time
		for hour := range 3 {
			runPass(s, epoch.Add(time.Duration(hour)*time.Hour))
		}
		return s
	}
	s, twin := build(), build()
	if d := Decide(s, epoch.Add(3*time.Hour)); len(d.Remove) != 1 {
		t.Fatalf("it removes %v, want the backup that is past its timeout", d.Remove)
	}
	if !reflect.DeepEqual(s.Backups, twin.Backups) || !reflect.DeepEqual(s.BackupSchedule, twin.BackupSchedule) {
		t.Error("deciding changed the schedule or its backups")
	}
}

func TestNamesFitTheirKindAndLeadBack(t *testing.T) {
	attempts := []kinds.Attempt{{Slot: epoch}, {Slot: epoch, Retry: 20}, {Slot: epoch, Retry: 1, PVC: strings.Repeat("c", 253)}}
	for name, k := range kinds.BuiltIn {
		taken := sets.New[string]()
		for _, length := range []int{2, 35, 47, 48, 253} {
			template := fmt.Sprintf(`template: {apiVersion: %s/v1, kind: %s}`, name.Group, name.Kind)
			s := scheduleOf(t, strings.Repeat("a.", 200)[:length-1]+"z", template)
			for _, attempt := range attempts {
				data, _ := json.Marshal(s.Build(attempt, epoch))
				var o fieldpath.Object
				if err := json.Unmarshal(data, &o); err != nil {
					t.Fatal(err)
				}
				if len(o.Name) > k.NameLimit || len(validation.IsDNS1123Subdomain(o.Name)) > 0 || taken.Has(o.Name) {
					t.Errorf("%s %s is too long, invalid or taken", name, o.Name)
				}
				if back, isOwn := s.Identify(&o); !isOwn || back != attempt {
					t.Errorf("%s %s is read back as %v", name, o.Name, back)
				}
				taken.Insert(o.Name)
			}
		}
	}
}

func TestInvalidSpecsNameTheField(t *testing.T) {
	for spec, want := range map[string]string{
		`template: {apiVersion: example.com/v1, kind: Dump}`:                               "set outcome",
		job + `, outcome: {succeeded: {jsonPath: "status[", values: [x]}}`:                 "outcome.succeeded.jsonPath",
		job + `, outcome: {succeeded: {jsonPath: ".a[0,0,0][0,0,0][0,0,0]", values: [x]}}`: "alternatives",
		job + `, timeout: 0s`: "timeout",
		`template: {apiVersion: velero.io/v1, kind: Backup, spec: {ttl: 30d}}`:        "template.spec.ttl",
		`template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {a: "b c"}}}`: "template.metadata.labels",
	} {
		if err := scheduleOf(t, "db", spec).Invalid; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a word on %s", spec, err, want)
		}
	}
}
