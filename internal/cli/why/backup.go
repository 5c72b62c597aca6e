package why

import (
	"context"
	"fmt"
	"strings"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/shell"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// ofBackup asks what `backups` would.
func (q question) ofBackup(ctx context.Context) ([]Answer, error) {
	name, isBackup := q.object.Labels[v1alpha1.LabelSchedule]
	if !isBackup {
		return nil, nil
	}
	schedules, err := backups.ObserveSchedules(ctx, q.Cluster, "")
	if err != nil {
		return nil, err
	}
	for _, s := range schedules {
		if s.Resource.GroupKind() != q.ref.GroupKind() {
			continue
		}
		list, err := backups.Of(s, q.now)
		if err != nil && s.Name == name {
			return nil, fmt.Errorf("the backups of BackupSchedule %s are not known: %w", name, err)
		}
		for _, b := range list {
			if b.Name == q.ref.Name {
				return []Answer{q.describeBackup(b)}, nil
			}
		}
	}
	return []Answer{{State: "is a backup that stays", Cause: "no BackupSchedule has it any more; it was made by " + name}}, nil
}

func (q question) describeBackup(b backups.Backup) Answer {
	a := Answer{
		State: fmt.Sprintf("is a backup of %s, with outcome %s", instant.Format(b.Started), b.Outcome),
		Cause: strings.TrimSuffix(fmt.Sprintf("BackupSchedule %s: %s; %s", b.Schedule, b.Reason, b.Message), "; "),
		Next:  "it stays for at least 35 days",
	}
	if b.Verified {
		a.State += ", and verified"
	}
	if !b.Goes.IsZero() {
		a.Next, a.NextTime = "it is pruned, if the backups to come succeed", b.Goes
		a.Command = shell.Command{"kubectl", "label", "-n", q.Namespace, q.name(), v1alpha1.Keep + "=true", shell.FieldManager}.String()
	}
	return a
}

// ofData asks what `backups --coverage` would.
func (q question) ofData(ctx context.Context) ([]Answer, error) {
	if q.ref.Resource != kube.PVCs {
		return nil, nil
	}
	lines, err := backups.ReadCoverage(ctx, q.Cluster)
	for _, line := range lines {
		if line.Kind != q.ref.Kind || line.Name != q.ref.Name {
			continue
		}
		a := Answer{State: "has backup state " + line.State, Cause: line.Why}
		if line.LastSuccess != nil {
			a.Cause = strings.TrimSuffix(fmt.Sprintf("BackupSchedule %s last backed it up at %s; %s",
				line.Schedule, instant.Format(*line.LastSuccess), line.Why), "; ")
		}
		return []Answer{a}, nil
	}
	return nil, err
}
