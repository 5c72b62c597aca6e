package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// By the tests' clock every object is decades old, so under this entry it is due at once.
const oldSecrets = `resources: [{apiVersion: v1, kind: Secret, maxAge: 1d, notice: 1h}]`

func addSecret(b *harness.Bed, name, annotations string) {
	b.Helper()
	b.Apply("{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {%s}}, stringData: {password: hunter2}}", name, annotations)
}

func expiresAt(text string) string {
	return fmt.Sprintf("upkeep.dev/expires: %q", instant.Format(day(text)))
}

// deletingAt returns the time in an object's announcement, like "Mon 11:00:01".
func deletingAt(b *harness.Bed, resource kube.Resource, name string) string {
	b.Helper()
	text := harness.Get[kube.Metadata](b, resource, name).Annotations[v1alpha1.AnnotationDeletingAt]
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return text
	}
	return at.Format("Mon 15:04:05")
}

func TestANewPolicyAnnouncesBeforeItDeletes(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "old", "")
	addSecret(r.Bed, "later", expiresAt("Tue 10:00"))
	addSecret(r.Bed, "garbled", "upkeep.dev/expires: soon")
	r.Policy("CleanupPolicy", "age", oldSecrets)
	r.Proxy.SetHook(func(w http.ResponseWriter, request *http.Request, server http.Handler) {
		isAnswered := strings.Contains(request.URL.Path, "/secrets") && request.Method != http.MethodDelete
		if isAnswered && !strings.Contains(request.Header.Get("Accept"), "as=PartialObjectMetadata") {
			t.Errorf("%s %s asks for more than metadata", request.Method, request.URL)
		}
		server.ServeHTTP(w, request)
	})

	r.Equal("the next run", r.At("Mon 10:00").Ping(), day("Mon 11:00:01"))
	r.Equal("the announcement", deletingAt(r.Bed, kube.Secrets, "old"), "Mon 11:00:01")
	r.Equal("its Events", r.Events("old"), "[Warning Expiring]")
	r.Contains(r.Reported(), "Announced: will delete 1 Secret: Secret "+r.NS+"/old at 2101-01-03T11:00:01Z",
		"Warned: Secret "+r.NS+"/garbled is kept because its annotation upkeep.dev/expires is not a time")
	r.Equal("the counts", asJSON(statusOfCleanup(r.Bed, "age").ByKind),
		`[{"kind":"Secret","deleted":0,"waiting":2,"announced":1,"kept":1}]`)
	r.At("Mon 11:00").AtRest()

	next := r.At("Mon 11:00:01").Ping()
	r.Equal("Secrets", r.Names(kube.Secrets), "[garbled later]")
	r.Equal("the next run, for one that was found in time", r.AtTime(next).Ping(), day("Tue 10:00"))
	r.AtTime(day("Tue 10:00")).Ping()
	r.Equal("Secrets", r.Names(kube.Secrets), "[garbled]")
}

func TestAnAnnouncementIsWithdrawnWhenItNoLongerHolds(t *testing.T) {
	editPolicy := func(patch string) func(*harness.Rig) {
		return func(r *harness.Rig) {
			r.Patch(r.Ref(policy.CleanupPolicies, "age"), "spec: {%s}", patch)
			r.Event(policy.CleanupPolicies, "age")
		}
	}
	annotate := func(annotation string) func(*harness.Rig) {
		return func(r *harness.Rig) {
			r.Patch(r.Ref(kube.Secrets, "old"), "metadata: {annotations: {%s}}", annotation)
			r.Ping()
		}
	}
	for name, change := range map[string]func(*harness.Rig){
		"extended":             annotate(expiresAt("Fri 10:00")),
		"marked":               annotate(`upkeep.dev/keep: "true"`),
		"suspended":            editPolicy("suspend: true"),
		"a dry run":            editPolicy("dryRun: true"),
		"no longer matched":    editPolicy("namePattern: other"),
		"the entry has gone":   editPolicy("resources: null, failed: {ttl: 1h}"),
		"the policy has gone":  func(r *harness.Rig) { r.Run("delete", "cleanuppolicy", "age"); r.Event(policy.CleanupPolicies, "age") },
		"and so has its event": func(r *harness.Rig) { r.Run("delete", "cleanuppolicy", "age"); r.Sweep() },
	} {
		t.Run(name, func(t *testing.T) {
			r := cleaning(t)
			addSecret(r.Bed, "old", "")
			r.Policy("CleanupPolicy", "age", oldSecrets)
			r.At("Mon 10:00").Ping()
			change(r.At("Mon 12:00"))
			secret := harness.Get[corev1.Secret](r.Bed, kube.Secrets, "old")
			r.Equal("the announcement", secret.Annotations[v1alpha1.AnnotationDeletingAt], "")
			r.Equal("labels", secret.Labels, "map[]")
		})
	}
}

