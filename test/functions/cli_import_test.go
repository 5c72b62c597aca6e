package functions

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

var kubectlEdit = regexp.MustCompile(`^kubectl (label|annotate|patch|set|scale) `)

// switchOver imports the bed's namespace as its administrator, and runs the steps' kubectl commands as they are printed.
func switchOver(b *harness.Bed) cliOutput {
	b.Helper()
	admin := &cliUser{bed: b, kubeconfig: b.Kubeconfig}
	imported := admin.run("", "import", "--from-cluster")
	_, steps, hasSteps := strings.Cut(imported.stderr, "# The steps to switch")
	if !hasSteps {
		b.Fatalf("there are no steps in:\n%s", imported)
	}
	folder := b.TempDir()
	b.Must(os.WriteFile(filepath.Join(folder, "policies.yaml"), []byte(imported.stdout), 0o600))
	b.Cleanup(func() { _, _ = b.Kubectl(context.Background(), imported.stdout, "delete", "-f-") })
	b.Shell(folder, "upkeep() { :; }; sleep() { :; }"+steps)
	// Flux removes what kubectl owns.
	for line := range strings.Lines(steps) {
		if kubectlEdit.MatchString(line) {
			b.Contains(line, " --field-manager=upkeep-cli ")
		}
	}
	return imported
}

func applyCronJob(b *harness.Bed, name string, suspend bool) {
	b.Helper()
	b.Object(kube.CronJobs, name, "",
		fmt.Sprintf(`schedule: "@hourly", suspend: %t, jobTemplate: {spec: {template: %s}}`, suspend, harness.PodTemplate))
}

func isSuspended(b *harness.Bed, name string) bool {
	return *harness.Get[batchv1.CronJob](b, kube.CronJobs, name).Spec.Suspend
}

// applySleepingSleepInfo sets a namespace up as kube-green leaves it at night.
func applySleepingSleepInfo(b *harness.Bed, secretData string) {
	b.Helper()
	b.Apply(`
apiVersion: kube-green.com/v1alpha1
kind: SleepInfo
metadata: {name: nights}
spec:
  weekdays: 1-5
  sleepAt: "20:00"
  wakeUpAt: "08:00"
  suspendCronJobs: true
  excludeRef: [{apiVersion: apps/v1, kind: Deployment, name: gateway}]
status: {operation: SLEEP}
---
apiVersion: v1
kind: Secret
metadata: {name: sleepinfo-nights}
stringData: %s`, secretData)
}

func TestSwitchingFromKubeGreenAtNight(t *testing.T) {
	forms := map[string]string{
		"patches": `{original-resource-info: '{
  "Deployment.apps": {"web": "{\"spec\":{\"replicas\":3}}", "raised": "{\"spec\":{\"replicas\":9}}",
    "gateway": "{\"spec\":{\"replicas\":2}}", "gone; rm policies.yaml": "{\"spec\":{\"replicas\":1}}"},
  "CronJob.batch": {"report": "{\"spec\":{\"suspend\":false}}"}}'}`,
		"older lists": `{deployment-replicas: '[{"name":"web","replicas":3},{"name":"gateway","replicas":2}]',
  cronjobs-info: '[{"name":"report","suspend":false}]'}`,
	}
	for form, secretData := range forms {
		t.Run(form, func(t *testing.T) {
			r := scaling(t)
			for name, replicas := range map[string]int{"web": 0, "gateway": 0, "stopped": 0, "raised": 1} {
				r.Deployment(name, replicas)
			}
			applyCronJob(r.Bed, "report", true)
			applySleepingSleepInfo(r.Bed, secretData)
			sizes := func() string {
				return fmt.Sprint(r.Replicas("web"), r.Replicas("gateway"), r.Replicas("stopped"), r.Replicas("raised"),
					isSuspended(r.Bed, "report"))
			}

			r.Equal("exit code", switchOver(r.Bed).exitCode, 0)
			r.Equal("SleepInfos", r.Run("get", "sleepinfos", "-o", "name"), "")
			r.Equal("after the steps, which wake only what no policy takes", sizes(), "0 2 0 1 true")
			r.At("Mon 21:00").Ping()
			r.Equal("at night", sizes(), "0 2 0 0 true")
			r.Contains(r.Ready(policy.ScaleSchedules, "nights"), "True") // though there is no StatefulSet
			r.At("Tue 08:00").Ping()
			r.Equal("in the morning", sizes(), "3 2 0 1 false")
		})
	}
}

