package backups

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/functions/backup/retention"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

func TestTheStateOfAPVC(t *testing.T) {
	const (
		snapshot = `template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {source: {persistentVolumeClaimName: data}}}`
		drill    = `, drill: {steps: [{name: a, template: {apiVersion: batch/v1, kind: Job}}]}`
		group    = `template: {apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshot, spec: {source: {selector: {}}}}`
		postgres = `template: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, spec: {cluster: {name: main}}}`
		velero   = `template: {apiVersion: velero.io/v1, kind: Backup, spec: `
	)
	now := time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		spec string
		// hours is the age of the schedule's one backup, if it has one. The PVC is 100 hours old.
		hours  int
		backup kinds.Backup
		want   string
	}{
		"a recent snapshot":         {spec: snapshot, hours: 12, want: BackedUp},
		"one slot was missed":       {spec: snapshot, hours: 36, want: BackedUp},
		"two were":                  {spec: snapshot, hours: 60, want: Stale},
		"past freshWithin":          {spec: snapshot + ", freshWithin: 10h", hours: 12, want: Stale},
		"no further slot":           {spec: snapshot + `, schedule: "@date 2020-01-01"`, hours: 12, want: Unknown},
		"none yet":                  {spec: snapshot, want: Stale},
		"one of an earlier volume":  {spec: snapshot + ", freshWithin: 30d", hours: 108, want: Stale},
		"one that may lack a lock":  {spec: snapshot, hours: 12, backup: kinds.Backup{IsHooked: true}, want: Stale},
		"one that passed its drill": {spec: snapshot + drill, hours: 12, backup: kinds.Backup{HasVerifiedLabel: true}, want: Verified},
		"a dry run":                 {spec: snapshot + ", dryRun: true", want: Uncovered},
		"a group that has it":       {spec: group, hours: 12, backup: kinds.Backup{Members: []kinds.Member{{PVC: "data"}}}, want: BackedUp},
		"a group that lacks it":     {spec: group, hours: 12, backup: kinds.Backup{Members: []kinds.Member{{PVC: "other"}}}, want: Stale},
		"a backup of its Cluster":   {spec: postgres, hours: 12, want: BackedUp},
		"a Job":                     {spec: "template: {apiVersion: batch/v1, kind: Job}", hours: 12, want: Unknown},
		"Velero, of its namespace":  {spec: velero + `{includedNamespaces: ["sh*"]}}`, want: Unknown},
		"Velero, of all others":     {spec: velero + `{excludedNamespaces: [shop]}}`, want: Uncovered},
	} {
		stored := &v1alpha1.BackupSchedule{TypeMeta: policy.BackupSchedules.TypeMeta()}
		stored.Namespace, stored.Name = "shop", "nightly"
		stored.Spec.Schedule = "@daily"
		if err := yaml.UnmarshalStrict([]byte("{"+c.spec+"}"), &stored.Spec); err != nil {
			t.Fatal(err)
		}
		s := run.Parse(stored, policy.Followed{})
		if b := c.backup; c.hours > 0 {
			b.Finished = now.Add(-time.Duration(c.hours) * time.Hour)
			b.Name, b.Slot, b.Started, b.Outcome = "one", b.Finished, b.Finished, retention.Succeeded
			s.Backups = append(s.Backups, &b)
		}
		pvc := run.PVC{Name: "data", Created: now.Add(-100 * time.Hour), HasVolume: true, Labels: labels.Set{"cnpg.io/cluster": "main"}}
		if got := CoverageOf([]Data{{Ref: kube.PVCs.Ref("shop", "data"), PVC: pvc}}, []*run.Schedule{s}, now)[0]; got.State != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
