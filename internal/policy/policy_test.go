package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// decode reads the inside of a flow-style mapping, as a list of policies would.
func decode[T any](t *testing.T, format string, args ...any) Stored[T] {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fmt.Sprintf(format, args...) + "}"))
	var stored Stored[T]
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestASpecThatCannotBeReadLeavesTheRest(t *testing.T) {
	const metric = `metrics: [{type: Pods, pods: {metric: {name: m}, target: {type: Value, value: %q}}}]`
	for autoscaler, want := range map[string]string{
		`maxReplicas: 99999999999`:                   "maxReplicas",
		fmt.Sprintf(metric, "1e-2000000000"):         "exponent",
		fmt.Sprintf(metric, strings.Repeat("9", 99)): "64 digits",
		fmt.Sprintf(metric, "1e3"):                   "<nil>",
	} {
		stored := decode[Scale](t, `metadata: {name: p}, spec: {autoscaler: {%s}}, status: {targets: 7}`, autoscaler)
		if !strings.Contains(fmt.Sprint(stored.SpecErr), want) || stored.Object.Name != "p" || stored.Object.Status.Targets != 7 {
			t.Errorf("%s: got %v and %+v", autoscaler, stored.SpecErr, stored.Object)
		}
	}
}

func TestWhereAClusterWidePolicyActs(t *testing.T) {
	all := NamespaceLabels{}
	for name, env := range map[string]string{"shop": "dev", "bank": "prod", "kube-system": "", "knative-x": "dev", "home": "dev"} {
		all[name] = labels.Set{corev1.LabelMetadataName: name, "env": env}
	}
	for selector, want := range map[string]string{
		``:                        "[bank shop]",
		`matchLabels: {env: dev}`: "[shop]",
		`matchLabels: {kubernetes.io/metadata.name: home}`:                                                  "[home]",
		`matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [kube-system, bank]}]`: "[bank kube-system]",
		`matchExpressions: [{key: env, operator: Sometimes}]`:                                               "[bank shop]",
	} {
		p := decode[Scale](t, `spec: {namespaceSelector: {%s}}`, selector).Object
		reach, _ := NewReach(p, p.Spec.Reach, []string{"home"})
		names := append(slices.Sorted(maps.Keys(all)), "too-new")
		names = slices.DeleteFunc(names, func(name string) bool { return !reach.Includes(name, all) })
		if fmt.Sprint(names) != want {
			t.Errorf("{%s}: got %v, want %s", selector, names, want)
		}
	}
}

func TestWhichJobsAScheduleAwaits(t *testing.T) {
	job := FinishedJob{Name: "load", Labels: labels.Set{"step": "a"}, Outcome: v1alpha1.JobSucceeded, Time: noon}
	ownBackup := FinishedJob{Labels: labels.Set{v1alpha1.LabelSchedule: "db"}, Outcome: v1alpha1.JobSucceeded, Time: noon}
	for _, c := range []struct {
		name, spec, status string
		job                FinishedJob
		want               bool
	}{
		{name: "by name", spec: `afterJob: {name: load}`, job: job, want: true},
		{name: "another name", spec: `afterJob: {name: other}`, job: job},
		{name: "by label", spec: `afterJob: {selector: {matchLabels: {step: a}}}`, job: job, want: true},
		{name: "another label", spec: `afterJob: {selector: {matchLabels: {step: b}}}`, job: job},
		{name: "another outcome", spec: `afterJob: {name: load, outcome: Failed}`, job: job},
		{name: "any outcome", spec: `afterJob: {name: load, outcome: Any}`, job: job, want: true},
		{name: "its own backup", spec: `afterJob: {selector: {}}`, job: ownBackup},
		{name: "an excluded day", spec: `afterJob: {name: load}, excludeDates: ["01-04"]`, job: job},
		{name: "a Calendar's day", spec: `afterJob: {name: load}, excludeCalendars: [holidays]`, job: job},
		{name: "an invalid schedule", spec: `afterJob: {name: load}, timeZone: Mars`, job: job},
		{name: "recorded", spec: `afterJob: {name: load}`, status: `lastScheduleTime: "2027-01-04T12:00:00Z"`, job: job},
	} {
		s := decode[v1alpha1.BackupSchedule](t, `metadata: {name: db}, spec: {%s}, status: {%s}`, c.spec, c.status).Object
		waiter := Waiter{waits: func() []jobWait {
			return readWaits(s, s.Spec.TimeZone, s.Spec.ExcludeDates, BackupSources(s), FollowedInFiles(nil, holidays))
		}}
		if got := len(waiter.Needs([]FinishedJob{c.job})) == 1; got != c.want {
			t.Errorf("%s: got %t, want %t", c.name, got, c.want)
		}
	}
}