func TestTheStepsUndoAPatchThatIsNotCarriedOver(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 1)
	applySleepingSleepInfo(b, `{original-resource-info: '{"Deployment.apps": {"web": "{\"spec\":{\"replicas\":5}}"}}'}`)
	b.Run("patch", "sleepinfo/nights", "--type=merge", "-p",
		`{"spec": {"patches": [{"target": {"group": "apps", "kind": "Deployment"}, "patch": "[{op: add, path: `+
			`/spec/replicas, value: 1}]"}]}}`)
	b.Equal("the policy takes Deployments", strings.Contains(switchOver(b).stdout, "kind: Deployment"), false)
	b.Equal("size", b.Replicas("web"), 5)
}

func TestImportOfOneNamespaceReadsTheControllersFlags(t *testing.T) {
	b := harness.New(t, cluster)
	b.Run("annotate", "namespace", b.NS, "janitor/ttl=1d")
	tools := harness.New(t, cluster)
	tools.Run("create", "deployment", "janitor", "--image=example.com/kube-janitor", "--", "janitor",
		"--deployment-time-annotation=deployed")
	defer tools.Run("delete", "deployment", "janitor")
	got := (&cliUser{bed: b, kubeconfig: b.Kubeconfig}).run("", "import", "--from-cluster")
	b.Contains(got.String(), "maxIdle: 1d", "not from annotation deployed", "exit 0")
}

func TestASleepInfoWhoseSizesCannotBeReadIsLeftOut(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("web", 0)
	applySleepingSleepInfo(b, `{original-resource-info: "{}"}`)
	viewer := newViewer(b)
	b.User(viewer.name(), "{apiGroups: [kube-green.com], resources: [sleepinfos], verbs: [list]}")
	awaitRight(b, "list", "sleepinfos", "--as="+viewer.name())

	got := viewer.run("", "import", "--from-cluster")
	b.Contains(got.String(), "SleepInfo "+b.NS+"/nights is left out", "import it by day", "exit 1")
	b.Equal("policies", got.stdout, "")
}

func TestSwitchingFromADownscalerAtNight(t *testing.T) {
	r := scaling(t)
	annotate := func(object string, annotations ...string) {
		for i := range annotations {
			annotations[i] = "downscaler/" + annotations[i]
		}
		r.Run(append([]string{"annotate", object}, annotations...)...)
	}
	for name, replicas := range map[string]int{"web": 0, "small": 1, "spared": 2, "late": 0, "new": 4, "scaled": 2} {
		r.Deployment(name, replicas)
	}
	applyCronJob(r.Bed, "report", true)
	r.Object(kube.Autoscalers, "scaled", "",
		"minReplicas: 1, maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}")
	annotate("namespace/"+r.NS, "uptime=Mon-Fri 08:00-20:00 UTC")
	annotate("deployment/web", "original-replicas=3")
	annotate("deployment/small", "downtime-replicas=1", "original-replicas=5")
	annotate("deployment/spared", "exclude=true")
	annotate("deployment/scaled", "exclude=true")
	annotate("deployment/late", "uptime=Mon-Fri 10:00-24:00 UTC", "original-replicas=6")
	annotate("cronjob/report", "uptime=Mon-Fri 10:00-24:00 UTC", "original-replicas=false")
	annotate("hpa/scaled", "downtime-replicas=1", "original-replicas=4")
	sizes := func() string {
		minimum := *harness.Get[autoscalingv2.HorizontalPodAutoscaler](r.Bed, kube.Autoscalers, "scaled").Spec.MinReplicas
		return fmt.Sprint(r.Replicas("web"), r.Replicas("small"), r.Replicas("spared"), r.Replicas("new"), minimum,
			r.Replicas("late"), isSuspended(r.Bed, "report"))
	}

	r.Equal("exit code", switchOver(r.Bed).exitCode, 0)
	r.Equal("policies", r.Names(policy.ScaleSchedules), "[downscaler downscaler-late downscaler-scaled downscaler-small]")
	web := harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "web")
	r.Equal("what the downscaler sees of web", web.Annotations, "map[downscaler/exclude:true downscaler/upscale-excluded:true]")
	r.At("Tue 01:00").Ping()
	r.Equal("at night", sizes(), "0 1 2 0 1 0 true")
	r.At("Tue 08:00").Ping()
	r.Equal("in the morning", sizes(), "3 5 2 4 4 0 true")
	r.At("Tue 10:00").Ping()
	r.Equal("later", sizes(), "3 5 2 4 4 6 false")
}

