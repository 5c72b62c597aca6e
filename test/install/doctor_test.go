package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/internal/cli"
	"upkeep.dev/upkeep/internal/cli/doctor"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// examine runs `upkeep doctor`, and returns what is not ok, one finding a line, with the exit code.
func examine(b *harness.Bed, flags ...string) (findings string, exitCode int) {
	b.Helper()
	var stdout, stderr bytes.Buffer
	args := append([]string{"upkeep", "doctor", "--kubeconfig", b.Kubeconfig, "-o", "json"}, flags...)
	exitCode = cli.Main(b.Ctx, args, nil, &stdout, &stderr)
	var report doctor.Report
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		b.Fatalf("%v: %s", err, &stderr)
	}
	for _, f := range report.Findings {
		if f.Level != doctor.OK {
			findings += fmt.Sprintf("%s %s: %s; %s\n", f.Level, f.Check, f.Message, f.Mend)
		}
	}
	return findings, exitCode
}

func TestDoctorWithNothingInstalled(t *testing.T) {
	b := harness.New(t, cluster)
	findings, exitCode := examine(b)
	b.Contains(findings, "problem functions: nothing in namespace upkeep-system runs Upkeep")
	b.Equal("exit code", exitCode, 1)
}

func TestDoctorNamesEachFaultWithItsMend(t *testing.T) {
	b := newBed(t)
	home := b.In(b.Home)
	installChart(b, "--set", "mode=knative,functions.spread.enabled=true")
	t.Run("all is well", func(t *testing.T) {
		running := harness.New(t, cluster)
		running.Home = b.Home
		knative := harness.StartKnative(running, binary)
		b.Deployment("web", 1)
		b.ScaleWebToZeroAt("night", harness.SlotIn(time.Hour))
		running.Eventually("a status", hasStatus(b, policy.ScaleSchedules, "night"), true)
		knative.Rest()
		findings, exitCode := examine(running)
		running.Equal("findings", findings, "warning policies: ScaleSchedule "+b.NS+
			`/night: rule "night": it goes to 0, and no rule in this policy wakes; add one with restore: true; `+"\n")
		running.Equal("exit code", exitCode, 0)

		// The doctor's lists of names are complete, since they count as many as the install has.
		var stdout bytes.Buffer
		cli.Main(b.Ctx, []string{"upkeep", "doctor", "--kubeconfig", b.Kubeconfig}, nil, &stdout, io.Discard)
		guards := strings.Count(b.Run("get", "validatingadmissionpolicies", "-o", "name"), "/upkeep-")
		running.Contains(stdout.String(), fmt.Sprintf("all %d admission policies", guards), "in namespace "+b.Home)

		findings, exitCode = examine(running, "--as=nobody", "-n", b.Home)
		running.Contains(findings, "unchecked CRDs", "unchecked guards")
		running.Equal("exit code without rights", exitCode, 0)
	})

	status := func(kind kube.Resource, name, patch string) func() {
		return func() { b.Patch(home.Ref(kind, name).Sub("status"), "status: {%s}", patch) }
	}
	kubectl := func(args ...string) func() { return func() { home.Run(args...) } }
	const notReady = `conditions: [{type: Ready, status: "False", message: out of order}]`
	for _, fault := range []struct {
		cause func()
		want  string
	}{
		{status(kube.KnativeServices, "upkeep-backup", notReady), "upkeep-backup is not ready: out of order; see `kubectl describe"},
		{status(kube.APIServerSources, "upkeep", notReady), "so edits wait for the heartbeat: out of order"},
		{status(kube.Triggers, "upkeep-scale-own", notReady), "1 not ready, such as upkeep-scale-own: out of order"},
		{kubectl("delete", "trigger", "upkeep-backup-jobs"), "problem Triggers: missing: upkeep-backup-jobs; run `helm upgrade`"},
		{kubectl("annotate", "pingsource", "upkeep-alarm-scale", "upkeep.dev/due=2020-01-01T00:00:00Z", "--overwrite"),
			"scale has not answered"},
		{kubectl("annotate", "pingsource", "upkeep-alarm-scale", "upkeep.dev/due-"), "will not ring for the work at"},
		{kubectl("delete", "pingsource", "upkeep-heartbeat"), "upkeep-heartbeat is missing"},
		{kubectl("delete", "apiserversource", "upkeep"), "ApiServerSource " + b.Home + "/upkeep is missing"},
		{func() {
			b.Policy("BackupSchedule", "maps", `schedule: "@daily", template: {apiVersion: v1, kind: ConfigMap}`)
		}, `backup may not get configmaps, list configmaps, create configmaps, patch configmaps, delete configmaps, ` +
			"as BackupSchedule " + b.NS + `/maps needs; add {group: "", resource: configmaps} to the chart's backup.kinds`},
		{func() {
			b.Policy("BackupSchedule", "dumps", `schedule: "@daily", template: {apiVersion: example.com/v1, kind: Dump}`)
		}, "kind Dump.example.com is not installed"},
		{func() {
			b.Policy("ClusterCleanupPolicy", b.NS, `namespaceSelector: {}, resources: [{apiVersion: v1, kind: Namespace, annotated: true}]`)
		}, "delete namespaces, as ClusterCleanupPolicy " + b.NS + " needs; add namespaces to the chart's cleanup.kinds"},
		{kubectl("delete", "services.serving.knative.dev", "upkeep-backup"), "backup is not running, so nothing acts on"},
		{kubectl("patch", "validatingadmissionpolicy", "upkeep-scale-autoscalers", "--type=json",
			`-p=[{"op": "replace", "path": "/spec/matchConditions/0/expression", "value": "false"}]`),
			"the guards do not know system:serviceaccount:" + b.Home + ":upkeep-scale"},
		{kubectl("delete", "validatingadmissionpolicybinding", "upkeep-limits"), "upkeep-limits has no binding that denies"},
		{kubectl("patch", "crd", "cleanuppolicies.upkeep.dev", "--type=json",
			`-p=[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/warnings"}]`),
			"cleanuppolicies.upkeep.dev is older than this command, and drops .status.warnings"},
	} {
		before, _ := examine(b)
		b.Equal("whether it is found too early: "+fault.want, strings.Contains(before, fault.want), false)
		fault.cause()
		b.Must(testbed.Poll(b.Ctx, 20*time.Second, func() error {
			if findings, _ := examine(b); !strings.Contains(findings, fault.want) {
				return fmt.Errorf("%q is missing from:\n%s", fault.want, findings)
			}
			return nil
		}))
	}
	b.Run("apply", "--server-side", "--force-conflicts", "-k", harness.Path("config", "crd"))
}
