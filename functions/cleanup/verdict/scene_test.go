package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// A scene is one namespace's policies and objects.
type scene struct {
	*testing.T
	now       time.Time
	policies  []*Policy
	objects   []*kinds.Object
	overrides override.Set
}

// sceneOf takes specs; one that starts with "cluster " is a ClusterCleanupPolicy's.
func sceneOf(t *testing.T, specs ...string) *scene {
	t.Helper()
	s := &scene{T: t, now: noon}
	for i, spec := range specs {
		s.policies = append(s.policies, policyOf(t, fmt.Sprint("p", i), spec))
	}
	// As in a pass, the namespaced ones come first.
	slices.SortStableFunc(s.policies, func(a, b *Policy) int { return cmp.Compare(b.Namespace, a.Namespace) })
	return s
}

func policyOf(t *testing.T, name, spec string) *Policy {
	t.Helper()
	c := &policy.Cleanup{TypeMeta: policy.CleanupPolicies.TypeMeta()}
	c.Namespace, c.Name, c.UID = "ci", name, types.UID(name)
	spec, isClusterWide := strings.CutPrefix(spec, "cluster ")
	if isClusterWide {
		c.TypeMeta = policy.ClusterCleanupPolicies.TypeMeta()
		c.Namespace = ""
	}
	c.Spec = *decode[v1alpha1.ClusterCleanupPolicySpec](t, spec)
	return Parse(policy.Stored[policy.Cleanup]{Object: c}, nil)
}

// decode reads YAML in flow style, without the outer braces.
func decode[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{"+format+"}", args...), value); err != nil {
		t.Fatal(err)
	}
	return value
}

// add puts an object into the scene that was created at noon, unless its metadata says otherwise.
func (s *scene) add(resource kube.Resource, name, metadata string, end kinds.Ending) *kinds.Object {
	s.Helper()
	source := decode[metav1.ObjectMeta](s.T, "namespace: ci, name: %[1]s, uid: uid-%[1]s, %[2]s", name, metadata)
	if source.CreationTimestamp.IsZero() {
		source.CreationTimestamp.Time = noon
	}
	o := kinds.NewObject(new(kinds.Of(resource.GroupKind())), source, end)
	s.objects = append(s.objects, o)
	return o
}

func (s *scene) addJob(name string, end batchv1.JobConditionType, at time.Time, metadata string) {
	s.Helper()
	job := &batchv1.Job{}
	job.Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}
	s.add(kube.Jobs, name, metadata, kinds.EndOfJob(job))
}

func (s *scene) match() []selection {
	var selections []selection
	for _, e := range EntriesOf(s.policies) {
		ofKind := slices.DeleteFunc(slices.Clone(s.objects), func(o *kinds.Object) bool { return o.Kind.Resource.GroupKind() != e.Kind })
		selections = append(selections, e.selectAmong(ofKind, &reconcile.Budget{}))
	}
	return selections
}

func (s *scene) verdicts() []Verdict {
	verdicts := decide(s.match(), s.overrides)
	counts := DueCounts{}
	counts.add(verdicts, s.now)
	return holdBack(verdicts, counts, s.now)
}

// fates gives, newest first, the time from noon until each object expires, or the reason why it stays.
func (s *scene) fates() string {
	var all []string
	for _, v := range s.verdicts() {
		if v.DryRunOf != nil {
			continue
		}
		if v.Kept != nil {
			all = append(all, v.Kept.Word)
		} else {
			all = append(all, duration.Format(v.Due.Sub(noon)))
		}
	}
	return strings.Join(all, " ")
}

func setMark(o *kinds.Object, key, value string) {
	if o.Marks == nil {
		o.Marks = kinds.Marks{}
	}
	o.Marks[key] = value
}

// runPass does to the scene what a pass would, and returns the verdicts that it has announced and deleted by.
func (s *scene) runPass() (announced, deleted []Verdict) {
	verdicts := s.verdicts()
	withdrawn := ToWithdraw(slices.Clone(s.objects), verdicts, s.now)
	for _, v := range verdicts {
		switch due := v.DueStep(s.now); {
		case v.DryRunOf != nil:
		case due == Announce:
			at := instant.Format(v.GoesAt(s.now))
			setMark(v.Object, v1alpha1.AnnotationDeletingAt, at)
			setMark(v.Object, v1alpha1.LabelAnnounced, v.By.Seal(v.Object, at))
			announced = append(announced, v)
		case due == Remove:
			s.objects = slices.DeleteFunc(s.objects, func(o *kinds.Object) bool { return o == v.Object })
			deleted = append(deleted, v)
		}
	}
	for _, o := range withdrawn {
		delete(o.Marks, v1alpha1.AnnotationDeletingAt)
		delete(o.Marks, v1alpha1.LabelAnnounced)
	}
	return announced, deleted
}

// nextLook returns how soon the newest object has its next step.
func (s *scene) nextLook() time.Duration {
	_, at := s.verdicts()[0].NextStep()
	return at.Sub(s.now)
}
