package page

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
)

func TestWhatGoesWithItsNamespaceHasThatDate(t *testing.T) {
	b := harness.New(t, cluster)
	b.Run("label", "namespace", b.NS, "env=preview")
	b.Cleanup(func() { b.Run("label", "namespace", b.NS, "env-") })
	b.Policy("CleanupPolicy", "ttl", "succeeded: {ttl: 3d}")
	b.FinishedJob("report", batchv1.JobComplete, time.Now())
	announced := func() string {
		return harness.Get[kube.Metadata](b, kube.Namespaces, b.NS).Annotations[v1alpha1.AnnotationDeletingAt]
	}
	b.Eventually("whether it is announced", func() any { return announced() != "" }, true)
	goes, err := time.Parse(time.RFC3339, announced())
	b.Must(err)

	b.Run("create", "configmap", "under-no-policy")
	developer := asDeveloper(b, b.NS)
	var br *browser
	for _, user := range [][]string{{"-n", b.NS}, developer} {
		as := func(args ...string) string { return upkeep(b, append(args, user...)...) }
		b.Contains(as("extend", "job/report", "--for", "5d"), "report stays until at least "+announced())
		b.Contains(as("why", "configmap/under-no-policy"), "it goes with its Namespace", announced())
		b.Contains(as("plan"), "it goes with its Namespace")
		address, _ := serve(b, user...)
		br = newBrowser(b, address)
		br.open("/deletions?tz=UTC&q=report")
		br.awaitText("it goes with its Namespace", goes.Format("Mon 15:04"))
	}

	// The Job's button puts off its Namespace, by a day. The Job's own five days are still more than anyone can promise.
	br.press("Extend Namespace " + b.NS)
	br.awaitText("Done", "Namespace "+b.NS+" stays until at least")
	kept := harness.Get[v1alpha1.Override](b, policy.Overrides, b.Names(policy.Overrides)[0]).Spec.Until
	b.Contains(upkeep(b, append([]string{"extend", "job/report", "--for", "5d"}, developer...)...), "report stays until at least "+kept)
}

func TestABlockedDeletionIsShownAsBlocked(t *testing.T) {
	b := harness.New(t, cluster)
	b.Job("one")
	b.Job("two")
	b.Run("create", "configmap", "scratch")
	b.Policy("CleanupPolicy", "no-right", "resources: [{apiVersion: v1, kind: ConfigMap, maxAge: 1d}]")
	b.Policy("CleanupPolicy", "too-many", "resources: [{apiVersion: batch/v1, kind: Job, maxAge: 1s, notice: 1h, maxDeletions: 1}]")
	b.Cleanup(func() { b.Run("delete", "cleanuppolicies", "--all") })
	address, _ := serve(b, "-n", b.NS)
	br := newBrowser(b, address)
	for query, cause := range map[string]string{"scratch": "cannot list resource", "too-many": "maxDeletions is 1"} {
		br.open("/deletions?q=" + query)
		br.awaitText("Blocked", cause)
		b.Equal(query, br.cell("Goes"), "Blocked")
	}
	b.Contains(upkeep(b, "why", "configmap/scratch", "-n", b.NS), "that is blocked")
	b.Contains(upkeep(b, "why", "job/one", "-n", b.NS), "that is blocked")
	b.Contains(upkeep(b, "plan", "-n", b.NS, "-o", "json"), `"blocked": "resources[0]`)
	br.open("/")
	br.awaitText("0 in 7 days")
}
