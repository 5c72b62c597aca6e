package admission

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// An attempt is something that a user does, as a dry run.
type attempt func(b *harness.Bed, user *rest.Config) error

// applies is the attempt to apply the policy "p".
func applies(kind, spec string) attempt {
	return func(b *harness.Bed, user *rest.Config) error {
		return b.Try(user, harness.PolicyYAML(kind, "p", spec), metav1.DryRunAll)
	}
}

// runs is the attempt to run kubectl.
func runs(command string) attempt {
	return func(b *harness.Bed, user *rest.Config) error {
		args := append(strings.Fields(command), "-n", b.NS, "--dry-run=server", "--as", user.Impersonate.UserName)
		_, err := b.Kubectl(b.Ctx, "", args...)
		return err
	}
}

// adopts is the attempt to give the policy "p" an owner that does not exist.
func adopts(kind string) attempt {
	const patch = `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"a","uid":"a"}]}}`
	return runs("patch " + kind + " p --type=merge -p " + patch)
}

// userWith returns one who may write policies, read anything, and do what the rights say.
// Each is written like "patch apps deployments/scale", with a name at the end if it is for one object.
func userWith(b *harness.Bed, rights ...string) *rest.Config {
	b.Helper()
	rules := []string{`{apiGroups: [upkeep.dev], resources: ["*"], verbs: ["*"]}`, `{apiGroups: ["*"], resources: ["*"], verbs: [get]}`}
	for _, right := range rights {
		words := strings.Fields(right)
		rules = append(rules, fmt.Sprintf(`{verbs: [%s], apiGroups: [%s], resources: [%s], resourceNames: %v}`,
			words[0], words[1], words[2], words[3:]))
	}
	return b.User("user-"+policy.Hash(rights), rules...)
}

const (
	resizeWeb  = "patch apps deployments/scale web"
	patchHPAs  = "patch autoscaling horizontalpodautoscalers"
	createHPAs = "create autoscaling horizontalpodautoscalers"
	deleteHPAs = "delete autoscaling horizontalpodautoscalers"
	createJobs = "create batch jobs"
	deleteJobs = "delete batch jobs"

	lunch      = `rules: [{name: lunch, schedule: "0 12 * * *", minReplicas: 40}]`
	autoscaler = web + `, autoscaler: {maxReplicas: 5}`
	theHPA     = `targets: [{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: web}]`
	jobs       = hourly + `template: {apiVersion: batch/v1, kind: Job}`
	retention  = `, retention: {keepLast: 1}`
	owning     = jobs + `, deletionPolicy: Delete`
)

func cnpg(method string) string {
	return hourly + `template: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, spec: {method: ` + method + `}}`
}

func schedule(spec string) string { return harness.PolicyYAML("ScaleSchedule", "p", spec) }
func backups(spec string) string  { return harness.PolicyYAML("BackupSchedule", "p", spec) }

