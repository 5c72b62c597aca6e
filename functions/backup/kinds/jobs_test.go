package kinds

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/fieldpath"
)

func scheduleOfJobs(name string) *Series {
	stored := &v1alpha1.BackupSchedule{}
	stored.Name = name
	stored.Spec.Schedule = "@daily"
	stored.Spec.Template.APIVersion, stored.Spec.Template.Kind = "batch/v1", "Job"
	s := NewSeries(stored)
	_ = s.ParseKind()
	return &s
}

func TestAJobReadsTheSameInItsTypeAsByItsPaths(t *testing.T) {
	s := scheduleOfJobs("db")
	slot := time.Date(2027, 1, 4, 2, 0, 0, 0, time.UTC)
	for _, status := range []string{
		`{}`,
		`{conditions: [{type: SuccessCriteriaMet, status: "True"}]}`,
		`{conditions: [{type: Complete, status: "False"}]}`,
		`{conditions: [{type: Complete, status: "True"}]}`,
		`{conditions: [{type: Complete, status: "True"}], completionTime: "2027-01-04T02:10:00Z"}`,
		`{conditions: [{type: FailureTarget, status: "True", reason: DeadlineExceeded}]}`,
		`{conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}`,
		`{conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: it gave up}]}`,
	} {
		object := s.Build(Attempt{Slot: slot, Retry: 1}, slot.Add(time.Second))
		var fields map[string]any
		if err := yaml.Unmarshal([]byte(status), &fields); err != nil {
			t.Fatal(err)
		}
		object.Object["status"] = fields
		data, _ := object.MarshalJSON()
		var job batchv1.Job
		var untyped fieldpath.Object
		if json.Unmarshal(data, &job) != nil || json.Unmarshal(data, &untyped) != nil {
			t.Fatalf("%s cannot be read", data)
		}

		got, isOwn := s.readJob(&job)
		want, _ := s.read(&untyped)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(Backup{})); !isOwn || diff != "" {
			t.Errorf("with status %s (-want +got):\n%s", status, diff)
		}
	}
}

func TestTheNameOfEveryBackupShowsThatItIsOne(t *testing.T) {
	for length := 1; length <= 253; length++ {
		for _, pattern := range []string{"a", "ab-", "a.b", "abcdefghijklmnopqrs-"} {
			name := strings.TrimRight(strings.Repeat(pattern, length)[:length], "-.")
			backup := scheduleOfJobs(name).NameOf(Attempt{Slot: time.Now(), Retry: 12})
			if !SlotInName.MatchString(backup) {
				t.Errorf("schedule %s, with backup %s", name, backup)
			}
		}
	}
}
