package cleanup

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// worldOf takes specs; one that starts with "cluster " is a ClusterCleanupPolicy's.
func worldOf(t *testing.T, specs ...string) *world {
	t.Helper()
	var policies []*Policy
	for i, spec := range specs {
		c := &Policy{TypeMeta: policy.CleanupPolicies.TypeMeta(), ObjectMeta: metav1.ObjectMeta{Namespace: "ci", Name: fmt.Sprint("p", i)}}
		spec, wide := strings.CutPrefix(spec, "cluster ")
		if wide {
			c.TypeMeta, c.Namespace = policy.ClusterCleanupPolicies.TypeMeta(), ""
		}
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &c.Spec); err != nil {
			t.Fatal(err)
		}
		policies = append(policies, c)
	}
	w := newWorld(policies, "")
	w.now, w.namespaces = noon, policy.Namespaces{"ci": nil}
	return w
}

func addJob(t *testing.T, w *world, name string, end batchv1.JobConditionType, at time.Time, metadata string) {
	t.Helper()
	j := &batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}}}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{namespace: ci, name: %s, %s}", name, metadata), &j.ObjectMeta); err != nil {
		t.Fatal(err)
	}
	if read, ok := w.readJob(j); ok {
		w.jobs = append(w.jobs, read)
	}
}

// fates gives, newest Job first, the time that each has left or the reason why it stays.
func fates(w *world) string {
	var all []string
	for _, v := range decide(w) {
		if v.rehearsal == nil && v.kept != nil {
			all = append(all, v.kept.word)
		} else if v.rehearsal == nil {
			all = append(all, duration.Format(v.due.Sub(noon)))
		}
	}
	return strings.Join(all, " ")
}

const ofCronJob = `ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: nightly, uid: u, controller: true}]`

func TestTheFateOfOneJob(t *testing.T) {
	const hour, day = "succeeded: {ttl: 1h}", "succeeded: {ttl: 1d}"
	for name, c := range map[string]struct{ specs, metadata, want string }{
		"its TTL":                        {hour, "", "1h"},
		"another outcome has no say":     {"failed: {ttl: 1h}", "", ""},
		"another name":                   {hour + ", namePattern: x-*", "", ""},
		"its own TTL":                    {hour, "annotations: {upkeep.dev/ttl-succeeded: 5m, upkeep.dev/ttl-failed: 1w}", "5m"},
		"which needs a policy's say":     {"failed: {ttl: 1h}", "annotations: {upkeep.dev/ttl-succeeded: 5m}", ""},
		"and must be readable":           {hour, "annotations: {upkeep.dev/ttl-succeeded: soon}", "BadAnnotation"},
		"marked by label":                {hour, `labels: {upkeep.dev/keep: "true"}`, "Marked"},
		"marked by annotation":           {hour, `annotations: {upkeep.dev/keep: "true"}`, "Marked"},
		"among equals, the longest":      {hour + ";" + day, "", "1d"},
		"namespaced outranks cluster":    {hour + ";cluster " + day, "", "1h"},
		"unless it has no say":           {"failed: {ttl: 1h};cluster " + day, "", "1d"},
		"a dry run has no say":           {day + ", dryRun: true;cluster " + hour, "", "1h"},
		"a suspended policy keeps":       {hour + ";" + day + ", suspend: true", "", "Suspended"},
		"so does an invalid one":         {hour + `, namePattern: "[";cluster ` + hour, "", "InvalidPolicy"},
		"but not against a closer one":   {hour + ";cluster " + day + ", suspend: true", "", "1h"},
		"Argo CD's":                      {hour, "annotations: {argocd.argoproj.io/hook: PreSync}", "Managed"},
		"Flux's":                         {hour, "labels: {kustomize.toolkit.fluxcd.io/name: x}", "Managed"},
		"Helm's":                         {hour, "annotations: {helm.sh/hook: post-install}", "Managed"},
		"a controller's":                 {hour, strings.Replace(ofCronJob, "batch/v1", "example.com/v1", 1), "Managed"},
		"managedJobs: Delete":            {hour + ", managedJobs: Delete", "annotations: {helm.sh/hook: x}", "1h"},
		"a CronJob's, whatever it bears": {hour, ofCronJob + ", labels: {argocd.argoproj.io/instance: x}", "1h"},
		"a backup":                       {hour + ", managedJobs: Delete", "labels: {upkeep.dev/schedule: db}", "Backup"},
		"a member Job":                   {hour + ", managedJobs: Delete", "labels: {upkeep.dev/spread: u}", "MemberJob"},
	} {
		w := worldOf(t, strings.Split(c.specs, ";")...)
		if addJob(t, w, "job", batchv1.JobComplete, noon, c.metadata); fates(w) != c.want {
			t.Errorf("%s: got %q, want %q", name, fates(w), c.want)
		}
	}
}

func TestOnlyTerminalConditionsCount(t *testing.T) {
	w := worldOf(t, "succeeded: {ttl: 0s}, failed: {ttl: 0s}")
	for _, early := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget, batchv1.JobSuspended} {
		addJob(t, w, "job", early, noon, "")
	}
	if got := fates(w); got != "" {
		t.Errorf("unfinished Jobs got verdicts: %s", got)
	}
}

func TestKeepLastCountsForEachCronJobAndOutcome(t *testing.T) {
	w := worldOf(t, "succeeded: {keepLast: 1}, failed: {keepLast: 1, ttl: 1h}")
	for i, j := range []struct {
		end      batchv1.JobConditionType
		metadata string
	}{
		{batchv1.JobComplete, `labels: {upkeep.dev/keep: "true"}`}, {batchv1.JobComplete, ""}, {batchv1.JobComplete, ofCronJob},
		{batchv1.JobFailed, ""}, {batchv1.JobComplete, ""}, {batchv1.JobComplete, ofCronJob}, {batchv1.JobFailed, ""},
	} {
		addJob(t, w, fmt.Sprint("j", i), j.end, noon.Add(time.Duration(-i)*time.Minute), j.metadata)
	}
	if got, want := fates(w), "Marked KeepLast KeepLast KeepLast 0s 0s 54m"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyChurnIsBatched(t *testing.T) {
	for jobs, want := range map[int]time.Duration{1: time.Second, 4: time.Second, 20: time.Second + batchDelay} {
		w := worldOf(t, "succeeded: {ttl: 1s}")
		for i := range jobs {
			addJob(t, w, fmt.Sprint("j", i), batchv1.JobComplete, noon.Add(time.Duration(i)*time.Second), "")
		}
		if w.count(decide(w)); w.plans[0].tally.next.Sub(noon) != want {
			t.Errorf("%d Jobs that expire a second apart: the next look is in %v, want %v", jobs, w.plans[0].tally.next.Sub(noon), want)
		}
	}
}

func TestAJobOnWhichAPolicyIsOutrankedUsesNoneOfItsKeepLast(t *testing.T) {
	w := worldOf(t, "cluster failed: {keepLast: 1}", "failed: {ttl: 1m}, namePattern: tmp-*")
	addJob(t, w, "tmp-1", batchv1.JobFailed, noon, "")
	addJob(t, w, "real-1", batchv1.JobFailed, noon.Add(-time.Hour), "")
	if got := fates(w); got != "1m KeepLast" {
		t.Errorf("got %s", got)
	}
}
