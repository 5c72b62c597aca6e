package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/cli/manifest"
)

func TestBadFilesNameTheCause(t *testing.T) {
	manyAliases := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]"
	tests := []struct {
		text string
		want string
	}{
		{text: nightWith("timeZone", "timezone"), want: "spec.timezone: unknown field; did you mean timeZone?"},
		{text: nightWith("replicas", "replica"), want: "spec.rules[1].replica: unknown field; did you mean replicas?"},
		{text: nightWith("ScaleSchedule", "ScaleScheduler"), want: "did you mean ScaleSchedule?"},
		{text: nightWith("upkeep.dev", "upkep.dev"), want: "apiVersion: write upkeep.dev/v1alpha1"},
		{
			text: "# one\n---\n" + nightWith("0 20 * * SAT", "0 20 * *"),
			want: `standard input:12: ScaleSchedule shop/night: rule "down": schedule "0 20 * *" has 4`,
		},
		{text: nightWith("0 20 * * SAT", "0 20 ? * MON-FRI *"), want: "is written as for AWS"},
		{text: nightWith("name: night", "name: night, labels: {a: 5}"), want: "metadata.labels: a value cannot be of type number"},
		{text: night + "  timeZone: UTC\n", want: `key "timeZone" already set`},
		{text: nightWith("  timeZone", "\ttimeZone"), want: "indent with spaces"},
		{text: night + "# <<<<\n" + night, want: "put --- between"},
		{text: nightWith(`"0 20 * * SAT"`, "@daily"), want: "in quotes"},
		{text: "# nothing\n", want: "no objects"},
		{text: "replicas: 3\n", want: "it has no kind"},
		{text: "# caf\xe9\n" + night, want: "not text in UTF-8"},
		{text: strings.Repeat("#", manifest.MaxSize+1), want: "over 16 MiB; split"},
		{text: strings.Repeat("[", 200) + strings.Repeat("]", 200), want: "nested more than 100"},
		{text: strings.Repeat("- a\n", 1<<20), want: "over 2 MiB"},
		{text: manyAliases, want: "aliases written out"},
	}
	for _, test := range tests {
		t.Run(test.want, func(t *testing.T) {
			got := runUpkeep(t, test.text, "validate", "-f", "-")
			expectContains(t, got.String(), test.want, "exit 1")
		})
	}
}

func TestOnlyAListMayBeLargerThanAnObject(t *testing.T) {
	padding := strings.Repeat("# padding\n", 300_000)
	list := "apiVersion: v1\nitems:\n- " + strings.ReplaceAll(night, "\n", "\n  ") + "\n" + padding + "kind: List\n"
	expectContains(t, runUpkeep(t, list, "validate", "-f", "-").String(), "checked 1 Upkeep object", "exit 0")
	expectContains(t, runUpkeep(t, night+padding+"---\n"+nightWith("timeZone", "timezone"), "validate", "-f", "-").String(),
		"over 2 MiB", "did you mean timeZone?", "exit 1")
}

func TestCtrlCEndsACommandThatIsStillAtItsFiles(t *testing.T) {
	for _, command := range []string{"validate", "plan", "import"} {
		ctx, interrupt := context.WithCancel(t.Context())
		neverEnding, writer := io.Pipe()
		go func() {
			_, _ = io.WriteString(writer, night) // this returns once the command is reading
			interrupt()
		}()
		if code := Main(ctx, []string{"upkeep", command, "-f", "-"}, neverEnding, io.Discard, io.Discard); code != 130 {
			t.Errorf("%s: got exit code %d, want 130", command, code)
		}
		_ = writer.Close()
	}
}

// BenchmarkValidateFaultyEntries should take ten times as long for ten times as many.
func BenchmarkValidateFaultyEntries(b *testing.B) {
	for _, entries := range []int{2500, 25_000} {
		text := night + strings.Repeat("  - {name: 5, replicas: many}\n", entries)
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			for b.Loop() {
				Main(b.Context(), []string{"upkeep", "validate", "-f", "-"}, strings.NewReader(text), io.Discard, io.Discard)
			}
		})
	}
}

