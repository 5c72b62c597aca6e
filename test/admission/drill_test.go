package admission

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestADrillAndNeedsAwakeTakeTheirAuthorsRights(t *testing.T) {
	b := harness.New(t, cluster)
	author := b.User("author",
		`{apiGroups: [upkeep.dev], resources: [backupschedules], verbs: ["*"]}`,
		`{apiGroups: [batch], resources: [jobs], verbs: [create, delete]}`,
		`{apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create]}`,
		`{apiGroups: [apps, postgresql.cnpg.io], resources: [statefulsets/scale, clusters/scale], resourceNames: [db], verbs: [patch]}`)
	const (
		base    = hourly + "template: {apiVersion: batch/v1, kind: Job}, "
		job     = "{name: a, template: {apiVersion: batch/v1, kind: Job}},"
		claim   = "{name: b, template: {apiVersion: v1, kind: PersistentVolumeClaim}},"
		db      = "{apiVersion: apps/v1, kind: StatefulSet, name: db},"
		refused = "upkeep-backup-drill-author"
	)
	fourJobs := "drill: {steps: [" + strings.Repeat(job, 4) + "]}"
	cases := map[string]string{
		fourJobs + ", needsAwake: [" + strings.Repeat(db, 8) + "]":                   "allowed",
		"needsAwake: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: db}]": refused,
	}
	for i := range 4 {
		cases["drill: {steps: ["+strings.Repeat(job, i)+claim+"]}"] = refused
	}
	for i := range 8 {
		cases[fourJobs+", needsAwake: ["+strings.Repeat(db, i)+strings.Replace(db, "db", "other", 1)+"]"] = refused
	}
	try := func(spec string) string {
		return outcome(b.Try(author, harness.PolicyYAML("BackupSchedule", "p", base+spec), "All"))
	}
	b.Eventually("the first", func() any { return try(fourJobs) }, "allowed")
	for spec, want := range cases {
		b.Equal(spec, try(spec), want)
	}

	b.Policy("BackupSchedule", "others", base+"drill: {steps: ["+claim+job+"]}")
	others := b.Ref(policy.BackupSchedules, "others")
	b.Equal("drill-now", tryPatch(b, author, others, `metadata: {annotations: {upkeep.dev/drill-now: "2027-01-01T00:00:00Z"}}`), refused)
	b.Equal("suspend", tryPatch(b, author, others, "spec: {suspend: true}"), "allowed")
}

func TestBackupTouchesNoOriginal(t *testing.T) {
	b := harness.New(t, cluster)
	b.Deployment("db", 0)
	account := b.Account("upkeep-backup")
	b.Contains(tryPatch(b, account, b.Ref(kube.Deployments, "db"), "spec: {replicas: 1}"), "forbidden")
	client, err := kube.New(account, kube.Options{})
	b.Must(err)
	for resource, spec := range map[kube.Resource]string{
		kube.PVCs:                "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}",
		harness.PostgresClusters: "instances: 1",
	} {
		for labels, want := range map[string]string{"app: db": "upkeep-backup-guard", "upkeep.dev/drill: d": "allowed"} {
			name := want
			b.Object(resource, name, "", spec)
			b.Patch(b.Ref(resource, name), "metadata: {labels: {%s}}", labels)
			read := kube.VersionOf(harness.Get[kube.Metadata](b, resource, name))
			err := client.Delete(b.Ctx, b.Ref(resource, name), read, metav1.DeletePropagationBackground)
			b.Equal(fmt.Sprint("deleting a ", resource.Kind, " with ", labels), outcome(err), want)
		}
	}
}

func TestOnlyBackupWritesAClusterPolicysScheduleWithoutRightsAndItWritesNoOther(t *testing.T) {
	b := harness.New(t, cluster)
	const (
		schedule = `{apiVersion: upkeep.dev/v1alpha1, kind: BackupSchedule, metadata: {name: p, ownerReferences: [%s]}, spec: {` + jobs + `}}`
		owner    = `{apiVersion: upkeep.dev/v1alpha1, kind: ClusterBackupSchedule, name: p, uid: a, controller: true}`
	)
	create := func(config *rest.Config, owners string) string {
		client, err := kube.New(config, kube.Options{})
		b.Must(err)
		object := b.Parse(fmt.Sprintf(schedule, owners))[0]
		object.SetNamespace(b.NS)
		return outcome(client.TryCreate(b.Ctx, policy.BackupSchedules, object))
	}
	b.Equal("backup's own", create(b.Account("upkeep-backup"), owner), "allowed")
	b.Equal("another by backup", create(b.Account("upkeep-backup"), ""), "upkeep-backup-guard")
	user := userWith(b)
	b.Eventually("a user's forgery", func() any { return create(user, owner) }, "upkeep-backup-author")
}
