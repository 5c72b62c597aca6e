package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

func TestPlanMarksTheCalendar(t *testing.T) {
	got := runUpkeep(t, night, planWeekend("-")...)
	expectContains(t, got.stdout,
		"clocks go forward to 03:00 CEST", "03:00  up", "Mon 29 Mar", "excluded day", "Sun 28 Mar  ····")

	slots := plannedSlots(t, night, planWeekend("-")...)
	expectContains(t, fmt.Sprint(slots), "[03-27T19:00Z night down 03-28T01:00Z night up]")
}

func TestPlanPrintsNoEscapeCodeFromAFile(t *testing.T) {
	got := runUpkeep(t, nightWith("name: up", `name: "\e[2J"`), planWeekend("-")...)
	if strings.Contains(got.stdout, "\x1b") {
		t.Errorf("an escape code reached a pipe: %q", got.stdout)
	}
}

func TestPlanWithOverlappingTargets(t *testing.T) {
	planBesideSelector := func(selector string) string {
		other := strings.NewReplacer(
			"name: night", "name: all",
			"name: web", "selector: "+selector,
			"0 20 * * SAT", "10 12 * * *",
		).Replace(night)
		return runUpkeep(t, night+"---\n"+other, planWeekend("-")...).stdout
	}
	expectContains(t, planBesideSelector("{}"), "Deployment shop/web, Deployment shop/{}")
	expectContains(t, planBesideSelector("{matchLabels: {a: b}}"), "it may also match Deployment shop/web")
}

func TestPlanGivesANamespaceOnlyToKindsThatHaveOne(t *testing.T) {
	const policies = `
apiVersion: upkeep.dev/v1alpha1
kind: CleanupPolicy
metadata: {name: ours}
spec: {failed: {ttl: 1h}}
---
apiVersion: upkeep.dev/v1alpha1
kind: ClusterCleanupPolicy
metadata: {name: all, namespace: stray}
spec: {namespaceSelector: {}, failed: {ttl: 1h}}
`
	got := runUpkeep(t, policies, "plan", "-f", "-", "-n", "shop")
	expectContains(t, got.String(), "CleanupPolicy shop/ours,", "ClusterCleanupPolicy all,", "exit 0")
}

func TestPlanReadsAFolder(t *testing.T) {
	folder := t.TempDir()
	err := os.CopyFS(folder, fstest.MapFS{
		"a/night.YML": {Data: []byte(night)},
		"values.yaml": {Data: []byte("replicas: 3")},
		"notes.txt":   {Data: []byte("{")},
		".git/x.yaml": {Data: []byte("{")},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := runUpkeep(t, night, planWeekend("-")...)
	got := runUpkeep(t, "", planWeekend(folder)...)
	if got.stdout != want.stdout {
		t.Errorf("got %s", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(night))
	if err != nil {
		t.Fatal(err)
	}
	var withTabs bytes.Buffer
	if err := json.Indent(&withTabs, asJSON, "", "\t"); err != nil {
		t.Fatal(err)
	}
	asUTF16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(night)
	if err != nil {
		t.Fatal(err)
	}
	withStatus := strings.TrimSuffix(string(asJSON), "}") +
		`, status: {specHash: old, specTime: "2030-01-01T00:00:00Z"}}`
	amongOtherKinds := "{apiVersion: pingcap.com/v1alpha1, kind: BackupSchedule}\n---\n" +
		night + "---\napiVersion: v1\nkind: Service\nkind: Service\n"

	files := map[string]string{
		"CRLF and a mark":     "\ufeff" + strings.ReplaceAll(night, "\n", "\r\n"),
		"UTF-16":              asUTF16,
		"comments and gaps":   "# hi\n---\n\n--- # again\n" + night + "...\n---\n",
		"other kinds":         amongOtherKinds,
		"a List":              "apiVersion: v1\nkind: List\nitems:\n- " + withStatus + "\n",
		"JSON with tabs":      withTabs.String(),
		"a stream of JSON":    `{"apiVersion":"v1","kind":"Service"}` + string(asJSON),
		"an unquoted date":    nightWith(`"2027-03-29"`, "2027-03-29"),
		"spaces, and case":    nightWith("30 2 * * SUN,MON", " 30  2 * *   sun,Mon "),
		"a null, and a merge": nightWith("metadata: {", "metadata: {<<: {name: other}, labels: null, "),
	}
	want := runUpkeep(t, night, planWeekend("-")...)
	for name, text := range files {
		got := runUpkeep(t, text, planWeekend("-")...)
		if got.stdout != want.stdout {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