func TestAnotherPolicysAnnouncementGivesNoNotice(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "old", "")
	r.Policy("CleanupPolicy", "age", oldSecrets)
	r.At("Mon 10:00").Ping()
	r.Run("delete", "cleanuppolicy", "age")
	r.Policy("CleanupPolicy", "age", oldSecrets)
	r.At("Fri 10:00").Ping()
	r.Equal("the announcement", deletingAt(r.Bed, kube.Secrets, "old"), "Fri 11:00:01")
}

func TestHalfAnAnnouncementCountsForNothing(t *testing.T) {
	for name, harm := range map[string]func(*harness.Rig){
		"a crash": func(r *harness.Rig) { r.Crash(1) },
		"no Event": func(r *harness.Rig) {
			r.Refuse(http.MethodPost, "/events")
			r.Ping()
			r.Contains(r.Ready(policy.CleanupPolicies, "age"), "False AnnounceFailed", "posting its Event")
			r.Proxy.SetHook(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := cleaning(t)
			addSecret(r.Bed, "old", "")
			r.Policy("CleanupPolicy", "age", oldSecrets)
			harm(r.At("Mon 10:00"))
			r.Equal("the half that was written", deletingAt(r.Bed, kube.Secrets, "old"), "Mon 11:00:01")
			r.At("Tue 10:00").Ping()
			r.Equal("the announcement", deletingAt(r.Bed, kube.Secrets, "old"), "Tue 11:00:01")
		})
	}
}

func TestAWriteByAnotherDoesNotRestartAnAnnouncement(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "old", "")
	r.Policy("CleanupPolicy", "age", oldSecrets)
	r.Before(http.MethodPost, "/events", func() { r.Patch(r.Ref(kube.Secrets, "old"), "metadata: {labels: {seen: by-a-controller}}") })
	r.Equal("the next run", r.At("Mon 10:00").Ping(), day("Mon 11:00:01"))
	r.At("Mon 11:00:01").Ping()
	r.Equal("Secrets", r.Names(kube.Secrets), "[]")
}

func TestAFailedDeletionBesideAnUnavailableKindComesToRest(t *testing.T) {
	r := cleaning(t)
	r.Policy("CleanupPolicy", "all", `succeeded: {ttl: 1h}, resources: [{apiVersion: v1, kind: LimitRange, maxAge: 1h}]`)
	r.FinishedJob("stuck", complete, day("Mon 09:00"))
	r.Refuse(http.MethodDelete, "/jobs/")
	r.At("Mon 10:00").Ping()
	r.At("Mon 10:00:05").Ping()
	r.Contains(r.Ready(policy.CleanupPolicies, "all"), "KindUnavailable", "Job "+r.NS+"/stuck")
	r.Equal("the next run", r.Ping(), day("Mon 10:00:15"))
	r.AtRest()
}

func TestAnObjectThatIsExtendedAtTheLastMomentStays(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "old", "")
	r.Policy("CleanupPolicy", "age", oldSecrets)
	r.At("Mon 10:00").Ping()
	r.Before(http.MethodDelete, "/secrets/", func() {
		r.Patch(r.Ref(kube.Secrets, "old"), "metadata: {annotations: {%s}}", expiresAt("Fri 10:00"))
	})
	r.At("Mon 12:00").Ping()
	r.Equal("Secrets", r.Names(kube.Secrets), "[old]")
}