func TestAPingSourceGivesItsOwnSlots(t *testing.T) {
	for spec, want := range map[string]string{
		``:                       "12:01",
		`schedule: "0 18 * * *"`: "18:00",
		`schedule: "0 18 * * *", timezone: Europe/Berlin`: "17:00",
		`schedule: "CRON_TZ=Asia/Tokyo 0 22 * * *"`:       "13:00",
		`schedule: "0 18"`: "has 2 fields",
	} {
		ping := decode[PingSource](t, `metadata: {name: mine}, spec: {%s}`, spec).Object
		source := Source{When: v1alpha1.When{PingSource: "mine"}, Policy: &Scale{}}
		slots, err := source.Slots(schedule.Options{}, FollowedInFiles([]*PingSource{ping}, nil))
		if got := fmt.Sprint(slots.Next(noon).Format("15:04"), slots.Err); err != nil || !strings.Contains(got, want) {
			t.Errorf("{%s}: got %s (%v), want %s", spec, got, err, want)
		}
	}
}

func TestWhenAnEditWasMade(t *testing.T) {
	at := func(minute int) time.Time { return noon.Add(time.Duration(minute) * time.Minute) }
	for _, c := range []struct {
		name                                          string
		specWritten, statusWritten, oldSpecSeen, want int // minutes after noon; now is 30
	}{
		{"its event was lost", 10, 5, 5, 10},
		{"the status was written since, so the write was not this edit", 10, 20, 5, 30},
		{"the old spec had a slot since", 10, 5, 20, 30},
		{"the server's clock is ahead", 40, 5, 5, 30},
	} {
		p := &Scale{}
		p.ManagedFields = []metav1.ManagedFieldsEntry{
			{Time: instant.ToAPI(at(c.specWritten))},
			{Time: instant.ToAPI(at(c.statusWritten)), Subresource: "status"},
		}
		seen := SeenSpec{Hash: "old", LastSlot: at(c.oldSpecSeen)}
		if got := LastEdit(p, seen, "new", Exclusions{}, at(30)); !got.Equal(at(c.want)) {
			t.Errorf("%s: got %v, want %v", c.name, got, at(c.want))
		}
		p.ManagedFields = p.ManagedFields[1:]
		if got := LastEdit(p, seen, "new", Exclusions{Written: at(c.specWritten)}, at(30)); !got.Equal(at(c.want)) {
			t.Errorf("%s, to a Calendar: got %v, want %v", c.name, got, at(c.want))
		}
	}
}

func TestThePluralThatAdmissionChecked(t *testing.T) {
	for _, c := range []struct {
		kind, served, declared string
		ok                     bool
	}{
		{"Deployment", "deployments", "", true},
		{"Redis", "redises", "", true},
		{"Proxy", "proxies", "", true},
		{"Gateway", "gateways", "", false},
		{"Gateway", "gateways", "gateways", true},
		{"Deployment", "deployments", "configmaps", false},
	} {
		if err := CheckPlural(kube.Resource{Kind: c.kind, Plural: c.served}, c.declared); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

var holidays = []*v1alpha1.Calendar{{
	ObjectMeta: metav1.ObjectMeta{Name: "holidays"},
	Spec:       v1alpha1.CalendarSpec{Dates: []string{"01-04"}},
}}
