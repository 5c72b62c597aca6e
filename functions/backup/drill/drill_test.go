package drill

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/schedule"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func parse(t *testing.T, format string, args ...any) (*Drill, error) {
	t.Helper()
	var spec v1alpha1.Drill
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{"+format+"}", args...), &spec); err != nil {
		t.Fatal(err)
	}
	return Parse(&spec, false, schedule.Options{})
}

func stepOf(name, apiVersion, kind, spec string) string {
	return fmt.Sprintf("{name: %s, template: {apiVersion: %s, kind: %s, spec: {%s}}},", name, apiVersion, kind, spec)
}

func job(name, spec string) string { return stepOf(name, "batch/v1", "Job", spec) }

func TestStepsThatAreRefused(t *testing.T) {
	pvc := func(spec string) string { return stepOf("data", "v1", "PersistentVolumeClaim", spec) }
	cluster := func(spec string) string { return stepOf("db", "postgresql.cnpg.io/v1", "Cluster", spec) }
	restore := func(old, replacement string) string {
		const safe = `backupName: $(UPKEEP_BACKUP), includedNamespaces: [shop],
  namespaceMapping: {shop: $(UPKEEP_DRILL)-shop}, includedResources: [secrets]`
		return stepOf("restore", "velero.io/v1", "Restore", strings.Replace(safe, old, replacement, 1))
	}
	for _, c := range []struct{ steps, want string }{
		{pvc("") + job("check", `a: "$(HOME) $(UPKEEP_CLAIM) $UPKEEP_OWN"`), "<nil>"},
		{job("check", "a: [{b: $(UPKEEP_BAKUP)}]"), `drill.steps[0] "check": $(UPKEEP_BAKUP) is not one of $(UPKEEP_BACKUP), `},
		{job("check", "a: $(upkeep_backup)"), "$(upkeep_backup) is not one of"},
		{job("check", "a: $(UPKEEP_BACKUP"), "$(UPKEEP_BACKUP is not one of"},
		{job("check", "$(UPKEEP_DRILL): a"), "only values are replaced"},
		{job("check", "") + job("check", ""), "an earlier step has that name"},
		{pvc(""), "proves nothing by existing"},
		{pvc("volumeName: pv-1") + job("check", ""), "perhaps the original"},
		{stepOf("a", "example.com/v1", "Check", ""), "set outcome"},
		{stepOf("a", "upkeep.dev/v1alpha1", "CleanupPolicy", ""), "Upkeep's own kinds"},

		{cluster("backup: {volumeSnapshot: {}}, plugins: [{name: other, isWALArchiver: false}]"), "<nil>"},
		{cluster("backup: {barmanObjectStore: {}}"), "would archive"},
		{cluster("plugins: [{name: a}, {name: b, isWALArchiver: true}]"), "would archive"},
		{cluster("plugins: [{name: barman-cloud.cloudnative-pg.io}]"), "would archive"},
		{stepOf("a-rather-long-name", "postgresql.cnpg.io/v1", "Cluster", ""), "at most 13 characters"},

		{restore("", ""), "<nil>"},
		{restore("$(UPKEEP_BACKUP)", "another"), "backupName must be"},
		{restore("[shop]", "[]"), "must list the namespaces"},
		{restore("[shop]", `["*"]`), "must list the namespaces"},
		{restore("[shop]", "shop"), "must list the namespaces"},
		{restore("[shop]", "[shop, till]"), "the entry till: $(UPKEEP_DRILL)-till"},
		{restore("$(UPKEEP_DRILL)-shop", "shop-copy"), "would restore into the original"},
		{restore("-shop}", "-"+strings.Repeat("a", 30)+"}"), "at most 27 characters"},
		{restore("[secrets]", "[]"), "must list what to restore"},
		{restore("[secrets]", `["*.apps"]`), "must list what to restore"},
		{restore("[secrets]", "[BackupSchedule]"), "remove BackupSchedule"},
		{restore("[secrets]", "[scaleschedules.upkeep.dev]"), "Upkeep's policies"},
		{restore("[secrets]", "[persistentvolumes]"), "cluster resources"},
		{restore("[secrets]", "[secrets], includeClusterResources: true"), "must be false"},
	} {
		if _, err := parse(t, "steps: [%s]", c.steps); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.steps, err, c.want)
		}
	}
}

func TestVariablesAreReplacedOnceAndStayText(t *testing.T) {
	d, err := parse(t, `steps: [{name: check, template: {apiVersion: batch/v1, kind: Job, metadata: {labels: {of: $(UPKEEP_CLAIM)}},
  spec: {ttlSecondsAfterFinished: 0, a: ["$(UPKEEP_BACKUP_ID) $(UPKEEP_BACKUP)", $(UPKEEP_RESTORE_SIZE), 9007199254740993, $(HOME)]}}}]`)
	if err != nil {
		t.Fatal(err)
	}
	object := d.Steps[0].build(makerOf(&v1alpha1.BackupSchedule{}, "d"), Backup{Name: "b", PVC: "c", ID: `"}$(UPKEEP_DRILL)`, RestoreSize: "1"})[0]
	got, _ := json.Marshal([]any{object.GetName(), object.GetLabels(), object.Object["spec"]})
	want := `["d-check",{"of":"c","upkeep.dev/drill":"d"},{"a":["\"}$(UPKEEP_DRILL) b","1",9007199254740993,"$(HOME)"]}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestADrillsNameFitsEveryKind(t *testing.T) {
	for _, name := range []string{"a", "1.b", "seven77-x", strings.Repeat("long.", 50) + "z"} {
		s := &v1alpha1.BackupSchedule{}
		s.Name = name
		got := step.ChainName("drill", s, noon, "backup")
		if len(got) > step.NameLength || len(validation.IsDNS1035Label(got)) > 0 || !strings.Contains(got, "-20270104t120000-") {
			t.Errorf("%s gives %s", name, got)
		}
	}
}
