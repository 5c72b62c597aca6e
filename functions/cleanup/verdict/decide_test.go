package verdict

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
)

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
		s := sceneOf(t, strings.Split(c.specs, ";")...)
		s.addJob("job", batchv1.JobComplete, noon, c.metadata)
		if s.fates() != c.want {
			t.Errorf("%s: got %q, want %q", name, s.fates(), c.want)
		}
	}
}

func TestOnlyTerminalConditionsCount(t *testing.T) {
	s := sceneOf(t, "succeeded: {ttl: 0s}, failed: {ttl: 0s}")
	for _, early := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget, batchv1.JobSuspended} {
		s.addJob("job", early, noon, "")
	}
	if got := s.fates(); got != "" {
		t.Errorf("unfinished Jobs got verdicts: %s", got)
	}
}

func TestKeepLastCountsForEachCronJobAndOutcome(t *testing.T) {
	s := sceneOf(t, "succeeded: {keepLast: 1}, failed: {keepLast: 1, ttl: 1h}")
	for i, j := range []struct {
		end      batchv1.JobConditionType
		metadata string
	}{
		{batchv1.JobComplete, `labels: {upkeep.dev/keep: "true"}`}, {batchv1.JobComplete, ""}, {batchv1.JobComplete, ofCronJob},
		{batchv1.JobFailed, ""}, {batchv1.JobComplete, ""}, {batchv1.JobComplete, ofCronJob}, {batchv1.JobFailed, ""},
	} {
		s.addJob(fmt.Sprint("j", i), j.end, noon.Add(time.Duration(-i)*time.Minute), j.metadata)
	}
	if got, want := s.fates(), "Marked KeepLast KeepLast KeepLast 0s 0s 54m"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAJobOnWhichAPolicyIsOutrankedUsesNoneOfItsKeepLast(t *testing.T) {
	s := sceneOf(t, "cluster failed: {keepLast: 1}", "failed: {ttl: 1m}, namePattern: tmp-*")
	s.addJob("tmp-1", batchv1.JobFailed, noon, "")
	s.addJob("real-1", batchv1.JobFailed, noon.Add(-time.Hour), "")
	if got := s.fates(); got != "1m KeepLast" {
		t.Errorf("got %s", got)
	}
}

func TestDecideChangesNothing(t *testing.T) {
	s := sceneOf(t, "succeeded: {keepLast: 1}", "cluster succeeded: {ttl: 1h}, dryRun: true")
	for i := range 5 {
		s.addJob(fmt.Sprint("j", i), batchv1.JobComplete, noon.Add(time.Duration(i)*time.Minute), "")
	}
	selections := s.match()
	decide(selections, nil)
	if !reflect.DeepEqual(selections, s.match()) {
		t.Error("deciding changed its input")
	}
}
