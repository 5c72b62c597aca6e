package cleanup

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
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

// A scene is one namespace's policies and Jobs.
type scene struct {
	*testing.T
	policies []*Policy
	jobs     []Candidate
}

// sceneOf takes specs; one that starts with "cluster " is a ClusterCleanupPolicy's.
func sceneOf(t *testing.T, specs ...string) *scene {
	t.Helper()
	s := &scene{T: t}
	for i, spec := range specs {
		c := &policy.Cleanup{TypeMeta: policy.CleanupPolicies.TypeMeta()}
		c.Namespace = "ci"
		c.Name = fmt.Sprint("p", i)
		spec, isClusterWide := strings.CutPrefix(spec, "cluster ")
		if isClusterWide {
			c.TypeMeta = policy.ClusterCleanupPolicies.TypeMeta()
			c.Namespace = ""
		}
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &c.Spec); err != nil {
			t.Fatal(err)
		}
		s.policies = append(s.policies, Parse(storedPolicy{Object: c}, nil))
	}
	// As in a pass, the namespaced ones come first.
	slices.SortStableFunc(s.policies, func(a, b *Policy) int { return cmp.Compare(b.Namespace, a.Namespace) })
	return s
}

func (s *scene) addJob(name string, end batchv1.JobConditionType, at time.Time, metadata string) {
	s.Helper()
	source := &batchv1.Job{}
	source.Status.Conditions = []batchv1.JobCondition{
		{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)},
	}
	text := fmt.Sprintf("{namespace: ci, name: %s, %s}", name, metadata)
	if err := yaml.UnmarshalStrict([]byte(text), &source.ObjectMeta); err != nil {
		s.Fatal(err)
	}
	if job, isFinished := readJob(source); isFinished {
		s.jobs = append(s.jobs, Candidate{Job: job})
	}
}

func (s *scene) match() Matched {
	m := Matched{Candidates: slices.Clone(s.jobs)}
	for _, p := range s.policies {
		m.addPolicy(p, noon)
	}
	return m
}

// fates gives, newest Job first, the time that each has left or the reason why it stays.
func (s *scene) fates() string {
	var all []string
	for _, v := range Decide(s.match().Candidates) {
		if v.DryRunOf != nil {
			continue
		}
		if v.Kept != nil {
			all = append(all, v.Kept.word)
		} else {
			all = append(all, duration.Format(v.Due.Sub(noon)))
		}
	}
	return strings.Join(all, " ")
}

// nextSweeps gives, for each policy, how soon it asks for the next sweep.
func (s *scene) nextSweeps() []time.Duration {
	n := &namespaceWork{seen: &Observation{extent: allNamespaces}, now: noon, matched: s.match()}
	n.verdicts = Decide(n.matched.Candidates)
	n.deletions = make([]deletion, len(n.verdicts))
	var waits []time.Duration
	for _, p := range s.policies {
		finding := newStatus(p, *n.count().of(p), true, noon).Describe(p.DeepCopy())
		waits = append(waits, finding.Next.Sub(noon))
	}
	return waits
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

func TestOnlyChurnIsBatched(t *testing.T) {
	for jobs, want := range map[int]time.Duration{1: time.Second, 4: time.Second, 20: time.Second + batchDelay} {
		s := sceneOf(t, "succeeded: {ttl: 1s}")
		for i := range jobs {
			s.addJob(fmt.Sprint("j", i), batchv1.JobComplete, noon.Add(time.Duration(i)*time.Second), "")
		}
		if got := s.nextSweeps()[0]; got != want {
			t.Errorf("%d Jobs that expire a second apart: the next look is in %v, want %v", jobs, got, want)
		}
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

func TestOnePolicysChurnDelaysNoOther(t *testing.T) {
	s := sceneOf(t, "succeeded: {ttl: 1s}", "failed: {ttl: 3s}")
	for i := range 20 {
		s.addJob(fmt.Sprint("j", i), batchv1.JobComplete, noon.Add(time.Duration(i)*time.Second), "")
	}
	s.addJob("quiet", batchv1.JobFailed, noon, "")
	if got, want := s.nextSweeps(), []time.Duration{time.Second + batchDelay, 3 * time.Second}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDecideChangesNothing(t *testing.T) {
	s := sceneOf(t, "succeeded: {keepLast: 1}", "cluster succeeded: {ttl: 1h}, dryRun: true")
	for i := range 5 {
		s.addJob(fmt.Sprint("j", i), batchv1.JobComplete, noon.Add(time.Duration(i)*time.Minute), "")
	}
	candidates := s.match().Candidates
	Decide(candidates)
	if !reflect.DeepEqual(candidates, s.match().Candidates) {
		t.Error("deciding changed its input")
	}
}