func TestMaxDeletionsCountsAcrossNamespaces(t *testing.T) {
	r := cleaning(t)
	team := map[string]string{"team": r.NS}
	a, b := r.Namespace(r.NS+"-a", team), r.Namespace(r.NS+"-b", team)
	addSecret(a, "one", "")
	addSecret(b, "one", "")
	apply := func(most int) {
		r.Policy("ClusterCleanupPolicy", r.NS, `namespaceSelector: {matchLabels: {team: %s}},
  resources: [{apiVersion: v1, kind: Secret, maxAge: 1d, notice: 1h, maxDeletions: %d}]`, r.NS, most)
	}
	apply(2)
	r.At("Mon 10:00").Sweep()
	r.Equal("the announcement", deletingAt(a, kube.Secrets, "one"), "Mon 11:00:01")

	addSecret(b, "two", "")
	r.Equal("when a pass over one namespace wants a sweep",
		r.At("Mon 12:00").Pass(a.NS).After(day("Mon 12:00")), false)
	r.Sweep()
	r.Pass(a.NS)
	r.Contains(r.Ready(policy.ClusterCleanupPolicies, r.NS),
		"False TooMany: 3 Secrets are due by age, such as Secret "+b.NS+"/", "resources[0].maxDeletions is 2")
	r.Equal("the announcement", deletingAt(a, kube.Secrets, "one"), "")
	r.Equal("writes while it lasts", r.Writes(func() { r.At("Tue 09:00").Sweep() }), "[]")

	apply(3)
	r.AtTime(r.At("Tue 10:00").Sweep()).Sweep()
	r.Equal("Secrets", append(a.Names(kube.Secrets), b.Names(kube.Secrets)...), "[]")
	r.Contains(r.Ready(policy.ClusterCleanupPolicies, r.NS), "True Active")
}

func TestADryRunAndPlanListWhatWouldGo(t *testing.T) {
	r := cleaning(t)
	addSecret(r.Bed, "due", "janitor/expires: 2020-01-01")
	addSecret(r.Bed, "later", expiresAt("Tue 10:00"))
	addSecret(r.Bed, "forever", "janitor/ttl: forever")
	addSecret(r.Bed, "plain", "")
	r.Policy("CleanupPolicy", "age", `dryRun: true, resources: [{apiVersion: v1, kind: Secret, annotated: true, notice: 2h}]`)
	r.Equal("writes, the status's", len(r.Writes(func() { r.At("Mon 10:00").Ping() })), 1)
	r.Contains(r.Reported(), "Planned: dry run: deleted 1 Secret: Secret "+r.NS+"/due")
	upcoming := statusOfCleanup(r.Bed, "age").Upcoming
	r.Equal("what would go", len(upcoming), 2)
	r.Contains(asJSON(upcoming[1]), "/later", "2101-01-04T10:00:00Z", "its annotations have it expire")
	r.AtRest()

	editor := newEditor(r.Bed)
	var entries []forecast.Entry
	r.Must(json.Unmarshal([]byte(editor.run("", "plan", "-o", "json").stdout), &entries))
	r.Equal("what goes first", entries[0].Deletes, "Secret "+r.NS+"/due")
	r.Equal("its notice", time.Until(entries[0].Time).Round(time.Hour), 2*time.Hour)
	r.Contains(editor.upkeep("plan"), "/forever", "says forever", "/later", "exit 0")
	r.Contains(newViewer(r.Bed).upkeep("plan"), "resources[0]: listing secrets", "exit 0")
}

func TestExtend(t *testing.T) {
	r := cleaning(t)
	editor := newEditor(r.Bed)
	addSecret(r.Bed, "due", "janitor/ttl: 1s")
	addSecret(r.Bed, "later", expiresAt("Tue 10:00"))
	addSecret(r.Bed, "plain", "")
	addSecret(r.Bed, "garbled", "upkeep.dev/expires: never")
	r.Policy("CleanupPolicy", "age", `resources: [{apiVersion: v1, kind: Secret, annotated: true}]`)
	r.Ping()
	r.Contains(editor.upkeep("status"), "has announced the deletion of 1 Secret")

	r.Contains(editor.upkeep("extend", "secret/due", "Secrets/later", "--for", "3d"),
		"/later stays until at least 2101-01-04T10:00:00Z", "exit 0")
	r.Equal("the announcement", deletingAt(r.Bed, kube.Secrets, "due"), "")
	untilNotice := time.Until(r.Ping()).Round(time.Hour)
	r.Equal("the time until it is announced again", untilNotice, 71*time.Hour)

	for args, want := range map[string]string{
		"secret/plain":   "under CleanupPolicy " + r.NS + "/age, this would be what makes it expire",
		"secret/garbled": "keeps it for good",
		"secret/absent":  "not found",
		"sekret/due":     `no kind "sekret"`,
		"node/a":         "never expires",
		"due":            "not KIND/NAME",
		"ns/kube-system": "forbidden",
	} {
		out := editor.run("", "extend", args)
		r.Contains(out.stderr, want)
		r.Equal("whether it fails", out.exitCode != 0, true)
	}
}