// rightsTable has all that a policy, an annotation or a deletion can make Upkeep do.
var rightsTable = map[string]struct {
	// stored is what the administrator has applied before.
	stored  string
	attempt attempt
	needs   []string
	// has are rights that the attempt takes by itself, whatever Upkeep makes of it.
	has []string
}{
	"an Override that wakes":  {attempt: applies("Override", `effect: Awake, until: "2101-01-05T02:00:00Z"`)},
	"an Override that sleeps": {attempt: applies("Override", `effect: Asleep`)},
	"sleep and wake":          {attempt: applies("ScaleSchedule", web+", "+office), needs: []string{resizeWeb}},
	"the last of 16 targets": {
		attempt: applies("ScaleSchedule", `targets: [`+strings.Repeat(`{apiVersion: apps/v1, kind: Deployment, name: web}, `, 15)+
			`{apiVersion: apps/v1, kind: StatefulSet, selector: {}}], `+office),
		needs: []string{resizeWeb, "patch apps statefulsets"},
	},
	"shrink a StatefulSet whose PVCs go with its pods": {
		attempt: applies("ScaleSchedule", `targets: [`+strings.Repeat(`{apiVersion: apps/v1, kind: Deployment, name: web}, `, 15)+
			`{apiVersion: apps/v1, kind: StatefulSet, name: db, deleteVolumes: true}], `+office),
		needs: []string{resizeWeb, "patch apps statefulsets/scale db", `delete "" persistentvolumeclaims`},
	},
	"suspend a CronJob": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: batch/v1, kind: CronJob, name: report}], `+lunch),
		needs:   []string{"patch batch cronjobs"},
		has:     []string{"patch batch cronjobs/scale"},
	},
	"resize a custom kind": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: example.com/v1, kind: Proxy, name: p}], `+office),
		needs:   []string{"patch example.com proxies/scale"},
	},
	"put a DaemonSet to sleep": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: apps/v1, kind: DaemonSet, name: d}], `+lunch),
		needs:   []string{"patch apps daemonsets"},
		has:     []string{"patch apps daemonsets/scale"},
	},
	"move a ScaledObject's bounds": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: s}], `+lunch),
		needs:   []string{"patch keda.sh scaledobjects s"},
		has:     []string{"patch keda.sh scaledobjects/scale"},
	},
	"move a Knative Service's": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: serving.knative.dev/v1, kind: Service, name: s}], `+lunch),
		needs:   []string{"patch serving.knative.dev revisions"},
		has:     []string{"patch serving.knative.dev services"},
	},
	"hibernate a database": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db}], `+office),
		needs:   []string{"patch postgresql.cnpg.io clusters db"},
		has:     []string{"patch postgresql.cnpg.io clusters/scale"},
	},
	"only resize it": {
		attempt: applies("ScaleSchedule", `targets: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db}], `+lunch),
		needs:   []string{"patch postgresql.cnpg.io clusters/scale"},
		has:     []string{patchHPAs},
	},
	"set a custom kind's field": {
		attempt: applies("ScaleSchedule",
			`targets: [{apiVersion: example.com/v1, kind: Cache, name: c, sleep: {path: .spec.a, value: 1}}], `+lunch),
		needs: []string{"patch example.com caches"},
		has:   []string{"patch example.com caches/scale"},
	},
	"move the bounds of a workload's autoscaler": {
		attempt: applies("ScaleSchedule", web+", "+lunch), needs: []string{resizeWeb, patchHPAs},
	},
	"the same with leaveAutoscalers": {
		attempt: applies("ScaleSchedule", web+", leaveAutoscalers: true, "+lunch), needs: []string{resizeWeb},
	},
	"drop leaveAutoscalers": {
		stored:  schedule(web + ", leaveAutoscalers: true, " + lunch),
		attempt: applies("ScaleSchedule", web+", "+lunch), needs: []string{resizeWeb, patchHPAs},
	},
	"move a named autoscaler's bounds": {attempt: applies("ScaleSchedule", theHPA+", "+lunch), needs: []string{patchHPAs}},
	"take an autoscaler's workload to 0": {
		attempt: applies("ScaleSchedule", theHPA+", "+office),
		needs:   []string{patchHPAs, "patch apps deployments/scale", "patch apps statefulsets/scale"},
	},
	"make autoscalers": {attempt: applies("ScaleSchedule", autoscaler), needs: []string{resizeWeb, createHPAs}},
	"change them": {
		stored:  schedule(autoscaler),
		attempt: applies("ScaleSchedule", web+`, autoscaler: {maxReplicas: 50}`), needs: []string{resizeWeb, createHPAs, patchHPAs},
	},
	"delete them by an edit": {
		stored: schedule(autoscaler), attempt: applies("ScaleSchedule", web+", "+office), needs: []string{resizeWeb, deleteHPAs},
	},
	"delete them with their policy": {
		stored: schedule(autoscaler), attempt: runs("delete scaleschedule p"), needs: []string{deleteHPAs},
	},
	"have the garbage collector delete their policy": {
		stored: schedule(autoscaler), attempt: adopts("scaleschedule"), needs: []string{deleteHPAs},
	},
	"leave them behind": {
		stored: schedule(autoscaler), attempt: runs("delete scaleschedule p --cascade=orphan"),
	},
	"wake a workload through its autoscaler": {
		stored: `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`,
		attempt: runs("annotate hpa web upkeep.dev/awake-until=2101-01-01T00:00:00Z"),
		needs:   []string{resizeWeb},
		has:     []string{patchHPAs},
	},
	"end a dry run": {
		stored:  schedule(web + ", dryRun: true, " + office),
		attempt: applies("ScaleSchedule", web+", "+office), needs: []string{resizeWeb},
	},

	"delete Jobs": {attempt: applies("CleanupPolicy", `succeeded: {ttl: 1h}`), needs: []string{deleteJobs}},
	"edit a suspended policy": {
		stored:  harness.PolicyYAML("CleanupPolicy", "p", `succeeded: {ttl: 1h}, suspend: true`),
		attempt: applies("CleanupPolicy", `succeeded: {ttl: 1s}, suspend: true`), needs: []string{deleteJobs},
	},
	"shorten one Job's TTL": {
		stored:  `{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {suspend: true, template: ` + harness.PodTemplate + `}}`,
		attempt: runs("annotate job j upkeep.dev/ttl-failed=0s"),
		needs:   []string{deleteJobs + " j"},
		has:     []string{"patch batch jobs"},
	},
	"remove its longer TTL": {
		stored: `{apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {upkeep.dev/ttl-failed: 30d}},
  spec: {suspend: true, template: ` + harness.PodTemplate + `}}`,
		attempt: runs("annotate job j upkeep.dev/ttl-failed-"),
		needs:   []string{deleteJobs + " j"},
		has:     []string{"patch batch jobs"},
	},

	"make backups": {attempt: applies("BackupSchedule", jobs), needs: []string{createJobs}},
	"make one now": {
		stored:  backups(jobs + retention),
		attempt: runs("annotate backupschedule p upkeep.dev/run-now=2020-01-01T00:00:00Z"), needs: []string{createJobs},
	},
	"prune them": {attempt: applies("BackupSchedule", jobs+retention), needs: []string{createJobs, deleteJobs}},
	"run hooks": {
		attempt: applies("BackupSchedule", cnpg("plugin")+", hooks: {before: {}}"),
		needs:   []string{createJobs, deleteJobs}, has: []string{"create postgresql.cnpg.io backups"},
	},
	"cut them short": {attempt: applies("BackupSchedule", jobs+", timeout: 1s"), needs: []string{createJobs, deleteJobs}},
	"own them":       {attempt: applies("BackupSchedule", owning), needs: []string{createJobs, deleteJobs}},
	"stop owning them": {
		stored: backups(owning), attempt: applies("BackupSchedule", jobs), needs: []string{createJobs, deleteJobs},
	},
	"delete their owner": {
		stored: backups(owning), attempt: runs("delete backupschedule p"), needs: []string{deleteJobs},
	},
	"have the garbage collector do that": {
		stored: backups(owning), attempt: adopts("backupschedule"), needs: []string{deleteJobs},
	},
	"orphan them": {
		stored: backups(owning), attempt: runs("delete backupschedule p --cascade=orphan"),
	},
	"delete one that owns none": {
		stored: backups(jobs + retention), attempt: runs("delete backupschedule p"),
	},
	"prune Velero's": {
		attempt: applies("BackupSchedule", hourly+`template: {apiVersion: velero.io/v1, kind: Backup}`+retention),
		needs:   []string{"create velero.io backups", "delete velero.io backups", "create velero.io deletebackuprequests"},
	},
	"prune CloudNativePG's": {
		attempt: applies("BackupSchedule", cnpg("plugin")+retention),
		needs:   []string{"create postgresql.cnpg.io backups", "delete postgresql.cnpg.io backups"},
	},
	"prune their snapshots": {
		attempt: applies("BackupSchedule", cnpg("volumeSnapshot")+retention),
		needs:   []string{"delete snapshot.storage.k8s.io volumesnapshots"},
		has:     []string{"create postgresql.cnpg.io backups", "delete postgresql.cnpg.io backups"},
	},
	"prune them under another method": {
		stored:  backups(cnpg("volumeSnapshot")),
		attempt: applies("BackupSchedule", cnpg("plugin")+retention),
		needs:   []string{"delete snapshot.storage.k8s.io volumesnapshots"},
		has:     []string{"create postgresql.cnpg.io backups", "delete postgresql.cnpg.io backups"},
	},
}

