package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inFolder writes the files, and makes their folder the working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

const helmTemplate = "{{- if .Values.enabled }}\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\n{{- end }}\n"

func TestWhatIsNotOursInAFolderIsSkippedAndCounted(t *testing.T) {
	inFolder(t, map[string]string{
		"night.yaml":                  night,
		"sleep.yaml":                  sleepInfo(""),
		"chart/Chart.yaml":            "apiVersion: v2\nname: shop\n",
		"chart/values.yaml":           "enabled: true\n",
		"chart/templates/web.yaml":    helmTemplate,
		"chart/templates/policy.yaml": nightWith("name: night", `name: "{{ .Release.Name }}"`),
		"loose.yaml":                  "kind: Service\nmetadata:\n  name: {{ name }}\n",
		"prod/kustomization.yaml":     "patches: [{path: ./pause.yaml}, {path: ops.yaml}]\n",
		"prod/pause.yaml": "{apiVersion: upkeep.dev/v1alpha1, kind: ScaleSchedule, metadata: {name: night}, " +
			"spec: {suspend: true}}",
		"prod/ops.yaml":    "- {op: add, path: /spec/suspend, value: true}\n- {op: remove, path: /spec/timeZone}\n",
		"prod/secret.yaml": "apiVersion: ENC[AES256]\nkind: ENC[AES256]\nsops: {version: 3.9.0}\n",
		"prod/flux.yaml":   strings.NewReplacer("name: night", "name: flux", "Europe/Berlin", "${ZONE}").Replace(night),
		"hosts.json":       `["a", "b"]`,
		"latin1.json":      "[\"caf\xe9\"]",
		"broken.yaml":      "a: [",
	})
	const skipped = "3 Helm templates, 1 SOPS-encrypted document, 1 kustomize patch document, 6 other documents"

	got := runUpkeep(t, "", "validate", "-f", ".")
	expectContains(t, got.String(), skipped, "checked 2 Upkeep objects", "exit 0",
		"policy.yaml:1: this Helm template is skipped", "flux.yaml:6: ScaleSchedule shop/flux: it cannot be fully checked")
	expectContains(t, runUpkeep(t, "", "import", "-f", ".").String(), skipped, "kind: ScaleSchedule", "exit 0")
	if slots := plannedSlots(t, "", planWeekend(".")...); len(slots) != 2 || !strings.Contains(slots[0], "night") {
		t.Errorf("plan gives %v, and not the two slots of night", slots)
	}

	// What is named must be whole.
	expectContains(t, runUpkeep(t, "", "validate", "-f", "loose.yaml").String(), "it is a template", "exit 1")
	expectContains(t, runUpkeep(t, "", "validate", "-f", "prod/flux.yaml").String(), "replace its ${VARIABLE} first", "exit 1")
}

func TestABrokenPolicyInAFolderIsStillAFault(t *testing.T) {
	inFolder(t, map[string]string{"night.yaml": nightWith("  timeZone", "\ttimeZone"), "sleep.yaml": sleepInfo("]")})
	expectContains(t, runUpkeep(t, "", "validate", "-f", ".").String(), "night.yaml:1: it is not valid YAML", "exit 1")
	expectContains(t, runUpkeep(t, "", "import", "-f", ".").String(), "sleep.yaml:1: it is not valid YAML", "exit 1")
}

func TestAScriptExcusesNoFaultInAFolder(t *testing.T) {
	const dump = `apiVersion: upkeep.dev/v1alpha1
kind: BackupSchedule
metadata: {name: db}
spec:
  schedule: "@daily"
  template:
    apiVersion: batch/v1
    kind: Job
    spec:
      template:
        spec:
          containers:
          - name: dump
            args:
            - |
              pg_dump -h ${PGHOST}; kubectl get pods -o go-template={{.kind}}
`
	for name, text := range map[string]string{
		"no schedule":      strings.Replace(dump, `schedule: "@daily"`, "", 1),
		"an unknown field": strings.Replace(dump, "template:", "templat:", 1),
		"no quotes":        strings.Replace(dump, `"@daily"`, "*/5 * * * *", 1),
		"a bare item":      "kind: List\nitems: [bare, {apiVersion: upkeep.dev/v1alpha1}]",
	} {
		inFolder(t, map[string]string{"dump.yaml": text})
		if got := runUpkeep(t, "", "validate", "-f", "."); got.exitCode != 1 || strings.Contains(got.String(), "VARIABLE") {
			t.Errorf("%s: %s", name, got)
		}
	}
	inFolder(t, map[string]string{"prod/dump.yaml": dump, "dev/dump.yaml": dump})
	expectContains(t, runUpkeep(t, "", "validate", "--strict", "-f", ".").String(), "exit 0")
}

func TestImportOfOneNameInSeveralFolders(t *testing.T) {
	daily := backupOf("velero.io/v1", "Schedule", "", `schedule: "@daily"`)
	inFolder(t, map[string]string{"a/s.yaml": daily, "b/s.yaml": daily, "c/s.yaml": strings.Replace(daily, "daily", "hourly", 1)})
	got := runUpkeep(t, "", "import", "-f", ".")
	expectContains(t, got.String(), filepath.FromSlash("c/s.yaml:1: Schedule x is left out: its policy would replace that of a/s.yaml:1"),
		"import each folder by itself, as with -f c", "exit 1")
	if strings.Count(got.stdout, "kind: BackupSchedule") != 1 || strings.Count(got.stderr, "left out") != 1 {
		t.Errorf("want one policy for the two that are the same, got:\n%s", got)
	}
}
