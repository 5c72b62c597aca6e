package backup

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
)

// A kind says how backups of one kind are judged and deleted. The hooks are for its exceptions.
type kind struct {
	nameLimit         int
	succeeded, failed match
	cause, finished   field // why it failed; when it ended
	expires           field // when its own operator deletes it
	// harmless says that one past its timeout is not in the way of the next, and is left alone.
	harmless bool
	// shared says that other clusters see the backups, and that only a request deletes one: see velero.go.
	shared bool

	// prepare edits a new backup's spec.
	prepare func(spec map[string]any, p *plan)
	// caveat says what pruning cannot do for backups with that spec.
	caveat func(spec map[string]any) string
	// id is what a later backup's base names; both are empty for a kind without incrementals.
	id, base field
	// snapshots returns the selector of the VolumeSnapshots that hold a backup's data, if any do.
	snapshots func(o *object) string
}

const trueConditions field = `.status.conditions[?(@.status=="True")]`

var volumeSnapshots = kube.Resource{Group: "snapshot.storage.k8s.io", Version: "v1", Kind: "VolumeSnapshot", Plural: "volumesnapshots"}

var builtIn = map[schema.GroupKind]kind{
	kube.Jobs.GroupKind(): {
		nameLimit: 63,
		succeeded: match{trueConditions + ".type", []string{"Complete"}},
		failed:    match{trueConditions + ".type", []string{"Failed"}},
		cause:     `.status.conditions[?(@.type=="Failed")]['reason','message']`,
		finished:  ".status.completionTime",
		// The TTL would erase the history, perhaps before we saw the outcome.
		prepare: func(spec map[string]any, _ *plan) { delete(spec, "ttlSecondsAfterFinished") },
		caveat: func(map[string]any) string {
			return "pruning deletes only the Job and its pods; what the Job stored needs a retention of its own"
		},
	},
	volumeSnapshots.GroupKind(): {
		nameLimit: 253,
		succeeded: match{".status.readyToUse", []string{"true"}}, // it never fails: its controller retries
		cause:     ".status.error.message",
		finished:  ".status.creationTime",
		harmless:  true,
	},
	{Group: deleteRequests.Group, Kind: "Backup"}: {
		nameLimit: 63,
		succeeded: match{".status.phase", []string{"Completed"}},
		failed:    match{".status.phase", []string{"Failed", "FailedValidation", "PartiallyFailed"}},
		cause:     ".status['phase','failureReason','validationErrors']",
		finished:  ".status.completionTimestamp",
		expires:   ".status.expiration",
		harmless:  true, // or at least beyond us: Velero refuses to delete a running backup
		shared:    true,
		prepare:   veleroTTL,
		caveat:    veleroCaveat,
	},
	{Group: "postgresql.cnpg.io", Kind: "Backup"}: {
		nameLimit: 63,
		succeeded: match{".status.phase", []string{"completed"}},
		failed:    match{".status.phase", []string{"failed"}},
		cause:     ".status['phase','error']",
		finished:  ".status.stoppedAt",
		caveat: func(spec map[string]any) string {
			if spec["method"] == "volumeSnapshot" {
				return ""
			}
			return "pruning deletes only the Backup object; the object store is left to the Cluster's own retention"
		},
		snapshots: func(o *object) string {
			if field(".spec.method").text(o.fields) != "volumeSnapshot" {
				return ""
			}
			return "cnpg.io/backupName=" + o.Name
		},
	},
	{Group: "apps.nebula-graph.io", Kind: "NebulaBackup"}: {
		nameLimit: 51,
		succeeded: match{trueConditions + ".type", []string{"Complete"}}, // its phase goes blank mid-run
		failed:    match{trueConditions + ".type", []string{"Failed", "Invalid"}},
		cause:     trueConditions + ".message",
		finished:  ".status.timeCompleted",
		id:        ".status.backupName",
		base:      ".spec.config.baseBackupName",
		caveat: func(spec map[string]any) string {
			if spec["cleanBackupData"] == true {
				return ""
			}
			return "pruning deletes only the NebulaBackup object; set cleanBackupData: true in the template to remove its data too"
		},
	},
}

// kindOf returns the row for a schedule's template, with the schedule's own outcome if it has one.
func kindOf(spec *v1alpha1.BackupScheduleSpec) (k kind, err error) {
	k, known := builtIn[templateKind(spec).GroupKind()]
	if !known {
		k.nameLimit = 63
	}
	if spec.Outcome == nil {
		if !known {
			err = fmt.Errorf("kind %s is not built in; set outcome to say when one has succeeded", templateKind(spec).GroupKind())
		}
		return k, err
	}
	var errs [2]error
	k.succeeded, errs[0] = newMatch("outcome.succeeded", spec.Outcome.Succeeded)
	if spec.Outcome.Failed != nil {
		k.failed, errs[1] = newMatch("outcome.failed", *spec.Outcome.Failed)
		k.cause = cmp.Or(k.cause, k.failed.field)
	}
	return k, errors.Join(errs[:]...)
}

func templateKind(spec *v1alpha1.BackupScheduleSpec) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(spec.Template.APIVersion, spec.Template.Kind)
}
