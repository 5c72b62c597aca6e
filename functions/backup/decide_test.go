package backup

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
)

func planOf(t *testing.T, name, spec string) *plan {
	t.Helper()
	s := &v1alpha1.BackupSchedule{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(epoch)}}
	if err := yaml.UnmarshalStrict([]byte(`{schedule: "@hourly", `+spec+"}"), &s.Spec); err != nil {
		t.Fatal(err)
	}
	return newPlan(s)
}

const job = `template: {apiVersion: batch/v1, kind: Job}`

func TestWhatStartsWhen(t *testing.T) {
	// A step is a time after the first slot, what happens to the newest backup before the pass, and what the pass creates.
	for name, c := range map[string]struct{ spec, steps string }{
		"one a slot":               {"", "0s::020000,1s::,10m:ok:,1h::030000"},
		"no overlap":               {"", "0s::020000,1h::,1h30m:ok:030000"},
		"only the latest":          {"", "0s::020000,6h20m:ok:080000,6h21m::"},
		"startingDeadline":         {"startingDeadline: 10m", "11m::,1h10m::030000"},
		"timeout":                  {"timeout: 90m", "0s::020000,1h::,1h30m::030000"},
		"no retry by default":      {"", "0s::020000,1m:fail:,30m::"},
		"retries, backing off":     {"retries: 2", "0s::020000,1m:fail:,1m14s::,1m15s::020000-retry1,2m:fail:,2m30s::020000-retry2,3m:fail:,30m::"},
		"a slot ends them":         {"retries: 2", "0s::020000,59m59s:fail:,1h::030000"},
		"even one that is skipped": {"retries: 1, startingDeadline: 10m", "0s::020000,3h30m:fail:,3h40m::"},
		"suspended":                {"suspend: true", "0s::,1h::"},
	} {
		p := planOf(t, "db", job+", "+c.spec)
		for step := range strings.SplitSeq(c.steps, ",") {
			parts := strings.Split(step, ":")
			after, _ := time.ParseDuration(parts[0])
			if parts[1] != "" {
				p.backups[0].state = map[string]state{"ok": succeeded, "fail": failed}[parts[1]]
			}
			d := decide(p, epoch.Add(after))
			if len(d.remove) > 0 {
				p.backups, p.Status = slices.DeleteFunc(p.backups, func(b *backup) bool { return b == d.remove[0] }), *d.status
				d = decide(p, d.now)
			}
			var got string
			for _, id := range d.create {
				got += strings.TrimPrefix(p.name(id), "db-20270101t")
				p.backups = slices.Insert(p.backups, 0, &backup{identity: id, started: d.now})
			}
			if p.Status = *d.status; got != parts[2] {
				t.Errorf("%s: after %s it creates %q, want %q", name, after, got, parts[2])
			}
		}
	}
}

func TestNamesFitTheirKindAndLeadBack(t *testing.T) {
	for gk, k := range builtIn {
		names := map[string]bool{}
		for _, length := range []int{2, 35, 47, 48, 253} {
			p := planOf(t, strings.Repeat("a.", 200)[:length-1]+"z", fmt.Sprintf(`template: {apiVersion: %s/v1, kind: %s}`, gk.Group, gk.Kind))
			for _, id := range []identity{{epoch, 0, ""}, {epoch, 20, ""}, {epoch, 1, strings.Repeat("c", 253)}} {
				data, _ := json.Marshal(p.build(id, epoch))
				var o object
				err := json.Unmarshal(data, &o)
				back, ours := p.identify(&o)
				if err != nil || len(o.Name) > k.nameLimit || len(validation.IsDNS1123Subdomain(o.Name)) > 0 || names[o.Name] || !ours || back != id {
					t.Errorf("%s %s: too long, invalid, taken, or read back as %v (%v)", gk, o.Name, back, err)
				}
				names[o.Name] = true
			}
		}
	}
}

func TestInvalidSpecsNameTheField(t *testing.T) {
	for spec, want := range map[string]string{
		`template: {apiVersion: example.com/v1, kind: Dump}`:               "set outcome",
		job + `, outcome: {succeeded: {jsonPath: "status[", values: [x]}}`: "outcome.succeeded.jsonPath",
		job + `, timeout: 0s`: "timeout",
		`template: {apiVersion: velero.io/v1, kind: Backup, spec: {ttl: 30d}}`:        "template.spec.ttl",
		`template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {a: "b c"}}}`: "template.metadata.labels",
	} {
		if err := planOf(t, "db", spec).invalid; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a word on %s", spec, err, want)
		}
	}
}
