package cleanup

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
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// A scene is one namespace's policies and objects.
type scene struct {
	*testing.T
	now      time.Time
	policies []*Policy
	objects  []*Object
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
	return Parse(storedPolicy{Object: c}, nil)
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
func (s *scene) add(resource kube.Resource, name, metadata string, end ending) *Object {
	s.Helper()
	source := decode[metav1.ObjectMeta](s.T, "namespace: ci, name: %[1]s, uid: uid-%[1]s, %[2]s", name, metadata)
	if source.CreationTimestamp.IsZero() {
		source.CreationTimestamp.Time = noon
	}
	o := newObject(new(rowOf(resource.GroupKind())), source, end)
	s.objects = append(s.objects, o)
	return o
}

func (s *scene) addJob(name string, end batchv1.JobConditionType, at time.Time, metadata string) {
	s.Helper()
	job := &batchv1.Job{}
	job.Status.Conditions = []batchv1.JobCondition{{Type: end, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(at)}}
	s.add(kube.Jobs, name, metadata, endOfJob(job))
}

func (s *scene) match() []selection {
	var selections []selection
	for _, e := range entriesOf(s.policies) {
		ofKind := slices.DeleteFunc(slices.Clone(s.objects), func(o *Object) bool { return o.kind.resource.GroupKind() != e.Kind })
		selections = append(selections, e.selectAmong(ofKind, &reconcile.Share{}))
	}
	return selections
}

func (s *scene) verdicts() []Verdict {
	verdicts := decide(s.match())
	counts := dueCounts{}
	counts.add(verdicts, s.now)
	return holdBack(verdicts, func(*Entry) dueCounts { return counts }, s.now)
}

// fates gives, newest first, the time from noon until each object expires, or the reason why it stays.
func (s *scene) fates() string {
	var all []string
	for _, v := range s.verdicts() {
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

func (o *Object) setMark(key, value string) {
	if o.marks == nil {
		o.marks = marks{}
	}
	o.marks[key] = value
}

// runPass does to the scene what a pass would, and returns the verdicts that it has announced and deleted by.
func (s *scene) runPass() (announced, deleted []Verdict) {
	verdicts := s.verdicts()
	withdrawn := toWithdraw(slices.Clone(s.objects), verdicts, s.now)
	for _, v := range verdicts {
		switch due := v.dueStep(s.now); {
		case v.DryRunOf != nil:
		case due == announce:
			at := instant.Format(v.GoesAt(s.now))
			v.setMark(v1alpha1.AnnotationDeletingAt, at)
			v.setMark(v1alpha1.LabelAnnounced, v.By.seal(v.Object, at))
			announced = append(announced, v)
		case due == remove:
			s.objects = slices.DeleteFunc(s.objects, func(o *Object) bool { return o == v.Object })
			deleted = append(deleted, v)
		}
	}
	for _, o := range withdrawn {
		delete(o.marks, v1alpha1.AnnotationDeletingAt)
		delete(o.marks, v1alpha1.LabelAnnounced)
	}
	return announced, deleted
}

// nextLook returns how soon the first policy wants to look again.
func (s *scene) nextLook() time.Duration {
	verdicts := s.verdicts()
	t := newTally(verdicts[0].By.Policy, s.now)
	for i := range verdicts {
		t.count(&verdicts[i], result{})
	}
	return t.next.Sub(s.now)
}
