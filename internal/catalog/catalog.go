// Package catalog has one row for each kind that Upkeep knows: where the API serves it, and what each function may do with it.
//
// `make generate` writes the functions' rights to these kinds, the opt-in roles in config/kinds, the chart's built-in names
// and the tables of the admission policies from these rows. How a function reads and writes a kind is in that function.
package catalog

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/kube"
)

// A Kind is one row.
type Kind struct {
	// Resource has no version for a kind that is read in whichever the cluster prefers.
	kube.Resource
	Scale, Cleanup, Backup Rights

	// Resizing is set for a kind that scale knows.
	Resizing *Resizing
	// IsBackup says that a BackupSchedule's template may be of this kind, without an outcome.
	IsBackup bool
	// OverdueIsHarmless says that a backup past its timeout is not in the way of the next, and is left to run.
	OverdueIsHarmless bool
}

// Rights are those of one function.
type Rights struct {
	Verbs []string
	// OptIn is the built-in name under which an install grants them. If it is empty, every install does.
	OptIn string
	// AlsoLists are the other kinds that the function must list to work on this one.
	AlsoLists []kube.Resource
	// ListsBackups adds all kinds of backup to those.
	ListsBackups bool
}

// Resizing is what scale writes to a kind. An admission policy refuses all else.
type Resizing struct {
	// Fields are at the top of the spec: one, or a minimum and then a maximum.
	Fields []string
	// Switch leads from the top to the field by which it sleeps, in the spec or among the annotations.
	Switch []string
	// Annotations are any others.
	Annotations []string
	// MarksPrefix, if set, makes annotations of Upkeep's labels, with this in place of upkeep.dev/.
	MarksPrefix string
	// HasReplicas says that it has /scale, and may have an autoscaler.
	HasReplicas bool
	// SleepsByAnnotation says that going to 0 takes more than /scale.
	SleepsByAnnotation bool
	// Parts is the kind whose objects are resized in place of this one's, if there is one.
	Parts *Kind
}

// All has every row.
var All []*Kind

func add(k Kind) *Kind {
	All = append(All, &k)
	return &k
}

// Of returns the row of a kind, or an empty one.
func Of(name schema.GroupKind) *Kind {
	for _, k := range All {
		if k.GroupKind() == name {
			return k
		}
	}
	return &Kind{}
}

// Backups returns the kinds of backup that are built in.
func Backups() []*Kind {
	var kinds []*Kind
	for _, k := range All {
		if k.IsBackup {
			kinds = append(kinds, k)
		}
	}
	return kinds
}
