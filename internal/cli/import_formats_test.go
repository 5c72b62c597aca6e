package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func sleepInfo(spec string) string {
	return `{apiVersion: kube-green.com/v1alpha1, kind: SleepInfo, metadata: {name: x, namespace: dev},
  spec: {weekdays: 1-5, sleepAt: 20:00, wakeUpAt: "08:00", ` + spec + `}}`
}

func annotated(kind, name, annotations string) string {
	apiVersion := map[string]string{"Namespace": "v1", "Pod": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}[kind]
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: dev, annotations: {%s}}}\n---\n",
		cmp.Or(apiVersion, "apps/v1"), kind, name, annotations)
}

// scaledObject scales Deployment web.
func scaledObject(annotations string) string {
	return `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: keda, namespace: dev, annotations: {` + annotations + `}},
  spec: {scaleTargetRef: {name: web}}}` + "\n---\n"
}

func oldTool(image, args string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: tool, namespace: tools},
  spec: {template: {spec: {containers: [{image: "example.com/%s:1", args: [%s]}],
  volumes: [{name: rules, configMap: {name: rules}}]}}}}`+"\n---\n", image, args)
}

func backupOf(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x, %s}, spec: {%s}}", apiVersion, kind, metadata, spec)
}

func rulesConfigMap(name, rule string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: tools}, data: {r.yaml: %q}}\n---\n",
		name, "rules: ["+rule+"]")
}

const (
	officeUptime = `downscaler/uptime: "Mon-Fri 08:00-20:00 Europe/Berlin"`
	previewsRule = `{id: previews, resources: [namespaces], jmespath: "starts_with(metadata.name, 'pr-')", ttl: 4h}`
)

// importCases each have what is printed, with the policies as compact JSON, and what is not.
var importCases = []struct {
	name, source string
	says, never  []string
}{
	{
		name:   "SleepInfo: the defaults",
		source: sleepInfo(""),
		says:   []string{`"kind":"Deployment","optional":true,"selector":{}`, "StatefulSet", `"00 20 * * 1-5"`, `"UTC"`, "exit 0"},
		never:  []string{"CronJob"},
	},
	{
		name:   "SleepInfo: one weekday without quotes, and no wake",
		source: `{apiVersion: kube-green.com/v1alpha1, kind: SleepInfo, metadata: {name: x}, spec: {weekdays: 5, sleepAt: "*:*/5"}}`,
		says:   []string{`"*/5 * * * 5"`, "no rule in this policy wakes", "exit 0"},
	},
	{
		name: "SleepInfo: any one name or label excludes, and all must include",
		source: sleepInfo(`suspendStatefulSets: false, includeRef: [{matchLabels: {a: b}}, {matchLabels: {c: d}}],
  excludeRef: [{apiVersion: apps/v1, kind: Deployment, name: api}, {matchLabels: {e: f, g: h}}, {kind: Deployment, name: bare}]`),
		says: []string{
			`"except":[{"name":"api"}]`, `"matchLabels":{"a":"b","c":"d"}`, `the entry for "bare" is not carried over`,
			`{"key":"e","operator":"NotIn","values":["f"]},{"key":"g","operator":"NotIn","values":["h"]}`,
		},
		never: []string{"StatefulSet"},
	},
	{
		name: "SleepInfo: two names can never both match",
		source: sleepInfo(`includeRef: [{apiVersion: apps/v1, kind: Deployment, name: a}, {apiVersion: apps/v1, kind: ` +
			`Deployment, name: b}]`),
		says:  []string{"no Deployment sleeps, as before", `"kind":"StatefulSet"`},
		never: []string{`"kind":"Deployment"`},
	},
	{
		name: "SleepInfo: patches",
		source: sleepInfo(`patches: [
  {target: {group: example.com, kind: Cache}, patch: "- {op: add, path: /spec/paused, value: true}"},
  {target: {group: postgresql.cnpg.io, kind: Cluster}, patch: '[{op: add, path: /metadata/annotations/cnpg.io~1hibernation, value: "on"}]'},
  {target: {group: apps, kind: Deployment}, patch: "- {op: add, path: /spec/replicas, value: 1}"}]`),
		says: []string{`"sleep":{"path":".spec.paused","value":true}`, `"kind":"Cluster"`,
			"the patch for Deployment.apps is not carried over"},
		never: []string{`"kind":"Deployment"`},
	},
	{
		name:   "SleepInfo: a field of the wrong type",
		source: sleepInfo(`suspendCronJobs: "yes"`),
		says:   []string{"spec.suspendCronJobs cannot be of type string", "exit 1"},
		never:  []string{"Go struct"},
	},
	{
		name: "downscaler: the same schedule, however it is written, shares a policy",
		source: annotated("Deployment", "a", officeUptime) + annotated("StatefulSet", "b", `downscaler/downtime:
  "Sat-Sun 00:00-24:00 Europe/Berlin,Mon-Fri 20:00-08:00 Europe/Berlin"`),
		says: []string{`"kind":"Deployment","name":"a"},{"apiVersion":"apps/v1","kind":"StatefulSet","name":"b"}`,
			`"0 8 * * MON-FRI"`, `"enforce":true`},
		never: []string{"downscaler-b"},
	},
	{
		name: "downscaler: a workload beats its Namespace",
		source: annotated("Namespace", "dev", officeUptime) + annotated("Deployment", "same", officeUptime) +
			annotated("Deployment", "spared", "downscaler/exclude: true") +
			annotated("Deployment", "small", "downscaler/downtime-replicas: 1") +
			annotated("Deployment", "half", "downscaler/downtime-replicas: 50%, downscaler/scale-children: 'true'"),
		says: []string{
			`"except":[{"name":"half"},{"name":"small"},{"name":"spared"}]`, `"maxReplicas":1`,
			`"percent":50`, "not carried over: downscaler/scale-children", "exit 0",
		},
		never: []string{"downscaler-same", "downscaler-spared"},
	},
	{
		name: "downscaler: what a default schedule spares",
		source: oldTool("kube-downscaler", `"--default-downtime=Sat-Sun 00:00-24:00 UTC", --exclude-namespaces=prod, --downtime-replicas=1`) +
			annotated("Namespace", "dev", officeUptime) + annotated("Deployment", "spared", "downscaler/exclude: true") +
			annotated("Deployment", "half", "downscaler/downtime-replicas: 50%"),
		says: []string{
			`"name":"not-downscaled"`, `"name":"spared","optional":true`, `"suspend":true`, `"name":"downscaler-half"`,
			`"kind":"ClusterScaleSchedule"`, `"NotIn","values":["prod"]`, `"overridable":true`, `"maxReplicas":1`, `"except":[{"name":"tool"}]`,
			"checked: ClusterScaleSchedule downscaler-default agrees", "exit 0",
		},
	},
	{
		name:   "downscaler: files cannot say what a pattern excludes",
		source: oldTool("kube-downscaler", `"--default-uptime=Mon-Fri 08:00-20:00 UTC", "--exclude-namespaces=prod-.*"`),
		says:   []string{"has a pattern", "use --from-cluster", "exit 1"},
		never:  []string{"ClusterScaleSchedule"},
	},
	{
		name:   "downscaler: for GoKubeDownscaler, a plain name is a pattern",
		source: oldTool("gokubedownscaler", `"--default-uptime=Mon-Fri 08:00-20:00 UTC", --exclude-namespaces=prod`),
		says:   []string{"has a pattern", "exit 1"},
		never:  []string{"ClusterScaleSchedule"},
	},
	{
		name:   "downscaler: exclusions that cannot be read",
		source: oldTool("kube-downscaler", `"--default-uptime=Mon-Fri 08:00-20:00 UTC"], envFrom: [{configMapRef: {name: absent}}`),
		says:   []string{"its envFrom could not be read, and may keep it away", "exit 1"},
		never:  []string{"ClusterScaleSchedule"},
	},
	{
		name: "downscaler: a Namespace that an earlier import has left to the default",
		source: oldTool("kube-downscaler", `"--default-uptime=Mon-Fri 08:00-20:00 UTC"`) +
			annotated("Namespace", "dev", `downscaler/exclude: "true", upkeep.dev/imported: "true"`),
		says:  []string{"an earlier import", "exit 0"},
		never: []string{"not-downscaled"},
	},
	{
		name: "downscaler: KEDA's workload is excluded by a flag",
		source: oldTool("kube-downscaler",
			`"--default-uptime=Mon-Fri 08:00-20:00 UTC", "--include-resources=deployments,scaledobjects", --exclude-deployments=web`) +
			annotated("Deployment", "web", "") + scaledObject(""),
		says: []string{`"kind":"ScaledObject","name":"keda"`, "exit 0"},
	},
	{
		name: "downscaler: KEDA's workload is excluded from a default schedule that leaves KEDA alone",
		source: oldTool("kube-downscaler", `"--default-uptime=Mon-Fri 08:00-20:00 UTC"`) +
			annotated("Deployment", "web", "downscaler/exclude: true") + scaledObject(""),
		says: []string{`"name":"not-downscaled"`, `"name":"web"`, "exit 0"},
	},
	{
		name:   "janitor: no TTL to count from a deploy",
		source: oldTool("kube-janitor", "--deployment-time-annotation=deployed") + annotated("Namespace", "dev", "janitor/ttl: forever"),
		says:   []string{"a later one would count from creation", "exit 1"},
		never:  []string{"ClusterCleanupPolicy"},
	},
	{
		name:   "downscaler: KEDA's workload is excluded, and its ScaledObject sleeps",
		source: annotated("Deployment", "web", "downscaler/exclude: true") + scaledObject(officeUptime),
		says:   []string{`"kind":"ScaledObject","name":"keda"`, "exit 0"},
		never:  []string{"except", "not-downscaled"},
	},
	{
		name:   "downscaler: a workload that KEDA scales has never slept by itself",
		source: annotated("Deployment", "web", officeUptime) + scaledObject(""),
		says:   []string{"KEDA undoes each resize", "exit 1"},
		never:  []string{"ScaleSchedule"},
	},
	{
		name:   "SleepInfo: a workload that KEDA scales has never slept by itself",
		source: annotated("Deployment", "web", "") + scaledObject("") + sleepInfo(""),
		says:   []string{`"except":[{"name":"web"}]`, "Deployment web does not sleep, as before", "exit 0"},
	},
	{
		name: "SleepInfo: KEDA's workload is excluded, and its ScaledObject is paused",
		source: annotated("Deployment", "web", "") + scaledObject("") + sleepInfo(`
  excludeRef: [{apiVersion: apps/v1, kind: Deployment, name: web}],
  patches: [{target: {group: keda.sh, kind: ScaledObject},
    patch: '[{op: add, path: /metadata/annotations/autoscaling.keda.sh~1paused-replicas, value: "0"}]'}]`),
		says:  []string{`"kind":"ScaledObject"`, "exit 0"},
		never: []string{"except"},
	},
	{
		name: "downscaler: a default schedule that never sleeps",
		source: oldTool("kube-downscaler", "--default-uptime=always, --default-downtime=never") +
			annotated("Deployment", "spared", "downscaler/exclude: true"),
		says:  []string{"exit 0"},
		never: []string{"ScaleSchedule"},
	},
	{
		name: "downscaler: its flags",
		source: oldTool("kube-downscaler",
			`"--include-resources=deployments,statefulsets,jobs", --grace-period, "60", --default-uptime=always`) +
			annotated("Namespace", "dev", officeUptime) + annotated("CronJob", "c", officeUptime) + annotated("Job", "j", officeUptime),
		says: []string{
			`"kind":"StatefulSet"`, `"gracePeriod":"1m"`, "does not select jobs",
			"CronJob dev/c: its annotations are not carried over", "Job dev/j is left out",
		},
	},
	{
		name: "downscaler: GoKubeDownscaler excludes by any part of a name",
		source: oldTool("gokubedownscaler", `--exclude-namespaces=prod, "--exclude-deployments=postgres,^redis-.+"`) +
			annotated("Namespace", "dev", officeUptime) + annotated("Namespace", "dev-prod", officeUptime) +
			annotated("Deployment", "postgres-main", "") + annotated("Deployment", "redis-a", ""),
		says:  []string{`"except":[{"name":"postgres"},{"name":"postgres-main"},{"name":"redis-a"}]`, "and no later ones"},
		never: []string{`"namespace":"dev-prod"`},
	},
	{
		name: "downscaler: only what is included by name, and only as a dry run",
		source: oldTool("gokubedownscaler", "--explicit-include, --dry-run") + annotated("Namespace", "dev", officeUptime) +
			annotated("Deployment", "in", "downscaler/exclude: 'false'"),
		says:  []string{`"name":"downscaler-in"`, `"dryRun":true`},
		never: []string{"selector"},
	},
	{
		name:   "downscaler: only some labels",
		source: oldTool("kube-downscaler", "--matching-labels=sleep=yes") + annotated("Namespace", "dev", officeUptime),
		says:   []string{"the policies would take more", "exit 1"},
		never:  []string{"ScaleSchedule"},
	},
	{
		name: "downscaler: what an operator owns",
		source: `{apiVersion: apps/v1, kind: Deployment, metadata: {name: pooler, annotations: {` + officeUptime + `},
  ownerReferences: [{kind: Pooler, name: db, controller: true}]}}`,
		says:  []string{"since Pooler db owns it"},
		never: []string{"ScaleSchedule"},
	},
	{
		name:   "downscaler: two zones",
		source: annotated("Deployment", "a", `downscaler/uptime: "Mon-Fri 08:00-20:00 UTC, Sat-Sat 08:00-12:00 Asia/Tokyo"`),
		says:   []string{"a policy has one zone", "exit 1"},
	},
	{
		name: "janitor: bare rules",
		source: "rules:\n- " + previewsRule +
			"\n- {id: unlabelled, resources: [deployments], jmespath: '!(spec.template.metadata.labels.app)', ttl: 4d}",
		says: []string{`"dryRun":true`, `"kind":"Namespace","maxAge":"4h","namePattern":"pr-*"`, `rule "unlabelled" is left out`,
			"exit 1"},
		never: []string{`"kind":"Deployment"`},
	},
	{
		name:   "janitor: a rule behind one that keeps for ever",
		source: `rules: [{id: pinned, resources: ["*"], jmespath: metadata.annotations.pinned, ttl: forever}, ` + previewsRule + `]`,
		says:   []string{`rule "previews" is left out`, `the earlier rule "pinned" keeps longer`},
		never:  []string{"ClusterCleanupPolicy"},
	},
	{
		name: "janitor: its ConfigMap, its flags and its annotations",
		source: oldTool("kube-janitor", `--rules-file=/r.yaml, "--exclude-namespaces=kube-system,pr-0", --delete-notification=7200`) +
			annotated("Pod", "p", "janitor/ttl: 1h") +
			rulesConfigMap("old", strings.Replace(previewsRule, "4h", "1m", 1)) + rulesConfigMap("rules", previewsRule),
		says: []string{
			`"NotIn","values":["kube-system","pr-0"]`, `"maxAge":"4h"`, `"notice":"2h"`,
			`"annotated":true,"apiVersion":"v1","kind":"Pod"`, "tools/old: its rules are not carried over", "exit 0",
		},
		never: []string{`"1m"`},
	},
	{
		name: "janitor: ages that do not count from creation",
		source: oldTool("kube-janitor", `-c, "python -m kube_janitor --deployment-time-annotation=deployed"`) +
			"rules: [" + previewsRule + ", {id: scratch, resources: [configmaps], jmespath: metadata.labels.scratch, ttl: 1h}]",
		says:  []string{`"kind":"Namespace","maxIdle":"4h"`, "the rules for configmaps are left out", "would delete sooner", "exit 1"},
		never: []string{"maxAge"},
	},
	{
		name: "snapscheduler: the tighter limit",
		source: backupOf("snapscheduler.backube/v1", "SnapshotSchedule", "", `schedule: "0 0 * * *", disabled: true,
  retention: {expires: 168h, maxCount: 30}, snapshotTemplate: {snapshotClassName: fast, labels: {a: b}}`),
		says: []string{
			`"claimSelector":{}`, `{"keepFailed":8,"keepWithin":"168h"}`, `"suspend":true`, `"volumeSnapshotClassName":"fast"`,
			`"labels":{"a":"b"}`, "maxCount is not carried over", "taken as UTC", "checked: BackupSchedule",
		},
	},
	{
		name: "CloudNativePG: seconds come first, even of five fields",
		source: backupOf("postgresql.cnpg.io/v1", "ScheduledBackup", "annotations: {cnpg.io/volumeSnapshotDeadline: '5'}",
			`schedule: "0 2 * * *", cluster: {name: db}, immediate: true, backupOwnerReference: self, online: false`),
		says: []string{
			`"schedule":"0 2 * * * *"`, `"method":"barmanObjectStore","online":false`, `"cnpg.io/volumeSnapshotDeadline":"5"`,
			"checked: BackupSchedule", "seconds first", "immediate is not carried over", "backupOwnerReference is not carried over",
		},
	},
	{
		name: "Velero: the Schedule's labels go to its backups, but not a deploy tool's",
		source: backupOf("velero.io/v1", "Schedule", "labels: {team: a, argocd.argoproj.io/instance: b}, annotations: {note: c}",
			`schedule: "@daily", template: {metadata: {name: z}}`),
		says: []string{
			`"annotations":{"note":"c"},"labels":{"team":"a","velero.io/schedule-name":"x"}`,
			"not carried over: argocd.argoproj.io/instance", "template.metadata.name",
		},
	},
	{
		name:   "CronHPA needs its zone",
		source: cronHPA(`jobs: [{name: a, schedule: "@daily", targetSize: 1}]`),
		says:   []string{"give --time-zone", "exit 1"},
	},
	{
		name: "kinds that it cannot convert are named",
		source: backupOf("k8up.io/v1", "Schedule", "", "") + "\n---\n" + backupOf("kyverno.io/v2", "CleanupPolicy", "", "") + "\n---\n" +
			backupOf("keda.sh/v1alpha1", "ScaledObject", "", "triggers: [{type: cron}]") + "\n---\n" +
			annotated("CronJob", "dump", "") + annotated("Deployment", "web", ""),
		says: []string{
			"Schedule x: import cannot", "CleanupPolicy x: import cannot", "cron trigger", "CronJobs are not converted: dev/dump",
			"skipped 1 other object", "exit 0",
		},
	},
}

func TestImportOfEachFormat(t *testing.T) {
	for _, test := range importCases {
		t.Run(test.name, func(t *testing.T) {
			got := runUpkeep(t, test.source, "import", "-f", "-", "-o", "json")
			var compact bytes.Buffer
			if err := json.Compact(&compact, []byte(got.stdout)); err != nil {
				t.Fatalf("%v in:\n%s", err, got)
			}
			got.stdout = compact.String()
			expectContains(t, got.String(), test.says...)
			for _, part := range test.never {
				if strings.Contains(got.String(), part) {
					t.Errorf("%q is in:\n%s", part, got)
				}
			}
		})
	}
}

// Whatever a file holds, import ends without a panic.
func FuzzImport(f *testing.F) {
	for _, test := range importCases {
		f.Add(test.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got := runUpkeep(t, source, "import", "-f", "-"); got.exitCode > 1 {
			t.Error(got)
		}
	})
}
