// Package kinds names, builds, reads and deletes the backups of each kind.
// The rest of backup sees only a Series of Backups, whatever their kind.
package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
)

// An Adapter says how backups of one kind are made, judged and deleted.
// Only NameLimit and succeeded must be set; the rest is for a kind's exceptions.
type Adapter struct {
	// resource is set for a kind that every API server has, and that therefore needs no discovery.
	resource  kube.Resource
	NameLimit int
	// gather reads the backups in their own Go type, which is many times faster. A schedule's own outcome rules it out.
	gather func(ctx context.Context, c *kube.Client, queries []kube.Query, ownerOf ownerFinder) kube.Gathered[*ownedBackup]

	succeeded, failed fieldpath.Match
	// succeededAsBuiltIn is the row's own succeeded, where a schedule's outcome has replaced that.
	succeededAsBuiltIn fieldpath.Match
	// stuck holds for one that has failed, and that keeps its operator from making another until it is deleted.
	stuck fieldpath.Match
	// beingDeleted holds for one whose operator has begun to delete it.
	beingDeleted fieldpath.Match
	// cause says why it failed, finished when it ended, and expires when its own operator deletes it.
	cause, finished, Expires fieldpath.Path
	// cut is set once no later write can get into it, where that is before it has succeeded.
	cut fieldpath.Path
	// problem is an error that its operator retries.
	problem fieldpath.Path
	// id is what a later backup's base names. Both are empty for a kind without incrementals.
	id, base fieldpath.Path
	// restoreID is what a restore names it by, where that is not its id or its name. restoreSize is that of its volume.
	restoreID, restoreSize fieldpath.Path

	// SendsEvents says that a source reports its changes, so that it is seldom polled.
	SendsEvents bool
	// OverdueIsHarmless says that one past its timeout is not in the way of the next. kindOf takes it from the catalog.
	OverdueIsHarmless bool
	// CannotDeleteRunning says that its operator refuses to.
	CannotDeleteRunning bool
	// IsSyncedFromBucket says that its operator creates the objects again from their data, in any cluster and without later labels.
	IsSyncedFromBucket bool

	// check finds what is wrong with a template's spec.
	check func(spec map[string]any) error
	// prepare edits a new backup's spec.
	prepare func(spec map[string]any)
	// caveat says what pruning cannot do for backups with that spec.
	caveat func(spec map[string]any) string
	// OtherExpiry says how else than by pruning the data of backups with that spec can go.
	OtherExpiry func(spec map[string]any) string
	// readMore fills in the fields of a Backup that only this kind has.
	readMore func(b *Backup, fields map[string]any)
	// restores are the kinds of object that read from a backup.
	restores []restoreKind
	// observeMore reads what else there is to know, for all schedules of the kind.
	observeMore func(ctx context.Context, c *kube.Client, schedules []*Series)
	// delete replaces the plain deletion.
	delete func(ctx context.Context, c *kube.Client, ref kube.Ref, b Backup) error
}

const (
	phase          fieldpath.Path = ".status.phase"
	trueConditions fieldpath.Path = `.status.conditions[?(@.status=="True")]`
	restoreSize    fieldpath.Path = ".status.restoreSize"
	sourcePVC      fieldpath.Path = ".spec.source.persistentVolumeClaimName"
)

var volumeSnapshots = catalog.VolumeSnapshots.Resource