func TestAnImportedDefaultScheduleStopsNothingThatWasSpared(t *testing.T) {
	tools := harness.New(t, cluster)
	tools.Run("create", "deployment", "downscaler", "--image=example.com/kube-downscaler", "--", "downscaler",
		"--default-uptime=Mon-Fri 08:00-20:00 UTC")
	defer tools.Run("delete", "deployment", "downscaler")
	sizeByAnnotation := map[string]int{
		"exclude=true": 3, "uptime=always": 3, "exclude-until=2101-06-01": 3, "downscale-replicas=1": 1, "exclude=false": 0,
	}
	for annotation, want := range sizeByAnnotation {
		for _, annotated := range []string{"deployment/web", "namespace"} {
			t.Run(annotated+" "+annotation, func(t *testing.T) {
				r := scaling(t)
				r.Deployment("web", 3)
				r.Deployment("plain", 3)
				wantPlain := 0
				if annotated == "namespace" {
					annotated, wantPlain = "namespace/"+r.NS, want
				}
				r.Run("annotate", annotated, "downscaler/"+annotation)
				r.Contains(switchOver(r.Bed).stderr, "checked: ClusterScaleSchedule downscaler-default-in-"+r.NS+" agrees")
				r.At("Mon 20:00").Ping()
				r.Equal("size of web", r.Replicas("web"), want)
				r.Equal("size of the other", r.Replicas("plain"), wantPlain)
			})
		}
	}
}

func TestImportFindsTheJanitorAndTheBackupSchedules(t *testing.T) {
	r := cleaning(t)
	r.Apply(`
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-janitor}
data:
  rules.yaml: |
    rules:
    - {id: scratch, resources: [persistentvolumeclaims], jmespath: "starts_with(metadata.name, 'tmp-')", ttl: 1h}
    - {id: idle, resources: [deployments], jmespath: "spec.paused", ttl: 1h}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: tmp-1}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {app: db}, annotations: {janitor/ttl: 2d}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: snapscheduler.backube/v1
kind: SnapshotSchedule
metadata: {name: hourly}
spec: {schedule: "0 * * * *", claimSelector: {matchLabels: {app: db}}, retention: {maxCount: 4}}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: nightly}
spec: {schedule: "0 0 2 * * *", cluster: {name: main}, target: primary}`)

	got := switchOver(r.Bed)
	r.Contains(got.String(), `rule "idle" is left out`, "PersistentVolumeClaim for cleanup", "remove dryRun from janitor-", "exit 1")
	r.At("Mon 12:00").Sweep()
	for name, object := range map[string]string{"persistentvolumeclaims": "tmp-1", "annotated-persistentvolumeclaims": "data"} {
		name = "janitor-" + name + "-in-" + r.NS
		status := harness.Get[policy.Cleanup](r.Bed, policy.ClusterCleanupPolicies, name).Status
		r.Contains(fmt.Sprint(status.Upcoming), r.NS+"/"+object)
	}
	r.At("Tue 12:00").Sweep()
	r.Equal("claims, after a day of the dry run", r.Names(kube.PVCs), "[data tmp-1]")

	r.Patch(r.Ref(kube.PVCs, "data"), "spec: {volumeName: pv}")
	harness.NewRig(r.Bed, r.Account("upkeep-backup"), backup.New).At("Mon 02:00").Ping()
	r.Equal("snapshots", r.Names(snapshots), "[hourly-21010103t020000-data]")
	r.Equal("backups", r.Names(cnpgBackups), "[nightly-21010103t020000]")
}

func TestPlanHasOneNoteForAllShortHistories(t *testing.T) {
	b := harness.New(t, cluster)
	for i := range 7 {
		applyCronJob(b, fmt.Sprint("cron-", i), true)
	}
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 1d}, failed: {ttl: 7d}`)
	plan := newViewer(b).upkeep("plan")
	b.Contains(plan, "7 CronJobs can delete Jobs sooner", "and 2 more")
	b.Equal("notes", strings.Count(plan, "sooner"), 1)
}
