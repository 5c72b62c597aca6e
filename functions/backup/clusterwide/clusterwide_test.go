package clusterwide

import (
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/policy"
)

func parse(t *testing.T, spec string) *Policy {
	t.Helper()
	stored := &v1alpha1.ClusterBackupSchedule{}
	stored.Name, stored.UID = "all", "uid"
	if err := yaml.UnmarshalStrict([]byte(`{namespaceSelector: {}, schedule: "@daily", `+spec+"}"), &stored.Spec); err != nil {
		t.Fatal(err)
	}
	return Parse(policy.Stored[v1alpha1.ClusterBackupSchedule]{Object: stored}, nil)
}

func describe(d Decision) string {
	switch {
	case d.Create != nil:
		return "create"
	case d.Update != nil:
		return "update"
	case d.Delete != nil:
		return "delete"
	case d.Failure != nil:
		return d.Failure.Reason
	case d.IsKept:
		return "keep"
	}
	return "nothing"
}

func TestWhatANamespaceGets(t *testing.T) {
	const (
		snapshots = `claimSelector: {matchLabels: {app: db}}, template: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}`
		postgres  = `template: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, spec: {cluster: {name: main}}}`
	)
	db := labels.Set{"app": "db"}
	data := []run.PVC{{HasVolume: true, Labels: db}}
	ours := func(edit func(*v1alpha1.BackupSchedule)) *v1alpha1.BackupSchedule {
		s := parse(t, snapshots).scheduleIn("shop")
		edit(s)
		return s
	}
	asMade := ours(func(*v1alpha1.BackupSchedule) {})
	withBackups := ours(func(s *v1alpha1.BackupSchedule) { s.Status.Backups = 1 })
	edited := ours(func(s *v1alpha1.BackupSchedule) { s.Spec.Retries = 1 })
	theirs := ours(func(s *v1alpha1.BackupSchedule) { s.OwnerReferences = nil })
	locking := ours(func(s *v1alpha1.BackupSchedule) { s.Status.Hooks = &v1alpha1.HookRun{Phase: v1alpha1.HooksLocking} })
	for name, c := range map[string]struct {
		spec string
		in   Namespace
		want string
	}{
		"a PVC":                    {snapshots, Namespace{IsSelected: true, PVCs: data}, "create"},
		"one that is not bound":    {snapshots, Namespace{IsSelected: true, PVCs: []run.PVC{{Labels: db}}}, "nothing"},
		"one with other labels":    {snapshots, Namespace{IsSelected: true, PVCs: []run.PVC{{HasVolume: true}}}, "nothing"},
		"not selected":             {snapshots, Namespace{PVCs: data}, "nothing"},
		"as it was made":           {snapshots, Namespace{IsSelected: true, PVCs: data, Existing: asMade}, "keep"},
		"edited":                   {snapshots, Namespace{IsSelected: true, PVCs: data, Existing: edited}, "update"},
		"a team's own":             {snapshots, Namespace{IsSelected: true, PVCs: data, Existing: theirs}, "NameTaken"},
		"a team's own, elsewhere":  {snapshots, Namespace{PVCs: data, Existing: theirs}, "nothing"},
		"no PVC any more":          {snapshots, Namespace{IsSelected: true, Existing: asMade}, "delete"},
		"no PVC, but backups":      {snapshots, Namespace{IsSelected: true, Existing: withBackups}, "keep"},
		"it has left":              {snapshots, Namespace{PVCs: data, Existing: withBackups}, "delete"},
		"it has left under a lock": {snapshots, Namespace{PVCs: data, Existing: locking}, "keep"},
		"suspended, and new":       {snapshots + ", suspend: true", Namespace{IsSelected: true, PVCs: data}, "nothing"},
		"suspended, and left":      {snapshots + ", suspend: true", Namespace{Existing: asMade}, "update"},
		"invalid":                  {snapshots + ", timeZone: Mars", Namespace{Existing: asMade}, "keep"},
		"no Cluster of that name":  {postgres, Namespace{IsSelected: true, PVCs: data}, "nothing"},
		"a Cluster":                {postgres, Namespace{IsSelected: true, HasPostgresCluster: true}, "create"},
		"a Job":                    {"template: {apiVersion: batch/v1, kind: Job}", Namespace{IsSelected: true}, "create"},
	} {
		if got := describe(parse(t, c.spec).Decide(c.in)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
