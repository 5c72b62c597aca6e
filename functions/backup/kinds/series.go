package kinds

import (
	"errors"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
)

// ParseKind finds the adapter for the template, and checks the template by it.
func (s *Series) ParseKind() (err error) {
	s.Adapter, err = Of(&s.Spec)
	if s.Adapter.base != "" {
		base := s.Adapter.base.Text(map[string]any{"spec": s.TemplateSpec()})
		s.NeededBases[base] = "the template"
	}
	if s.Adapter.check != nil {
		err = errors.Join(err, s.Adapter.check(s.TemplateSpec()))
	}
	return err
}

// TemplateSpec returns a copy that may be edited.
func (s *Series) TemplateSpec() map[string]any {
	var spec map[string]any
	_ = kjson.Unmarshal(s.Spec.Template.Spec.Raw, &spec) // the schema holds it to an object, if it is there at all
	if spec == nil {
		return map[string]any{}
	}
	return spec
}

// Caveat says what pruning cannot do for the schedule's backups, or how else they can expire.
func (s *Series) Caveat() string {
	if s.Adapter.caveat == nil {
		return ""
	}
	return s.Adapter.caveat(s.TemplateSpec())
}

// A Series is the backups of one schedule.
type Series struct {
	*v1alpha1.BackupSchedule
	// Invalid says why the schedule does nothing until it is corrected.
	Invalid error
	// Resource is where its backups are served, and Backups are those that it made, newest first.
	Resource kube.Resource
	Backups  []*Backup
	// ReadFault says why they could not be read.
	ReadFault *reconcile.Health

	Adapter Adapter
	// IsPruned says that the schedule has a retention.
	IsPruned, HasHooks bool
	// coldClusters name those of CloudNativePG whose backups fence an instance.
	coldClusters []string
	// cluster is this cluster's identity, for a kind that other clusters see.
	cluster string
	// NeededBases are the IDs that the template, or someone else's backup, builds on, each with which of those does.
	NeededBases map[string]string
	// Restores are, by a backup's name or ID, what is being restored from it. RestoresErr says why there may be more.
	Restores    map[string]string
	RestoresErr error
}

// NewSeries has no kind until ParseKind is called, and no backups until they are read.
func NewSeries(stored *v1alpha1.BackupSchedule) Series {
	resource := kube.Resource{Kind: stored.Spec.Template.Kind}
	return Series{BackupSchedule: stored, Resource: resource, NeededBases: map[string]string{}, Restores: map[string]string{}}
}
