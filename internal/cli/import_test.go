package cli

import (
	"fmt"
	"strings"
	"testing"
)

// cronHPA writes a CronHorizontalPodAutoscaler whose job "done" has run; spec is more of its spec.
func cronHPA(spec string) string {
	return `{apiVersion: autoscaling.alibabacloud.com/v1beta1, kind: CronHorizontalPodAutoscaler, metadata: {name: x},
  status: {conditions: [{name: done, state: Succeed}]},
  spec: {scaleTargetRef: {apiVersion: apps/v1beta2, kind: Deployment, name: web}, ` + spec + `}}`
}

// nebulaCronBackup writes one; spec is more of its spec.
func nebulaCronBackup(spec string) string {
	return `{apiVersion: apps.nebula-graph.io/v1alpha1, kind: NebulaCronBackup, metadata: {name: x},
  spec: {backupTemplate: {config: {clusterName: g}}, ` + spec + `}}`
}

func TestImportKeepsTheMeaning(t *testing.T) {
	tests := []struct {
		name   string
		source string
		// wantSlots are those in the two hours from 23:00 on 14 November in Shanghai.
		wantSlots string
		says      []string
		neverSays string
	}{
		{
			name:      "five fields start with seconds",
			source:    cronHPA(`jobs: [{name: a, schedule: "0 8 * * *", targetSize: 0}]`),
			wantSlots: "[11-14T15:08Z x a 11-14T16:08Z x a]",
			says:      []string{"seconds first", "apps/v1\n", "replicas: 0"},
			neverSays: "v1beta2",
		},
		{
			name: "an excluded day",
			source: cronHPA(`excludeDates: ["* * * 15 11"],
  jobs: [{name: a, schedule: "0 8 * * * *", targetSize: 1}]`),
			wantSlots: "[11-14T15:08Z x a]",
			neverSays: "warning",
		},
		{
			name: "jobs that run once",
			source: cronHPA(`jobs: [{name: done, schedule: "@hourly", targetSize: 9, runOnce: true},
  {name: a, schedule: "@hourly", targetSize: 1, runOnce: true, tag: x}]`),
			wantSlots: "[11-14T15:00Z x a]",
			says:      []string{"has run", "jobs[1].tag"},
			neverSays: "replicas: 9",
		},
		{
			name:      "Nebula's retention",
			source:    nebulaCronBackup(`schedule: "0 0 * * *", maxReservedTime: 72h`),
			wantSlots: "[11-14T16:00Z x]",
			says:      []string{"deletes its backups", "keepWithin: 72h", "keepFailed: 4"},
			neverSays: "cleanBackupData",
		},
		{
			name:      "a paused schedule, with a retention that Nebula cannot read",
			source:    nebulaCronBackup(`schedule: "0 0 * * *", maxReservedTime: 3d, pause: true`),
			wantSlots: "[]",
			says:      []string{"no retention is set"},
			neverSays: "keepWithin",
		},
		{
			name: "Velero's zone and ttl",
			source: `{apiVersion: velero.io/v1, kind: Schedule, metadata: {name: x},
  spec: {schedule: "CRON_TZ=UTC 30 15 * * *", useOwnerReferencesInBackup: true, template: {ttl: 24h}}}`,
			wantSlots: "[11-14T15:30Z x]",
			says:      []string{"ttl: 24h", "--cascade=orphan"},
			neverSays: "deletionPolicy",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := runUpkeep(t, test.source+"\n---\n"+night, "import", "-f", "-", "--time-zone", "Asia/Shanghai")
			expectContains(t, got.String(), test.says...)
			if got.exitCode != 0 || strings.Contains(got.String(), test.neverSays) {
				t.Errorf("want exit 0 and no %q, got:\n%s", test.neverSays, got)
			}
			slots := plannedSlots(t, got.stdout, "plan", "-f", "-", "--from", "2026-11-14T15:00:00Z", "--for", "2h")
			if fmt.Sprint(slots) != test.wantSlots {
				t.Errorf("got slots %v, want %s, from:\n%s", slots, test.wantSlots, got)
			}
		})
	}
}

func TestImportRefusesWhatItCannotCarryOver(t *testing.T) {
	sourceByMessage := map[string]string{
		"every day": cronHPA(`excludeDates: ["* * 0-6 * * *"],
  jobs: [{name: a, schedule: "@daily", targetSize: 1}]`),
		"both day fields": cronHPA(`jobs: [{name: a, schedule: "0 0 8 */2 * MON", targetSize: 1}]`),
		"did you mean":    `{apiVersion: velero.io/v1, kind: schedule}`,
	}
	for message, source := range sourceByMessage {
		got := runUpkeep(t, source, "import", "-f", "-", "--time-zone", "UTC")
		expectContains(t, got.stderr, message)
		if got.stdout != "" || got.exitCode != 1 {
			t.Errorf("want no policy and exit 1 for %s, got:\n%s", source, got)
		}
	}
}

func TestImportGoesOnPastABadObject(t *testing.T) {
	bad := cronHPA(`jobs: [{name: a, schedule: "0 8", targetSize: 1}]`)
	good := nebulaCronBackup(`schedule: "@daily"`)
	got := runUpkeep(t, bad+"\n---\n"+good, "import", "-f", "-", "--time-zone", "UTC")
	expectContains(t, got.String(), "kind: BackupSchedule", "is left out", "has 2 fields", "exit 1")
}
