package importer

import (
	"strconv"

	"upkeep.dev/upkeep/internal/cli/importer/downscaler"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/shell"
	"upkeep.dev/upkeep/internal/kube"
)

// This file takes workloads from a downscaler that may go on running for others.
//
// They are excluded, and the downscaler wakes whatever is excluded and still has its original-replicas. So a
// workload that fell asleep after the import, or whose original no label can say, is not left at 0.

func (d *downscalerImport) release(kind kube.Resource, object *manifest.Object, more ...string) {
	command := kubectl("annotate", kind, object, shell.FieldManager, "--overwrite",
		downscaler.Exclude+"=true", downscaler.UpscaleExcluded+"=true")
	d.Switch.release = append(d.Switch.release, append(command, more...))
	d.Switch.hasDownscaler = true
}

func (d *downscalerImport) takeOver(workload *manifest.Object) {
	kind := workloadKindOf(workload)
	annotations := downscalerAnnotations(workload)
	original, isHeld := heldOriginal(workload)
	if save, hasLabels := saveOriginal(workload, original); isHeld && hasLabels {
		d.Switch.carryOver = append(d.Switch.carryOver, save)
		d.release(kind, workload, downscaler.OriginalReplicas+"-")
		return
	}
	if isHeld {
		d.Switch.wokenByDownscaler = append(d.Switch.wokenByDownscaler, kind.Of(workload).String())
	}
	if len(annotations) > 0 {
		d.release(kind, workload)
	}
}

func (d *downscalerImport) warnIfHeld(workload *manifest.Object) {
	if _, isHeld := heldOriginal(workload); isHeld {
		d.on(workload).warn("the downscaler holds its original size, %.20q, and no policy takes it over; "+
			"have it woken before you remove the downscaler", downscalerAnnotations(workload)[downscaler.OriginalReplicas])
	}
}

// heldOriginal returns the size that the downscaler would give back. One that cannot be read is empty.
func heldOriginal(workload *manifest.Object) (original sizeSpec, isHeld bool) {
	text, isHeld := downscalerAnnotations(workload)[downscaler.OriginalReplicas]
	current := sizeOf(workload)
	number, err := strconv.ParseInt(text, 10, 32)
	switch kind := workloadKindOf(workload); {
	case kind == kube.CronJobs:
		// kube-downscaler writes 1 for one that was running, and GoKubeDownscaler whether it was suspended.
		wasRunning := text == "1" || text == "false"
		return sizeSpec{Suspend: new(false)}, wasRunning && current.isAsleep()
	case err != nil:
		return sizeSpec{}, isHeld
	case kind == kube.Autoscalers:
		return sizeSpec{MinReplicas: new(int32(number)), MaxReplicas: current.MaxReplicas}, number > 0
	case current.Replicas != nil:
		// One that someone has brought back to that size, or beyond it, has the size that they want.
		return sizeSpec{Replicas: new(int32(number))}, int32(number) > *current.Replicas
	}
	return sizeSpec{}, true
}
