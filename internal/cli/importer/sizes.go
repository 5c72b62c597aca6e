package importer

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/shell"
)

// This file hands Upkeep the original size of a workload that an old tool holds down.

const switchByDay = "apply scale policies while the workloads are awake, or 0 is saved as their original size; " +
	"to switch at night, use --from-cluster"

// sized is a workload, or a patch for one, as far as its size goes.
type sized struct {
	Spec sizeSpec `json:"spec"`
}

type sizeSpec struct {
	Replicas    *int32 `json:"replicas,omitempty"`
	Suspend     *bool  `json:"suspend,omitempty"`
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
}

// sizeOf is for a workload from a cluster, which has checked its fields.
func sizeOf(workload *manifest.Object) sizeSpec {
	var decoded sized
	_ = workload.Into(&decoded)
	return decoded.Spec
}

func (s sizeSpec) isAsleep() bool {
	return ptr.Deref(s.Replicas, 1) == 0 || ptr.Deref(s.Suspend, false)
}

// in returns the size as scale measures it, and whether the spec has that.
func (s sizeSpec) in(measure sizing.Measure) (sizing.Size, bool) {
	switch measure {
	case sizing.Replicas:
		return sizing.Exactly(ptr.Deref(s.Replicas, 0)), s.Replicas != nil
	case sizing.Suspension:
		return sizing.SuspendedIf(ptr.Deref(s.Suspend, false)), s.Suspend != nil
	case sizing.Bounds:
		return sizing.Size{Min: ptr.Deref(s.MinReplicas, 1), Max: ptr.Deref(s.MaxReplicas, 0)}, s.MaxReplicas != nil
	}
	return sizing.Size{}, false
}

// saveOriginal returns the command that labels a workload as if Upkeep had resized it from that original.
// There is none for a kind that sleeps by a switch, or for an original of 0.
func saveOriginal(workload *manifest.Object, original sizeSpec) (_ Command, hasLabels bool) {
	kind := kinds.Of(workloadKindOf(workload))
	saved, hasSaved := original.in(kind.Measure)
	current, hasCurrent := sizeOf(workload).in(kind.Measure)
	if !hasSaved || !hasCurrent || saved.Max <= 0 {
		return nil, false
	}
	labels := sizing.Labels(kind.Measure, sizing.State{ResizedTo: current}.Saving(saved))
	command := kubectl("label", kind.Resource, workload, shell.FieldManager, "--overwrite")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		command = append(command, key+"="+labels[key])
	}
	return command, true
}
