package page

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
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

	for _, user := range [][]string{{"-n", b.NS}, asDeveloper(b, b.NS)} {
		address, _ := serve(b, user...)
		br := newBrowser(b, address)
		br.open("/deletions?tz=UTC&q=report")
		br.awaitText("it goes with its Namespace", goes.Format("Mon 15:04"))
		br.press("Extend Job " + b.NS + "/report")
		br.awaitText("That did not work", "report stays until at least "+goes.Format("Mon 15:04"), "upkeep extend namespace/"+b.NS)
	}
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
	br.open("/")
	br.awaitText("0 in 7 days")
}
