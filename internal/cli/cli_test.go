package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	xunicode "golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/test/testbed"
)

const night = `apiVersion: upkeep.dev/v1alpha1
kind: ScaleSchedule
metadata: {name: night, namespace: shop}
spec:
  targets: [{apiVersion: apps/v1, kind: Deployment, name: web}]
  timeZone: Europe/Berlin
  excludeDates: ["2027-03-29"]
  rules:
  - {name: up, schedule: "30 2 * * SUN,MON", restore: true}
  - {name: down, schedule: "0 20 * * SAT", replicas: 0}
`

var week = []string{"plan", "-f", "-", "--from", "2027-03-27", "--for", "3d"}

func run(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, log strings.Builder
	code = Main(t.Context(), append([]string{"upkeep"}, args...), strings.NewReader(stdin), &out, &log)
	return out.String(), log.String(), code
}

// slots returns a plan's JSON as "time name rule" lines.
func slots(t *testing.T, stdin string, args ...string) (lines []string) {
	t.Helper()
	out, log, _ := run(t, stdin, append(args, "-o", "json")...)
	var entries []forecast.Entry
	if err := json.Unmarshal([]byte(out), &entries); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	for _, e := range entries {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Time.Format("01-02T15:04Z07"), e.Name, e.Rule)))
	}
	return lines
}

func expect(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s: %q is missing from:\n%s", what, part, got)
		}
	}
}

func TestPlanMarksTheCalendar(t *testing.T) {
	out, _, _ := run(t, night, week...)
	expect(t, "text", out, "clocks go forward to 03:00 CEST", "03:00  up", "Mon 29 Mar", "excluded day", "Sun 28 Mar  ····")
	expect(t, "JSON", fmt.Sprint(slots(t, night, week...)), "[03-27T19:00Z night down 03-28T01:00Z night up]")
	if out, _, _ := run(t, strings.Replace(night, "name: up", `name: "\e[2J"`, 1), week...); strings.Contains(out, "\x1b") {
		t.Errorf("an escape code reached a pipe: %q", out)
	}
}

func TestPlanWithOverlappingTargets(t *testing.T) {
	other := func(selector string) string {
		return night + "---\n" + strings.NewReplacer("name: night", "name: all", "name: web", "selector: "+selector, "0 20 * * SAT", "10 12 * * *").Replace(night)
	}
	out, _, _ := run(t, other("{}"), week...)
	expect(t, "everything", out, "Deployment shop/web, Deployment shop/{}")
	out, _, _ = run(t, other("{matchLabels: {a: b}}"), week...)
	expect(t, "some", out, "it may also match Deployment shop/web")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	compact, _ := yaml.YAMLToJSON([]byte(night))
	var tabbed bytes.Buffer
	_ = json.Indent(&tabbed, compact, "", "\t")
	wide, _ := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(night)
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{"a/night.YML": {Data: []byte(night)}, "values.yaml": {Data: []byte("replicas: 3")}, "notes.txt": {Data: []byte("{")}, ".git/x.yaml": {Data: []byte("{")}}); err != nil {
		t.Fatal(err)
	}
	want, _, _ := run(t, night, week...)
	if got, log, _ := run(t, "", slices.Replace(slices.Clone(week), 2, 3, folder)...); got != want {
		t.Errorf("a folder: got %s%s", got, log)
	}
	for name, text := range map[string]string{
		"CRLF and a mark":     "\ufeff" + strings.ReplaceAll(night, "\n", "\r\n"),
		"UTF-16":              wide,
		"comments and gaps":   "# hi\n---\n\n--- # again\n" + night + "...\n---\n",
		"other kinds":         "{apiVersion: pingcap.com/v1alpha1, kind: BackupSchedule}\n---\n" + night + "---\napiVersion: v1\nkind: Service\nkind: Service\n",
		"a List":              fmt.Sprintf("apiVersion: v1\nkind: List\nitems:\n- %s, status: {specHash: old, specTime: \"2030-01-01T00:00:00Z\"}}\n", compact[:len(compact)-1]),
		"JSON with tabs":      tabbed.String(),
		"a stream of JSON":    `{"apiVersion":"v1","kind":"Service"}` + string(compact),
		"an unquoted date":    strings.Replace(night, `"2027-03-29"`, "2027-03-29", 1),
		"spaces, and case":    strings.Replace(night, "30 2 * * SUN,MON", " 30  2 * *   sun,Mon ", 1),
		"a null, and a merge": strings.Replace(night, "metadata: {", "metadata: {<<: {name: other}, labels: null, ", 1),
	} {
		if got, log, _ := run(t, text, week...); got != want {
			t.Errorf("%s: got %s%s", name, got, log)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(night, from, to, 1) }
	for want, text := range map[string]string{
		"spec.timezone: unknown field; did you mean timeZone?":                               edit("timeZone", "timezone"),
		"spec.rules[1].replica: unknown field; did you mean replicas?":                       edit("replicas", "replica"),
		"did you mean ScaleSchedule?":                                                        edit("ScaleSchedule", "ScaleScheduler"),
		"apiVersion: write upkeep.dev/v1alpha1":                                              edit("upkeep.dev", "upkep.dev"),
		`standard input:3: ScaleSchedule shop/night: rule "down": schedule "0 20 * *" has 4`: "# one\n---\n" + edit("0 20 * * SAT", "0 20 * *"),
		`key "timeZone" already set`:                                                         night + "  timeZone: UTC\n",
		"indent with spaces":                                                                 edit("  timeZone", "\ttimeZone"),
		"put --- between":                                                                    night + "# <<<<\n" + night,
		"in quotes":                                                                          edit(`"0 20 * * SAT"`, "@daily"),
		"no objects":                                                                         "# nothing\n",
		"it has no kind":                                                                     "replicas: 3\n",
		"not text in UTF-8":                                                                  "# caf\xe9\n" + night,
		"over 16 MiB; split":                                                                 strings.Repeat("#", manifest.MaxSize+1),
		"nested more than 100":                                                               strings.Repeat("[", 200) + strings.Repeat("]", 200),
		"aliases written out":                                                                "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]",
	} {
		out, log, code := run(t, text, "validate", "-f", "-")
		expect(t, want, fmt.Sprint(out, log, "exit ", code), want, "exit 1")
	}
}

