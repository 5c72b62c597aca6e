package functions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

const asleepSinceLongAgo = `enforce: true, rules: [{name: night, schedule: "@date 2020-01-01", replicas: 0}]`

// seesClusterPolicies lets a user list them, and the namespaces that they select.
func seesClusterPolicies(u *cliUser) *cliUser {
	b := u.bed
	b.Run("create", "clusterrole", b.NS, "--verb=get,list", "--resource=clusterscaleschedules,namespaces")
	b.Run("create", "clusterrolebinding", b.NS, "--clusterrole="+b.NS, "--user="+u.name())
	awaitRight(b, "list", "clusterscaleschedules", "--as="+u.name())
	return u
}

func TestAnEditorCanWakeUnderAClusterPolicyThatTheyCannotSee(t *testing.T) {
	r := scaling(t)
	editor := newEditor(r.Bed)
	r.Deployment("web", 3)
	r.Deployment("db", 1)
	r.Contains(editor.upkeep("wake", "--for", "4h"), "/web, awake until", "/db, awake until", "exit 0")

	nightfall := time.Now().Add(time.Hour).UTC()
	r.Policy("ClusterScaleSchedule", r.NS, `namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], rules: [{name: night, schedule: "@date %s", replicas: 0}]`,
		r.NS, nightfall.Format(time.DateTime))
	end := r.AtTime(nightfall).Sweep()
	r.Equal("sizes after nightfall", []int32{r.Replicas("web"), r.Replicas("db")}, "[3 1]")
	r.AtTime(end).Sweep()
	r.Equal("sizes after four hours", []int32{r.Replicas("web"), r.Replicas("db")}, "[0 0]")

	said := editor.upkeep("status", "--check")
	r.Contains(said, "perhaps by a cluster policy; those cannot be seen with your rights", "exit 0")
	r.Equal("whether it says that no policy is in force", strings.Contains(said, "no policy in force"), false)
	r.Contains(editor.upkeep("restore"), "0 -> 3")
	r.Contains(fmt.Sprint(webLabels(r)), v1alpha1.LabelSlot)
}

func TestWakeDuringAHoldKeepsItsSize(t *testing.T) {
	r := scaling(t)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, enforce: true,
  rules: [{name: sale, schedule: "@date %s", holdFor: 2d, replicas: 40}]`, time.Now().UTC().Add(-time.Hour).Format(time.DateTime))
	r.Ping()
	r.Contains(newEditor(r.Bed).upkeep("wake"), "awake until", "exit 0")
	r.Equal("size", r.Replicas("web"), 40)
	end := r.Ping()
	r.Equal("size after a pass", r.Replicas("web"), 40)
	r.AtTime(end).Ping()
	r.Equal("size after the wake", r.Replicas("web"), 40)
}

func TestAWorkloadThatIsMarkedKeepWhileAsleepIsListedAndCanBeRestored(t *testing.T) {
	r := scaling(t)
	editor := newEditor(r.Bed)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+", "+asleepSinceLongAgo)
	r.Ping()
	r.Run("label", "deployment/web", "upkeep.dev/keep=true")
	r.Ping()
	r.Contains(fmt.Sprint(scaleStatus(r).Warnings), "was marked upkeep.dev/keep while it was resized")
	r.Contains(editor.upkeep("status", "--check"), "is left resized, and is marked upkeep.dev/keep", "deployment/web", "exit 1")
	r.Contains(editor.upkeep("restore"), "is left alone unless you name it")
	r.Equal("size", r.Replicas("web"), 0)
	r.Contains(editor.upkeep("restore", "web"), "0 -> 3", "exit 0")
	r.Ping()
	r.Equal("size after a pass", r.Replicas("web"), 3)
	r.Contains(editor.upkeep("status", "--check"), "exit 0")
}

func TestRestoreLeavesNoMarkOnceNoPolicyTargetsAWorkload(t *testing.T) {
	r := scaling(t)
	editor := seesClusterPolicies(newEditor(r.Bed))
	r.Deployment("web", 3)
	addHPA(r, 2, 6, "")
	r.Deployment("db", 2)
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: lunch, schedule: "0 12 * * *", minReplicas: 4}, `+night+`]`)
	r.Policy("ScaleSchedule", "db", `targets: [{apiVersion: apps/v1, kind: Deployment, name: db}], `+office)
	for _, at := range []string{"Mon 12:00", "Mon 20:00", "Tue 08:00"} {
		r.At(at).Ping()
	}
	marks := func() int { return strings.Count(r.Run("get", "deployments,hpa", "-o=yaml"), "upkeep.dev/") }
	r.Run("patch", "scaleschedule/db", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	r.Contains(editor.upkeep("restore"), "exit 0")
	r.Equal("marks while there are policies, one of them suspended", marks(), 4)

	r.Contains(editor.upkeep("wake"), "exit 0")
	r.Run("delete", "scaleschedules", "--all")
	r.Contains(editor.upkeep("restore"), "exit 0")
	r.Equal("marks without", marks(), 0)
	r.Equal("whether Upkeep owns the size", upkeepOwnsTheSpec(r, kube.Deployments, "web"), false)
	r.Contains(editor.upkeep("restore"), "nothing to do")
}

func TestStatusSaysWhyATargetIsNotAtItsRulesSize(t *testing.T) {
	r := scaling(t)
	viewer := newViewer(r.Bed)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "office", web+`, rules: [{name: night, schedule: "@date 2020-01-01", replicas: 0}]`)
	r.Ping()
	r.Contains(viewer.upkeep("status", "--check"), "/web 3 -> 0, but its last slot is older than the target", "exit 0")
}

func TestStatusIsUnhealthyFromAFailedBackupUntilASuccess(t *testing.T) {
	r := backingUp(t)
	viewer := newViewer(r.Bed)
	r.Policy("BackupSchedule", "db", hourly+jobTemplate)
	atHour(r, 1).Ping()
	r.Finish(slot(1), failed, day("Mon 01:10"))
	// This pass sees the failure, and starts the next backup.
	atHour(r, 2).Ping()
	r.Contains(viewer.upkeep("status", "--check"), "BackupFailed", slot(1)+" failed: DeadlineExceeded", "exit 1")
	r.Finish(slot(2), complete, day("Mon 02:10"))
	r.At("Mon 02:10").Ping()
	r.Contains(viewer.upkeep("status", "--check"), "Active", "exit 0")
}