func TestAUserWhoLacksJustOneRightIsRefused(t *testing.T) {
	for name, row := range rightsTable {
		t.Run(name, func(t *testing.T) {
			b := harness.New(t, cluster)
			b.Apply("%s", row.stored)
			user := userWith(b, slices.Concat(row.has, row.needs)...)
			b.Eventually("with all rights", func() any { return outcome(row.attempt(b, user)) }, "allowed")
			for i, right := range row.needs {
				user := userWith(b, slices.Concat(row.has, row.needs[:i], row.needs[i+1:])...)
				b.Eventually("whether one of our policies refuses, without "+right, func() any {
					return strings.HasPrefix(outcome(row.attempt(b, user)), "upkeep-")
				}, true)
			}
		})
	}
}

func TestAStoredPolicyTakesNoRightToBeAppliedAgainOrSuspended(t *testing.T) {
	for kind, spec := range map[string]string{
		"ScaleSchedule":  autoscaler + ", " + lunch,
		"CleanupPolicy":  `succeeded: {ttl: 1h}`,
		"BackupSchedule": owning + retention + ", timeout: 1h",
	} {
		b := harness.New(t, cluster)
		b.Policy(kind, "p", "%s", spec)
		colleague := userWith(b)
		for _, more := range []string{"", ", suspend: true", ", dryRun: true"} {
			b.Eventually(kind+more, func() any { return outcome(applies(kind, spec+more)(b, colleague)) }, "allowed")
		}
	}
}

func TestAClusterWideObjectTakesItsRightsEverywhere(t *testing.T) {
	b := harness.New(t, cluster)
	user := userWith(b, "patch apps deployments", patchHPAs, createJobs, deleteJobs)
	b.Run("create", "clusterrole", b.NS, "--verb=*",
		"--resource=clusterscaleschedules,clusterbackupschedules,clustercleanuppolicies,memberclusters")
	b.Run("create", "clusterrolebinding", b.NS, "--clusterrole", b.NS, "--user", user.Impersonate.UserName)
	for _, c := range []struct{ kind, spec, refusedBy string }{
		{"ClusterScaleSchedule", web + ", " + lunch, "upkeep-scale-author"},
		{"ClusterCleanupPolicy", `succeeded: {ttl: 1h}`, "upkeep-cleanup-author"},
		{"ClusterBackupSchedule", jobs, "upkeep-backup-author"},
		{"MemberCluster", `kubeconfigSecretRef: {name: eu, key: kubeconfig}`, "upkeep-spread-author"},
	} {
		attempt := applies(c.kind, "namespaceSelector: {}, "+c.spec)
		b.Equal("the administrator's "+c.kind, outcome(attempt(b, b.Config)), "allowed")
		b.Eventually("a namespace's user's "+c.kind, func() any { return outcome(attempt(b, user)) }, c.refusedBy)
	}
}
