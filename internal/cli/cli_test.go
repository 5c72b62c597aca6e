package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/cli/plan/forecast"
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

// nightWith returns the policy night with one piece of its text replaced.
func nightWith(old, replacement string) string {
	return strings.Replace(night, old, replacement, 1)
}

// planWeekend returns the arguments that plan a file over a weekend on which the clocks go forward in Berlin.
func planWeekend(file string) []string {
	return []string{"plan", "-f", file, "--from", "2027-03-27", "--for", "3d"}
}

// output is what a run of the command line gave.
type output struct {
	stdout   string
	stderr   string
	exitCode int
}

func (o output) String() string {
	return fmt.Sprint(o.stdout, o.stderr, "exit ", o.exitCode)
}

// runUpkeep runs the command line with no cluster to find.
func runUpkeep(t *testing.T, stdin string, args ...string) output {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var stdout, stderr strings.Builder
	exitCode := Main(t.Context(), append([]string{"upkeep"}, args...), strings.NewReader(stdin), &stdout, &stderr)
	return output{stdout: stdout.String(), stderr: stderr.String(), exitCode: exitCode}
}

// plannedSlots runs a plan, and returns each of its entries as "time name rule".
func plannedSlots(t *testing.T, stdin string, args ...string) []string {
	t.Helper()
	got := runUpkeep(t, stdin, append(args, "-o", "json")...)
	var entries []forecast.Entry
	if err := json.Unmarshal([]byte(got.stdout), &entries); err != nil {
		t.Fatalf("%v: %s", err, got.stderr)
	}
	var slots []string
	for _, entry := range entries {
		slot := fmt.Sprintf("%s %s %s", entry.Time.Format("01-02T15:04Z07"), entry.Name, entry.Rule)
		slots = append(slots, strings.TrimSpace(slot))
	}
	return slots
}

func expectContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func TestExitCodes(t *testing.T) {
	exitCodes := map[string]int{
		"version":                       0,
		"completion bash":               0,
		"validate -f -":                 0,
		"validate -f missing.yaml":      1,
		"validate":                      2,
		"plna":                          2,
		"plan -f - --for soon":          2,
		"plan -f - --from monday":       2,
		"plan -f - -o xml":              2,
		"import -f - --time-zone Mars":  2,
		"trigger":                       2,
		"status -n Not_A_Name":          2,
		"status --request-timeout soon": 2,
		"status --request-timeout -1s":  2,
		"run --request-timeout 30s":     2,
		"status":                        3,
	}
	for command, want := range exitCodes {
		got := runUpkeep(t, night, strings.Fields(command)...)
		if got.exitCode != want {
			t.Errorf("%s: exit %d, want %d: %s", command, got.exitCode, want, got.stderr)
		}
	}
}

func TestNamespaceIsTheHomeNamespaceForServeAndRun(t *testing.T) {
	for _, command := range []string{"serve", "run"} {
		// The process refuses this home namespace before it makes any request.
		got := runUpkeep(t, "", command, "--server", "https://127.0.0.1:0", "--namespace", "Not_A_Name")
		expectContains(t, got.String(), `UPKEEP_NAMESPACE "Not_A_Name"`, "exit 1")
	}
}

func TestTheREADMEShowsRealOutput(t *testing.T) {
	t.Chdir(testbed.Root())
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(readme), "$ bin/upkeep ")
	example, _, _ = strings.Cut(example, "```")
	command, shown, _ := strings.Cut(example, "\n")

	got := runUpkeep(t, "", strings.Fields(command)...)
	if got.stdout != shown {
		t.Errorf("upkeep %s now prints:\n%s", command, got.stdout)
	}
}
