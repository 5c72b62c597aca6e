package functions

import (
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

func addClaimWith(b *harness.Bed, name, annotations string) {
	b.Helper()
	b.Object(kube.PVCs, name, annotations, "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}")
}

// remaining returns the names of the objects that are not being deleted, without that prefix.
func remaining(b *harness.Bed, resource kube.Resource, q kube.Query, prefix string) []string {
	b.Helper()
	names, err := kube.List(b.Ctx, b.Kube, resource, q, func(o *kube.Metadata) (string, bool) {
		return strings.TrimPrefix(o.Name, prefix), o.DeletionTimestamp == nil
	})
	b.Must(err)
	return names
}

func TestNamespacesExpireUnlessTheyHoldWhatMustStay(t *testing.T) {
	r := cleaning(t)
	r.Must(cluster.StartControllers(r.Ctx, testbed.Controllers+",namespace-controller"))
	t.Cleanup(func() { r.Must(cluster.StartControllers(r.Ctx, testbed.Controllers)) })
	preview := func(name string) *harness.Bed { return r.Namespace(r.NS+"-"+name, map[string]string{"env": r.NS}) }
	plain := preview("plain")
	plain.Deployment("web", 1)
	addClaimWith(preview("claim"), "data", `upkeep.dev/keep: "true"`)
	preview("schedule").BackUpAt(day("Sun 00:00"))
	preview("dump").FinishedJob("dump", complete, day("Mon 00:00"), "labels: {upkeep.dev/schedule: gone}")
	preview("custom").Apply("{apiVersion: sleepy.example.com/v1, kind: Cache, metadata: {name: a, labels: {upkeep.dev/schedule: gone}}}")
	late := preview("late")
	r.Patch(r.Ref(kube.Namespaces, preview("marked").NS), `metadata: {labels: {upkeep.dev/keep: "true"}}`)
	r.Policy("ClusterCleanupPolicy", r.NS,
		`namespaceSelector: {matchLabels: {env: %s}}, resources: [{apiVersion: v1, kind: Namespace, maxAge: 7d, notice: 24h}]`, r.NS)

	r.Equal("the next run", r.At("Mon 10:00").Sweep(), day("Tue 10:00:01"))
	r.Equal("the Events that its team sees", plain.Events(plain.NS), "[Warning Expiring]")

	// With so many namespaces, a sweep lists the claims of all at once. So this request is that of the last look.
	r.Before(http.MethodGet, "/namespaces/"+late.NS+"/persistentvolumeclaims", func() {
		addClaimWith(late, "data", `upkeep.dev/keep: "true"`)
	})
	r.At("Tue 10:00:01").Sweep()
	r.Equal("Namespaces", remaining(r.Bed, kube.Namespaces, kube.Query{Selector: "env=" + r.NS}, r.NS+"-"),
		"[claim custom dump late marked schedule]")
	r.Eventually("whether the namespace controller has finished", func() any {
		found, _ := kube.Find[kube.Metadata](r.Ctx, r.Kube, r.Ref(kube.Namespaces, plain.NS))
		return found == nil
	}, true)
	r.Equal("what was in it", plain.Names(kube.Deployments), "[]")

	r.Sweep()
	r.Equal("the announcement", deletingAt(r.Bed, kube.Namespaces, late.NS), "")
	status := harness.Get[v1alpha1.ClusterCleanupPolicy](r.Bed, policy.ClusterCleanupPolicies, r.NS).Status
	r.Equal("the counts", asJSON(status.ByKind), `[{"kind":"Namespace","deleted":1,"waiting":0,"announced":0,"kept":6}]`)
}

func TestANamespaceWhoseLabelIsRemovedInMidPassStays(t *testing.T) {
	r := cleaning(t)
	preview := r.Namespace(r.NS+"-a", map[string]string{"env": r.NS})
	r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {env: %s}},
  failed: {ttl: 1h}, resources: [{apiVersion: v1, kind: Namespace, maxAge: 7d}]`, r.NS)
	r.At("Mon 10:00").Sweep()
	// Jobs are read after the labels of all namespaces, and before the Namespaces that may go.
	r.Before(http.MethodGet, "/apis/batch/v1/jobs", func() { r.Run("label", "namespace", preview.NS, "env-") })
	r.At("Tue 10:00").Sweep()
	r.Equal("whether it is being deleted", harness.Get[kube.Metadata](r.Bed, kube.Namespaces, preview.NS).DeletionTimestamp != nil, false)
}

func TestSystemNamespacesStayEvenIfTheyAreNamed(t *testing.T) {
	r := cleaning(t)
	r.Policy("ClusterCleanupPolicy", r.NS, `resources: [{apiVersion: v1, kind: Namespace, maxAge: 1s}], namespaceSelector: {
  matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [default, kube-public, upkeep-system]}]}`)
	r.Equal("writes", r.Writes(func() { r.At("Mon 10:00").Sweep() }),
		"[PUT /apis/upkeep.dev/v1alpha1/clustercleanuppolicies/"+r.NS+"/status]")
	status := harness.Get[v1alpha1.ClusterCleanupPolicy](r.Bed, policy.ClusterCleanupPolicies, r.NS).Status
	r.Contains(asJSON(status.KeptBy), `"reason":"Protected","count":3`)
}

func TestANamespaceStaysIfWhatItHoldsCannotBeSeen(t *testing.T) {
	r := cleaning(t)
	r.Policy("ClusterCleanupPolicy", r.NS,
		`namespaceSelector: {}, resources: [{apiVersion: v1, kind: Namespace, maxAge: 1s, namePattern: %s}]`, r.NS)
	r.At("Mon 10:00").Sweep()
	r.Refuse(http.MethodGet, "/volumesnapshots")
	r.At("Tue 10:00").Sweep()
	r.Equal("whether it is being deleted", harness.Get[kube.Metadata](r.Bed, kube.Namespaces, r.NS).DeletionTimestamp != nil, false)
	r.Contains(r.Ready(policy.ClusterCleanupPolicies, r.NS), "KindUnavailable", "add namespaces to the chart's cleanup.kinds")
}

func TestAClaimThatAnythingRefersToStays(t *testing.T) {
	r := cleaning(t)
	pod := func(claim string) string {
		return "restartPolicy: Never, containers: [{name: main, image: a}], " +
			"volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}]"
	}
	asleep := "replicas: 0, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {%s}}"
	workload := func(claim string) string {
		return strings.Replace(asleep, "%s", strings.Replace(pod(claim), "Never", "Always", 1), 1)
	}
	r.Object(kube.Pods, "debug", "", pod("of-pod"))
	r.Object(kube.Deployments, "web", "", workload("of-deployment"))
	r.Object(kube.CronJobs, "report", "", `suspend: true, schedule: "@daily",
  jobTemplate: {spec: {template: {spec: {`+pod("of-cronjob")+`}}}}`)
	r.Object(kube.StatefulSets, "db", "", workload("absent")+`, volumeClaimTemplates: [
  {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)
	for _, name := range []string{"of-pod", "of-deployment", "of-cronjob", "data-db-12", "of-operator", "data-db-old-0", "unused"} {
		addClaimWith(r.Bed, name, "")
	}
	r.Object(harness.Caches, "cache", "", "")
	r.Patch(r.Ref(kube.PVCs, "of-operator"),
		"metadata: {ownerReferences: [{apiVersion: sleepy.example.com/v1, kind: Cache, name: cache, uid: %s, controller: true}]}",
		harness.Get[kube.Metadata](r.Bed, harness.Caches, "cache").UID)
	r.Policy("CleanupPolicy", "claims", `managedJobs: Delete, resources: [{apiVersion: v1, kind: PersistentVolumeClaim, maxAge: 1d}]`)

	r.AtTime(r.At("Mon 10:00").Ping()).Ping()
	r.Equal("claims", remaining(r.Bed, kube.PVCs, kube.Query{Namespace: r.NS}, ""),
		"[data-db-12 of-cronjob of-deployment of-operator of-pod]")
	r.Contains(asJSON(statusOfCleanup(r.Bed, "claims").KeptBy), `"reason":"InUse","count":5`)
}