func TestFaultsNameTheLineOfTheirField(t *testing.T) {
	const backup = `apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata:
  name: db
spec:
  schedule: "@daily"
  timeZone: UTC
  claimSelector:
    matchLabels: {app: db}
  template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}
  retention:
    keepLast: 3
  drill:
    schedule: "@weekly"
    steps:
    - name: check
      template: {apiVersion: batch/v1, kind: Job}
`
	backupWith := func(old, replacement string) string { return strings.Replace(backup, old, replacement, 1) }
	inList := "kind: List\nitems:\n- {apiVersion: v1, kind: Pod}\n- " + strings.ReplaceAll(nightWith("Berlin", "Bern"), "\n", "\n  ")
	linesByText := map[string]string{
		nightWith("kind: Deployment", "kind: deployment"): `5: ScaleSchedule shop/night: spec.targets[0].kind: ` +
			`there is no kind "deployment"; write Deployment`,
		nightWith("apps/v1", "v1"): "5: ScaleSchedule shop/night: spec.targets[0].apiVersion: v1 has no Deployment",
		nightWith("name: web", `name: "web-*"`): `5: ScaleSchedule shop/night: spec.targets[0].name: ` +
			`"web-*" is not read as a pattern`,
		nightWith("Berlin", "Bern"):              "6: ",
		nightWith("2027-03-29", "02-30"):         "7: ",
		nightWith("replicas: 0", "replicas: -1"): "10: ",
		nightWith("ScaleSchedule", "Scale"):      "2: ",
		backupWith("name: db", "name: DB"):       "4: ",
		backupWith("@daily", "@dialy"):           "6: ",
		backupWith("app: db", "a b: c"):          "8: ",
		backupWith("keepLast", "keeplast"):       "12: ",
		backupWith("@weekly", "1 2"):             "14: ",
		backupWith("batch/v1", "example.com/v1"): "16: ",
		inList:                                   "9: ",
		`{"apiVersion": "upkeep.dev/v1alpha1", "kind": "CleanupPolicy", "metadata": {"name": "x"},` + "\n\t" +
			`"spec": {"resources": [` + "\n\t\t" + `{"apiVersion": "v1", "kind": "pods", "maxAge": "1d"}]}}`: "3: ",
	}
	for text, want := range linesByText {
		expectContains(t, runUpkeep(t, text, "validate", "-f", "-").String(), "standard input:"+want, "exit 1")
	}
}

func TestWarningsChangeTheExitCodeOnlyWithStrict(t *testing.T) {
	withNight := func(schedule string) string { return nightWith("0 20 * * SAT", schedule) }
	warningsByText := map[string]string{
		withNight("0 20 * * ? *"): "so it fires every hour, as at 00:20, 01:20 and 02:20",
		withNight("* 20 * * *"): "has * as its minute, so it fires every 1m, " +
			"as at 20:00, 20:01 and 20:02",
		withNight("*/90 * * * *"):     "so it fires every hour",
		withNight("0 0 */7 * *"):      "so it fires every 3d to 7d",
		withNight("0 8 1-7 * MON"):    "either may match",
		withNight("0 0 31 * *"):       "write L for the last day",
		withNight("@date 2020-01-01"): "is in the past",
		nightWith("restore: true", "replicas: 0"): `:9: ScaleSchedule shop/night: rule "up": ` +
			`it goes to 0, and no rule in this policy wakes`,
		nightWith("name: web", `selector: {}, except: [{name: "db-*"}]`): `name "db-*" matches nothing`,
	}
	for text, want := range warningsByText {
		got := runUpkeep(t, text, "validate", "-f", "-")
		expectContains(t, got.stderr, "warning: standard input:", want)
		if strict := runUpkeep(t, text, "validate", "--strict", "-f", "-"); got.exitCode != 0 || strict.exitCode != 1 {
			t.Errorf("%s: exit %d, and %d with --strict", want, got.exitCode, strict.exitCode)
		}
	}
}

func TestWhatMeansWhatItSaysHasNoWarning(t *testing.T) {
	texts := []string{
		nightWith("apps/v1", "apps/v1beta2"),
		nightWith("apps/v1", "example.com/v1"),
		nightWith("apps/v1, kind: Deployment", "v1, kind: ReplicationController"),
		strings.ReplaceAll(nightWith("restore: true", "replicas: 0"), "replicas: 0", "replicas: 0, holdFor: 8h"),
	}
	for _, schedule := range []string{"0 8 ? * fri-mon", "* 9-17 * * *", "*/15 */6 */2 * *", "30 0 20 * * ?", "0 0 31 12 *",
		"@date 2999-01-01"} {
		texts = append(texts, nightWith("0 20 * * SAT", schedule))
	}
	for _, text := range texts {
		if got := runUpkeep(t, text, "validate", "--strict", "-f", "-"); got.exitCode != 0 {
			t.Errorf("%s\nfor:\n%s", got, text)
		}
	}
}
