package functions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

// These tests are of old objects that something still uses.

// expireAll runs the passes that announce, and then delete, all of a kind that may go. It returns what is left.
func expireAll(r *harness.Rig, resource kube.Resource) []string {
	r.Helper()
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: %s, maxAge: 1d}]`, resource.Kind)
	r.At("Mon 10:00").Ping()
	r.At("Fri 10:00").Ping()
	return remaining(r.Bed, resource, kube.Query{Namespace: r.NS}, "")
}

// addSleepingDeployment takes fields of its pod's spec, and of its container.
func addSleepingDeployment(b *harness.Bed, name, pod, container string) {
	b.Helper()
	b.Object(kube.Deployments, name, "", fmt.Sprintf(`replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: a, %s}], %s}}`, container, pod))
}

func addBackupScheduleWith(b *harness.Bed, podFields string) {
	b.Helper()
	b.Policy("BackupSchedule", "db", hourly+`template: {apiVersion: batch/v1, kind: Job,
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: a}], %s}}}}`, podFields)
}

func TestAPVCInABackupSchedulesTemplateStays(t *testing.T) {
	r := cleaning(t)
	addClaimWith(r.Bed, "dumps", "")
	addClaimWith(r.Bed, "unused", "")
	addBackupScheduleWith(r.Bed, "volumes: [{name: v, persistentVolumeClaim: {claimName: dumps}}]")
	r.Equal("PVCs", expireAll(r, kube.PVCs), "[dumps]")
	r.Contains(asJSON(statusOfCleanup(r.Bed, "age").KeptBy), "InUse", "BackupSchedule "+r.NS+"/db")
}

func TestAConfigMapThatIsInUseStays(t *testing.T) {
	r := cleaning(t)
	for _, name := range []string{"env", "key", "mounted", "projected", "unused"} {
		r.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}", name)
	}
	addSleepingDeployment(r.Bed, "web",
		"volumes: [{name: a, configMap: {name: mounted}}, {name: b, projected: {sources: [{configMap: {name: projected}}]}}]",
		"envFrom: [{configMapRef: {name: env}}], env: [{name: A, valueFrom: {configMapKeyRef: {name: key, key: a}}}]")
	r.Equal("ConfigMaps", expireAll(r, kube.ConfigMaps), "[env key mounted projected]")
}

func TestASecretThatIsInUseStays(t *testing.T) {
	r := cleaning(t)
	for _, name := range []string{"dump", "mounted", "pull", "tls", "unused"} {
		addSecret(r.Bed, name, "")
	}
	for name, labels := range map[string]string{
		"shop.v1": "name: shop, status: superseded", "shop.v2": "name: shop, status: deployed", "old.v1": "name: old, status: uninstalled",
	} {
		r.Apply("{apiVersion: v1, kind: Secret, metadata: {name: sh.helm.release.v1.%s, labels: {owner: helm, %s}}}", name, labels)
	}
	addSleepingDeployment(r.Bed, "web", "volumes: [{name: a, secret: {secretName: mounted}}]", "")
	addBackupScheduleWith(r.Bed, "volumes: [{name: a, secret: {secretName: dump}}]")
	r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: ci}, imagePullSecrets: [{name: pull}]}")
	r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},
  spec: {tls: [{secretName: tls}], defaultBackend: {service: {name: web, port: {number: 80}}}}}`)
	r.Equal("Secrets", expireAll(r, kube.Secrets), "[dump mounted pull sh.helm.release.v1.shop.v1 sh.helm.release.v1.shop.v2 tls]")
}

func TestAServiceAccountThatIsInUseStays(t *testing.T) {
	r := cleaning(t)
	accounts := kube.Resource{Version: "v1", Kind: "ServiceAccount", Plural: "serviceaccounts"}
	for _, name := range []string{"default", "unused", "web"} {
		r.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}", name)
	}
	addSleepingDeployment(r.Bed, "web", "serviceAccountName: web", "")
	addSleepingDeployment(r.Bed, "plain", "", "")
	r.Equal("ServiceAccounts", expireAll(r, accounts), "[default web]")
}

func TestNoSecretGoesIfItsUsersCannotBeSeen(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "old", "")
	r.Refuse(http.MethodGet, "/ingresses")
	r.Equal("Secrets", expireAll(r, kube.Secrets), "[old]")
	r.Contains(r.Ready(policy.CleanupPolicies, "age"), "False KindUnavailable", "add secrets to the chart's cleanup.kinds")
}

func TestAPVCGoesOnlyOnceItHasBeenUnusedForItsMaxAge(t *testing.T) {
	r := cleaning(t)
	addClaimWith(r.Bed, "data", "")
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: PersistentVolumeClaim, maxAge: 3d}]`)
	left := func() []string { return remaining(r.Bed, kube.PVCs, kube.Query{Namespace: r.NS}, "") }
	r.At("Mon 12:00").Ping()
	r.At("Mon 18:00").Ping()
	r.Equal("PVCs after an afternoon", left(), "[data]")

	addSleepingDeployment(r.Bed, "web", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", "")
	r.At("Mon 18:10").Ping()
	r.Run("delete", "deployment", "web")
	r.Equal("the next run", r.At("Wed 12:00").Ping(), day("Sat 12:00:01"))
	r.At("Sat 12:00:01").Ping()
	r.Equal("PVCs in the end", left(), "[]")
}

func TestPVCsThatWaitOutTheirNoticeDoNotAddUpToMaxDeletions(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: PersistentVolumeClaim, maxAge: 30d, maxDeletions: 1}]`)
	for _, weekday := range []string{"Mon", "Wed", "Fri"} {
		addClaimWith(r.Bed, strings.ToLower(weekday), "")
		r.At(weekday + " 12:00").Ping()
		r.Contains(r.Ready(policy.CleanupPolicies, "age"), "True")
	}
}

func TestTheDefaultNoticeIsAQuarterOfMaxAgeWithinBounds(t *testing.T) {
	for maxAge, want := range map[string]string{"1h": "Mon 11:00:01", "1d": "Mon 16:00:01", "30d": "Tue 10:00:01"} {
		r := cleaning(t)
		addSecret(r.Bed, "old", "")
		r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: Secret, maxAge: %s}]`, maxAge)
		r.At("Mon 10:00").Ping()
		r.Equal("the announcement under maxAge "+maxAge, deletingAt(r.Bed, kube.Secrets, "old"), want)
	}
}
