package override

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

var created = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// allOf has one Override in namespace a, under a cluster policy for each function that has a limit.
func allOf(t *testing.T, spec string, limits map[*Function]time.Duration) All {
	t.Helper()
	o := &Stored{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "o", Generation: 1, CreationTimestamp: metav1.NewTime(created)}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &o.Spec); err != nil {
		t.Fatal(err)
	}
	all := Of([]policy.Stored[Stored]{{Object: o}}, created)
	all.namespaces = policy.NamespaceLabels{"a": nil}
	for f, length := range limits {
		reach, _ := policy.NewReach(&metav1.ObjectMeta{}, v1alpha1.Reach{NamespaceSelector: &metav1.LabelSelector{}}, nil)
		all.limits = append(all.limits, limit{policy: f.limitedBy.Ref("", "p"), reach: reach, length: length})
	}
	return all
}

func TestTheStatusSaysWhatWillReallyHappen(t *testing.T) {
	const keep, freeze = "effect: Keep, until: '2027-01-05T12:00:00Z'", "effect: Freeze, until: '2027-01-05T13:00:00+01:00'"
	for _, c := range []struct {
		spec   string
		limits map[*Function]time.Duration
		after  time.Duration
		want   string
	}{
		{spec: keep, want: "Active: nothing expires by age until 2027-01-05T12:00:00Z"},
		{spec: keep, limits: map[*Function]time.Duration{Scale: 0}, want: "Active: nothing expires by age until 2027-01-05T12:00:00Z"},
		{spec: keep, limits: map[*Function]time.Duration{Cleanup: time.Hour},
			want: "Active: nothing expires by age until 2027-01-04T13:00:00Z and no longer, since ClusterCleanupPolicy p has maxOverride 1h"},
		{spec: keep, limits: map[*Function]time.Duration{Cleanup: time.Hour}, after: time.Hour,
			want: "Ended: it ended at 2027-01-04T13:00:00Z, since ClusterCleanupPolicy p has maxOverride 1h; Upkeep deletes it at 2027-01-05T13:00:00Z"},
		{spec: keep, limits: map[*Function]time.Duration{Cleanup: time.Hour}, after: 25 * time.Hour, want: "deleted"},
		{spec: keep, limits: map[*Function]time.Duration{Cleanup: 0},
			want: "NotAllowed: it holds nothing, since ClusterCleanupPolicy p has maxOverride 0s"},
		{spec: "effect: Keep, until: '2020-01-01T00:00:00Z'",
			want: "Ended: until had passed when it was created, so it holds nothing; Upkeep deletes it at 2027-01-05T12:00:00Z"},
		{spec: "effect: Keep, until: tomorrow", after: 1000 * time.Hour,
			want: "InvalidSpec: it holds nothing: until is not a time like 2027-01-05T02:00:00Z"},
		{spec: freeze, want: "Active: there is no shrinking or deleting or pruning until 2027-01-05T12:00:00Z"},
		{spec: freeze, limits: map[*Function]time.Duration{Scale: 0},
			want: "Active: it does not stop shrinking, since ClusterScaleSchedule p has maxOverride 0s; " +
				"there is no deleting or pruning until 2027-01-05T12:00:00Z"},
	} {
		got := "deleted"
		for _, s := range allOf(t, c.spec, c.limits).Summaries("a", Cleanup, created.Add(c.after)) {
			ready := s.Status().Describe(&Stored{}).Ready
			got = ready.Reason + ": " + ready.Message
		}
		if got != c.want {
			t.Errorf("%s after %s:\n got %s\nwant %s", c.spec, c.after, got, c.want)
		}
	}
}

func TestEachFunctionHasItsOwnLimit(t *testing.T) {
	all := allOf(t, "effect: Freeze, until: '2027-02-01T00:00:00Z'", map[*Function]time.Duration{Scale: 0, Cleanup: time.Hour})
	for f, want := range map[*Function]time.Time{Scale: {}, Cleanup: created.Add(time.Hour), Backup: time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)} {
		if got := all.In("a", f).Last(v1alpha1.EffectFreeze).End; !got.Equal(want) {
			t.Errorf("%s is stopped until %s, want %s", f.frozenWork, got, want)
		}
		if other := all.In("b", f); len(other) > 0 {
			t.Errorf("another namespace has %v", other)
		}
	}
}

func TestALimitCountsFromTheLastEditAndCannotBeForged(t *testing.T) {
	now := created.Add(5 * time.Hour)
	after := func(hours int) *metav1.Time {
		return new(metav1.NewTime(created.Add(time.Duration(hours) * time.Hour)))
	}
	for _, c := range []struct {
		generation, observed int64
		lastWrite            *metav1.Time
		wantHours            int
	}{{1, -1, after(3), 0}, {2, 1, after(3), 3}, {2, 1, after(900), 5}, {2, 2, after(900), 1}, {2, 1, nil, 5}} {
		o := &Stored{}
		o.CreationTimestamp.Time, o.Generation, o.ManagedFields = created, c.generation, []metav1.ManagedFieldsEntry{{Time: c.lastWrite}}
		o.Status.ObservedGeneration, o.Status.SpecTime = c.observed, after(1)
		if got := lastEdit(o, now); !got.Equal(after(c.wantHours).Time) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
