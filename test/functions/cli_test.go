package functions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/cli"
	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// upkeep runs the command line in the bed's namespace, and returns all that it printed, then its exit code.
func upkeep(b *harness.Bed, stdin string, args ...string) string {
	var out bytes.Buffer
	code := cli.Main(b.Ctx, append([]string{"upkeep", "--kubeconfig", b.Kubeconfig, "-n", b.NS}, args...), strings.NewReader(stdin), &out, &out)
	return fmt.Sprint(out.String(), "exit ", code)
}

func TestWhatPlanPredictsIsWhatTheFunctionsDo(t *testing.T) {
	scaler := scaling(t)
	b := scaler.Bed
	rigs := []*harness.Rig{scaler, harness.NewRig(b, b.Account("upkeep-cleanup"), cleanup.New), harness.NewRig(b, b.Account("upkeep-backup"), backup.New)}
	b.Deployment("web", 3)
	b.Policy("ScaleSchedule", "office", web+`, timeZone: Asia/Tokyo, rules: [{name: up, schedule: "0 8 * * *", restore: true}, `+night+`,
  {name: trial, schedule: "0 12 * * *", once: true, replicas: 7}, {name: sale, schedule: "0 6 * * TUE,FRI", holdFor: 20h, minReplicas: 40}], excludeDates: ["* * * * SUN"]`)
	b.Policy("CleanupPolicy", "ttl", `succeeded: {ttl: 2d}`)
	b.Policy("BackupSchedule", "db", `schedule: "@every 31h", retention: {keepLast: 2}, `+jobTemplate)
	b.FinishedJob("report", complete, time.Now())
	b.FinishedJob("marked", complete, time.Now(), `labels: {upkeep.dev/keep: "true"}`)
	b.FinishedJob("db-20200101t000000", complete, time.Now(), `labels: {upkeep.dev/schedule: db}`)
	b.Contains(upkeep(b, "", "plan"), "/web 3 -> 0", "stays", "it is marked", "with a TTL of 2d", "no retention rule wants it", "█ 40")

	var predicted []forecast.Entry
	end := time.Now().Add(7 * duration.Day)
	b.Must(json.Unmarshal([]byte(strings.TrimSuffix(upkeep(b, "", "plan", "-o", "json"), "exit 0")), &predicted))
	var want, got []string
	for _, e := range predicted {
		want = append(want, fmt.Sprint(instant.Format(e.Time), " ", e.Name, " ", strings.TrimPrefix(e.Deletes, "Job "+b.NS+"/")))
	}

	// From here on, only the functions' own alarms move the clock.
	for now := time.Now().UTC(); now.Before(end); {
		before, applied := b.Names(kube.Jobs), webLabels(scaler)[v1alpha1.LabelSlot]
		did := func(name, deleted string) {
			got = append(got, fmt.Sprint(instant.Format(now), " ", name, " ", deleted))
		}
		rigs[2].AtTime(now).Ping()
		if name := backupStatus(rigs[2]).LastBackup; name != "" && !slices.Contains(before, name) {
			b.Finish(name, complete, now)
			did("db", "")
		}
		next := instant.Earliest(rigs[0].AtTime(now).Ping(), rigs[1].AtTime(now).Ping(), rigs[2].Ping())
		if webLabels(scaler)[v1alpha1.LabelSlot] != applied {
			did("office", "")
		}
		for name, by := range map[string]string{"report": "ttl", "marked": "ttl", "db-20200101t000000": "db"} {
			if slices.Contains(before, name) && !slices.Contains(b.Names(kube.Jobs), name) {
				did(by, name)
			}
		}
		now = next
	}
	b.Equal("enough happens", len(want) > 15, true)
	b.Equal("what happened", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func TestValidateAgreesWithTheServerOnWhatItRefuses(t *testing.T) {
	b := harness.New(t, cluster)
	rule := func(fields string) string { return web + `, rules: [{name: r, ` + fields + `}]` }
	const daily = `schedule: "@daily", `
	for kind, specs := range map[string][]string{
		"ScaleSchedule": {
			web, office, web + ", " + office + ", timezone: UTC", web + ", " + office + ", suspend: maybe", `targets: [], ` + office,
			`targets: [` + strings.Repeat(`{apiVersion: apps/v1, kind: Deployment, name: web}, `, 17) + `], ` + office,
			`targets: [{apiVersion: apps/v1, kind: Deployment}], ` + office, `targets: [{apiVersion: apps/v1, kind: a/b, name: web}], ` + office,
			web + `, rules: [` + night + `, ` + night + `]`, web + `, autoscaler: {minReplicas: 3, maxReplicas: 2}`, web + `, autoscaler: {maxReplicas: 2, metrics: [{}]}`,
			rule(daily), rule(`replicas: 1`), rule(daily + `replicas: -1`), rule(daily + `replicas: "1"`), rule(daily + `replicas: 1.5`), rule(daily + `restore: false`),
			rule(daily + `replicas: 1, restore: true`), rule(daily + `minReplicas: 3, maxReplicas: 2`), rule(daily + `pingSource: p, replicas: 1`),
			rule(daily + `replicas: 1, holdFor: 4 days`), rule(`afterJob: {}, replicas: 1`), rule(`afterJob: {name: j, outcome: Done}, replicas: 1`),
		},
		"ClusterScaleSchedule": {web + ", " + office, `namespaceSelector: {}, ` + rule(`pingSource: p, replicas: 1`), `namespaceSelector: {matchLabels: {a: 1}}, ` + web + ", " + office},
		"CleanupPolicy":        {``, `failed: {}`, `failed: {ttl: 3600}`, `failed: {keepLast: -1}`, `failed: {ttl: 1h}, managedJobs: keep`, `failed: {ttl: 1h}, propagationPolicy: Orphan`, `failed: null`},
		"ClusterCleanupPolicy": {`failed: {ttl: 1h}`},
		"BackupSchedule": {
			jobTemplate, daily, daily + jobTemplate + `, retries: 21`, daily + jobTemplate + `, claimSelector: {}`, daily + jobTemplate + `, retention: {keepDays: 3}`,
			daily + `template: {apiVersion: velero.io/v1, kind: Backup}, deletionPolicy: Delete`, daily + `template: {apiVersion: batch/v1, kind: Job, spec: []}`,
		},
		"MemberCluster": {`namespaceSelector: {}`, `kubeconfigSecretRef: {name: eu}`, `namespaceSelector: {}, kubeconfigSecretRef: {name: ../x}`},
	} {
		for _, spec := range specs {
			text := harness.PolicyYAML(kind, "p", spec)
			if said := upkeep(b, text, "validate", "-f", "-"); b.Try(b.Config, text, "All") == nil || !strings.Contains(said, kind+" p: spec") || !strings.HasSuffix(said, "exit 1") {
				t.Errorf("the server says %v, and validate says %s, of:\n%s", b.Try(b.Config, text, "All"), said, text)
			}
		}
	}
	text := harness.PolicyYAML("CleanupPolicy", "Not_A_Name", "failed: {ttl: 1h}")
	b.Contains(fmt.Sprint(b.Try(b.Config, text, "All")), "metadata.name")
	b.Contains(upkeep(b, text, "validate", "-f", "-"), "metadata.name", "exit 1")
}

func TestEveryExampleAndEveryManifestInTheDocsApplies(t *testing.T) {
	b := harness.New(t, cluster)
	read := func(pattern string) (texts []string) {
		names, _ := filepath.Glob(harness.Path(pattern))
		for _, name := range names {
			data, err := os.ReadFile(name)
			if b.Must(err); filepath.Base(filepath.Dir(name)) != "import" {
				texts = append(texts, string(data))
			}
		}
		return texts
	}
	texts := read("examples/*/*.yaml")
	for _, block := range regexp.MustCompile("(?s)```yaml\n(apiVersion: [^k].*?)```").FindAllStringSubmatch(strings.Join(append(read("docs/*.md"), read("README.md")...), ""), -1) {
		texts = append(texts, block[1])
	}
	imported := upkeep(b, "", "import", "-f", harness.Path("examples", "import"), "--time-zone", "UTC")
	texts = append(texts, strings.TrimSuffix(regexp.MustCompile(`(?m)^warning: .*\n`).ReplaceAllString(imported, ""), "exit 0"))
	b.Equal("enough were found", len(texts) > 25, true)

	for _, text := range texts {
		b.Contains(upkeep(b, text, "validate", "-f", "-"), "exit 0")
		for _, o := range b.Parse(text) {
			o.SetNamespace("")
			data, _ := o.MarshalJSON()
			b.Must(b.Try(b.Config, string(data), "All"))
			// A template is checked only when a backup is made from it.
			if template, ok, _ := unstructured.NestedMap(o.Object, "spec", "template"); ok && o.GetKind() == "BackupSchedule" && template["kind"] != "Dump" {
				template["metadata"] = map[string]any{"name": "trial"}
				if template["kind"] == snapshots.Kind {
					b.Must(unstructured.SetNestedField(template, "data", "spec", "source", "persistentVolumeClaimName"))
				}
				data, _ = json.Marshal(template)
				b.Must(b.Try(b.Config, string(data), "All"))
			}
		}
	}
}

func TestWakeActsAtOnceAndTheFunctionAgrees(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Deployment("unrelated", 1)
	r.Policy("ScaleSchedule", "office", web+`, enforce: true, rules: [{name: night, schedule: "@date 2020-01-01", replicas: 0}]`)
	r.Ping()
	r.Contains(upkeep(r.Bed, "", "wake", "--for", "4h"), "web 0 -> 3, awake until", "exit 0")
	r.Equal("sizes, and the other's marks", []any{r.Replicas("web"), harness.Get[appsv1.Deployment](r.Bed, kube.Deployments, "unrelated").Annotations}, "[3 map[]]")
	end := r.Ping()
	r.Equal("size, and hours", []any{r.Replicas("web"), time.Until(end).Round(time.Hour)}, "[3 4h0m0s]")
	r.AtTime(end).Ping()
	r.Equal("afterwards", r.Replicas("web"), 0)
	r.Contains(upkeep(r.Bed, "", "wake", "deploy/wbe"), `no workload "deploy/wbe"`, "exit 1")
	r.Run("delete", "scaleschedule", "office")
	r.Contains(upkeep(r.Bed, "", "wake"), "web 0 -> 3")
	r.Equal("saved, with no policy to clear it", webLabels(r)[v1alpha1.LabelSavedReplicas], "")
	r.Contains(upkeep(r.In("typo"), "", "status", "--check"), `"typo" not found`, "exit 1")
}

func TestStatusFindsWhatRestoreBringsBack(t *testing.T) {
	b := harness.New(t, cluster)
	r := harness.NewRig(b, b.Config, scale.New)
	r.Deployment("web", 3)
	addHPA(r, 4, 10, "")
	workerSize := addWorker(r)
	r.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {schedule: "@hourly", jobTemplate: {spec: {template: %s}}}}`, harness.PodTemplate)
	r.Policy("ScaleSchedule", "office", `targets: [{apiVersion: apps/v1, kind: Deployment, name: web}, {apiVersion: batch/v1, kind: CronJob, name: web}],
  rules: [{name: evening, schedule: "0 18 * * *", maxReplicas: 2}, `+night+`]`)
	r.Policy("ScaleSchedule", "workers", `targets: [`+worker+`], rules: [{name: night, schedule: "0 20 * * *", replicas: 1}]`)
	r.Contains(upkeep(b, "", "status", "--check"), "Unseen", "exit 1")
	r.At("Mon 18:00").Ping()
	r.At("Mon 20:00").Ping()
	r.Contains(upkeep(b, "", "status", "--check"), "/office", "Active", `rule "night"`, "exit 0")

	r.Contains(upkeep(b, "", "restore", "web"), "could be CronJob", "exit 1")
	r.Contains(upkeep(b, "", "restore", "dsworker/w"), "1 -> 4", "exit 0")
	r.Ping()
	r.Equal("until the policy's next slot", workerSize(), 4)

	r.Run("delete", "scaleschedules", "--all")
	r.Contains(upkeep(b, "", "status", "-o", "yaml"), "original: 3, 4-10", "original: active")
	r.Contains(upkeep(b, "", "restore"), "suspended -> active", "exit 0")
	r.Equal("sizes", []any{r.Replicas("web"), boundsOf(r, "theirs")}, "[3 4-10 memory]")
	r.Contains(upkeep(b, "", "status", "--check"), "no policies", "exit 0")
}

func TestTriggerExitsWithTheBackupsOutcome(t *testing.T) {
	r := backingUp(t)
	r.Policy("BackupSchedule", "db", `schedule: "@date 2101-01-01", `+jobTemplate)
	for i, c := range []struct {
		outcome batchv1.JobConditionType
		want    string
	}{{complete, "succeeded\nexit 0"}, {failed, "failed: DeadlineExceeded\nexit 1"}} {
		said := make(chan string)
		go func() { said <- upkeep(r.Bed, "", "trigger", "db", "--wait") }()
		r.Eventually("backups", func() any { r.Ping(); return len(r.Names(kube.Jobs)) }, i+1)
		r.Finish(backupStatus(r).LastBackup, c.outcome, time.Now())
		r.Contains(<-said, c.want)
	}
	r.Contains(upkeep(r.Bed, "", "trigger", "db", "--wait", "--timeout", "1ms"), "waiting for Upkeep", "exit 4")
	r.Patch(r.Ref(policy.BackupSchedules, "db"), `spec: {suspend: true}`)
	r.Contains(upkeep(r.Bed, "", "trigger", "db"), "would make no backup", "exit 1")
}
