package recover

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/pkg/kmap"

	"upkeep.dev/upkeep/api/v1alpha1"
	backupkinds "upkeep.dev/upkeep/functions/backup/kinds"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

func (r recovery) claim(ctx context.Context) (*unstructured.Unstructured, error) {
	original, err := r.findOriginal(ctx, kube.PVCs, r.text(".spec.source.persistentVolumeClaimName"))
	if err != nil {
		return nil, err
	}
	size := r.text(".status.restoreSize")
	if size == "" || size == "0" { // not every driver says
		size = fieldpath.Path(".spec.resources.requests.storage").Text(original.Fields)
	}
	if size == "" {
		r.warn("the size of %s is not known; set the claim's storage to that of the original", r.backup.Name)
	}
	spec := fields{
		"accessModes": []string{"ReadWriteOnce"},
		"resources":   fields{"requests": fields{"storage": cmp.Or(size, "1Gi")}},
		"dataSource":  fields{"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": r.backup.Name},
	}
	originalSpec := specOf(original)
	for _, key := range []string{"accessModes", "storageClassName", "volumeMode", "volumeAttributesClassName"} {
		if value, isSet := originalSpec[key]; isSet {
			spec[key] = value
		}
	}
	claim, err := r.newObject(ctx, kube.PVCs, spec)
	if err != nil {
		return nil, err
	}
	if set := r.labelsLike(original); len(set) > 0 {
		claim.SetLabels(set)
	}
	return claim, nil
}

// labelsLike returns the original's labels, so that the schedule backs up the new claim too.
// It leaves out those by which a GitOps controller would take the new claim for its own, and delete it.
func (r recovery) labelsLike(original *fieldpath.Object) map[string]string {
	set := kmap.Filter(original.Labels, func(key string) bool {
		isArgos := key == "argocd.argoproj.io/instance" || key == policy.InstanceLabel && policy.IsTrackedByArgo(original)
		return isArgos || strings.Contains(key, ".toolkit.fluxcd.io/") || key == v1alpha1.LabelAnnounced
	})
	spec := cmp.Or(r.schedule.Spec.ClaimSelector, backupkinds.GroupSelector(r.schedule.Spec.Template))
	if spec == nil {
		return set
	}
	maps.Copy(set, spec.MatchLabels) // the original may be gone
	if selector, _ := policy.Selector("claimSelector", spec); !selector.Matches(labels.Set(set)) {
		r.warn("claimSelector does not match %s; add labels so that it is backed up", r.newName)
	}
	return set
}