func TestExitCodes(t *testing.T) {
	for line, want := range map[string]int{
		"version": 0, "completion bash": 0, "validate -f -": 0, "validate -f missing.yaml": 1,
		"validate": 2, "plna": 2, "plan -f - --for soon": 2, "plan -f - --from monday": 2, "plan -f - -o xml": 2, "import -f - --time-zone Mars": 2, "trigger": 2,
		"status": 3,
	} {
		if _, log, code := run(t, night, strings.Fields(line)...); code != want {
			t.Errorf("%s: exit %d, want %d: %s", line, code, want, log)
		}
	}
}

func TestImportKeepsTheMeaning(t *testing.T) {
	cronHPA := func(spec string) string {
		return `{apiVersion: autoscaling.alibabacloud.com/v1beta1, kind: CronHorizontalPodAutoscaler, metadata: {name: x},
  status: {conditions: [{name: done, state: Succeed}]}, spec: {scaleTargetRef: {apiVersion: apps/v1beta2, kind: Deployment, name: web}, ` + spec + `}}`
	}
	nebula := func(spec string) string {
		return `{apiVersion: apps.nebula-graph.io/v1alpha1, kind: NebulaCronBackup, metadata: {name: x}, spec: {backupTemplate: {config: {clusterName: g}}, ` + spec + `}}`
	}
	for _, c := range []struct {
		source, slots string // from 23:00 on 14 November in Shanghai, for two hours
		says          []string
		never         string
	}{
		{cronHPA(`jobs: [{name: a, schedule: "0 8 * * *", targetSize: 0}]`), "[11-14T15:08Z x a 11-14T16:08Z x a]", []string{"seconds first", "apps/v1\n", "replicas: 0"}, "v1beta2"},
		{cronHPA(`excludeDates: ["* * * 15 11"], jobs: [{name: a, schedule: "0 8 * * * *", targetSize: 1}]`), "[11-14T15:08Z x a]", nil, "warning"},
		{cronHPA(`jobs: [{name: done, schedule: "@hourly", targetSize: 9, runOnce: true}, {name: a, schedule: "@hourly", targetSize: 1, runOnce: true, tag: x}]`), "[11-14T15:00Z x a]", []string{"has run", "jobs[1].tag"}, "replicas: 9"},
		{nebula(`schedule: "0 0 * * *", maxReservedTime: 72h`), "[11-14T16:00Z x]", []string{"deletes its backups", "keepWithin: 72h", "keepFailed: 4"}, "cleanBackupData"},
		{nebula(`schedule: "0 0 * * *", maxReservedTime: 3d, pause: true`), "[]", []string{"no retention is set"}, "keepWithin"},
		{`{apiVersion: velero.io/v1, kind: Schedule, metadata: {name: x}, spec: {schedule: "CRON_TZ=UTC 30 15 * * *", useOwnerReferencesInBackup: true, template: {ttl: 24h}}}`,
			"[11-14T15:30Z x]", []string{"ttl: 24h", "--cascade=orphan"}, "deletionPolicy"},
	} {
		out, log, code := run(t, c.source+"\n---\n"+night, "import", "-f", "-", "--time-zone", "Asia/Shanghai")
		expect(t, c.source, out+log, c.says...)
		got := slots(t, out, "plan", "-f", "-", "--from", "2026-11-14T15:00:00Z", "--for", "2h")
		if code != 0 || fmt.Sprint(got) != c.slots || strings.Contains(out+log, c.never) {
			t.Errorf("%s: exit %d and slots %v, from:\n%s%s", c.source, code, got, out, log)
		}
	}
	for want, source := range map[string]string{
		"every day":       cronHPA(`excludeDates: ["* * 0-6 * * *"], jobs: [{name: a, schedule: "@daily", targetSize: 1}]`),
		"both day fields": cronHPA(`jobs: [{name: a, schedule: "0 0 8 */2 * MON", targetSize: 1}]`),
		"did you mean":    `{apiVersion: velero.io/v1, kind: schedule}`,
	} {
		out, log, code := run(t, source, "import", "-f", "-", "--time-zone", "UTC")
		expect(t, source, fmt.Sprint(log, len(out), " bytes, exit ", code), want, "0 bytes, exit 1")
	}
	out, log, code := run(t, cronHPA(`jobs: [{name: a, schedule: "0 8", targetSize: 1}]`)+"\n---\n"+nebula(`schedule: "@daily"`), "import", "-f", "-", "--time-zone", "UTC")
	expect(t, "one of two is bad", fmt.Sprint(out, log, "exit ", code), "kind: BackupSchedule", "is left out", "has 2 fields", "exit 1")
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	t.Chdir(testbed.Root())
	readme, _ := os.ReadFile("README.md")
	_, rest, _ := strings.Cut(string(readme), "$ bin/upkeep ")
	command, rest, _ := strings.Cut(rest, "\n")
	shown, _, _ := strings.Cut(rest, "```")
	if out, _, _ := run(t, "", strings.Fields(command)...); out != shown {
		t.Errorf("upkeep %s now prints:\n%s", command, out)
	}
}