// BuiltIn has the adapter of each kind that needs no outcome in the spec.
var BuiltIn = map[schema.GroupKind]Adapter{
	kube.Jobs.GroupKind(): {
		resource:    kube.Jobs,
		NameLimit:   63,
		gather:      gatherJobs,
		succeeded:   fieldpath.OneOf(trueConditions+".type", "Complete"),
		failed:      fieldpath.OneOf(trueConditions+".type", "Failed"),
		cause:       `.status.conditions[?(@.type=="Failed")]['reason','message']`,
		finished:    ".status.completionTime",
		SendsEvents: true,
		prepare: func(spec map[string]any) {
			delete(spec, "ttlSecondsAfterFinished") // it would erase the history, perhaps before we saw the outcome
		},
		caveat: func(map[string]any) string {
			return "pruning deletes only the Job and its pods; what the Job stored needs a retention of its own"
		},
		OtherExpiry: func(map[string]any) string {
			return "whatever expires what the Jobs store must spare it too"
		},
		delete: deleteJob,
	},
	volumeSnapshots.GroupKind(): {
		NameLimit:   253,
		succeeded:   fieldpath.OneOf(".status.readyToUse", "true"), // it never fails, since its controller retries
		cause:       ".status.error.message",
		problem:     ".status.error.message",
		finished:    ".status.creationTime",
		cut:         ".status.creationTime",
		restoreSize: restoreSize,
		restores:    []restoreKind{pvcsFromSnapshots},
	},
	catalog.VolumeGroupSnapshots.GroupKind(): {
		NameLimit:   253,
		succeeded:   fieldpath.OneOf(".status.readyToUse", "true"),
		cause:       ".status.error.message",
		problem:     ".status.error.message",
		finished:    ".status.creationTime",
		cut:         ".status.creationTime",
		restores:    []restoreKind{pvcsFromSnapshots},
		observeMore: observeMembers,
	},
	catalog.VeleroBackups.GroupKind(): {
		NameLimit:           63,
		succeeded:           fieldpath.OneOf(phase, "Completed"),
		failed:              fieldpath.OneOf(phase, "Failed", "FailedValidation", "PartiallyFailed"),
		beingDeleted:        fieldpath.OneOf(phase, "Deleting"),
		cause:               ".status['phase','failureReason','validationErrors']",
		finished:            ".status.completionTimestamp",
		Expires:             ".status.expiration",
		CannotDeleteRunning: true,
		IsSyncedFromBucket:  true,
		check:               checkVeleroTTL,
		prepare:             setVeleroTTL,
		caveat:              veleroCaveat,
		OtherExpiry:         veleroCaveat,
		readMore:            readVeleroBackup,
		restores:            []restoreKind{veleroRestores},
		observeMore:         observeDeleteRequests,
		delete:              requestVeleroDeletion,
	},
	catalog.PostgresBackups.GroupKind(): {
		NameLimit: 63,
		succeeded: fieldpath.OneOf(phase, "completed"),
		failed:    fieldpath.OneOf(phase, "failed"),
		stuck:     fieldpath.OneOf(phase, "walArchivingFailing", "invalid backup definition"),
		restores:  []restoreKind{recoveringClusters, pvcsFromSnapshots}, // its snapshot has the backup's name
		cause:     ".status['phase','error']",
		finished:  ".status.stoppedAt",
		restoreID: ".status.backupId",
		OtherExpiry: func(spec map[string]any) string {
			if spec["method"] == "volumeSnapshot" {
				return ""
			}
			return "the retentionPolicy of its object store can still delete its data"
		},
		caveat: func(spec map[string]any) string {
			if spec["method"] == "volumeSnapshot" {
				return ""
			}
			return "pruning deletes only the Backup object; the object store is left to the Cluster's own retention"
		},
		readMore:    readPostgresBackup,
		observeMore: observeFencing,
		delete:      deleteWithSnapshots,
	},
	catalog.NebulaBackups.GroupKind(): {
		NameLimit:   51,
		succeeded:   fieldpath.OneOf(trueConditions+".type", "Complete"), // its phase goes blank in mid-run
		failed:      fieldpath.OneOf(trueConditions+".type", "Failed", "Invalid"),
		cause:       trueConditions + ".message",
		finished:    ".status.timeCompleted",
		id:          ".status.backupName",
		base:        ".spec.config.baseBackupName",
		observeMore: observeIncrementals,
		restores:    []restoreKind{nebulaRestores},
		caveat: func(spec map[string]any) string {
			if spec["cleanBackupData"] == true {
				return ""
			}
			return "pruning deletes only the NebulaBackup object; " +
				"set cleanBackupData: true in the template to remove its data too"
		},
	},
}

// Of returns the row for a schedule's template, with the schedule's own outcome if it has one.
func Of(spec *v1alpha1.BackupScheduleSpec) (Adapter, error) {
	name := TemplateKind(spec).GroupKind()
	k, isBuiltIn := BuiltIn[name]
	if !isBuiltIn {
		k = Adapter{NameLimit: 63}
	}
	k.OverdueIsHarmless = catalog.Of(name).OverdueIsHarmless
	if spec.Outcome == nil && !isBuiltIn {
		return k, fmt.Errorf("kind %s is not built in; set outcome to say when one has succeeded", name)
	}
	if spec.Outcome == nil {
		return k, nil
	}
	var succeededErr, failedErr error
	k.succeededAsBuiltIn = k.succeeded
	k.succeeded, succeededErr = fieldpath.ParseMatch("outcome.succeeded", spec.Outcome.Succeeded)
	if spec.Outcome.Failed != nil {
		k.failed, failedErr = fieldpath.ParseMatch("outcome.failed", *spec.Outcome.Failed)
		k.cause = cmp.Or(k.cause, k.failed.Field)
	}
	return k, errors.Join(succeededErr, failedErr)
}

// TemplateKind returns the kind of a schedule's backups.
func TemplateKind(spec *v1alpha1.BackupScheduleSpec) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(spec.Template.APIVersion, spec.Template.Kind)
}

// IsCutEarly reports whether its backups stop taking in writes long before they end, as snapshots do.
func (k Adapter) IsCutEarly() bool {
	return k.cut != ""
}
