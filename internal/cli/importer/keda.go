package importer

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/kube"
)

// The old tools pause a ScaledObject, and their manuals have its workload excluded or given the same schedule.
// In Upkeep the two are one target, so an exception for the workload would keep the ScaledObject awake too.
// Where they only resize the workload, KEDA undoes that, so it has never slept.

var scaledObjects = catalog.ScaledObjects.Resource

func isScaledObject(object *manifest.Object) bool {
	return kindOf(object) == scaledObjects.GroupKind()
}

// drivenBy returns a ScaledObject's workload, or a stand-in with its kind and name if the sources lack it.
func (in *importer) drivenBy(scaled *manifest.Object) *manifest.Object {
	ref, _, _ := unstructured.NestedStringMap(scaled.Object, "spec", "scaleTargetRef")
	standIn := &manifest.Object{}
	standIn.SetAPIVersion(cmp.Or(ref["apiVersion"], kube.Deployments.TypeMeta().APIVersion))
	standIn.SetKind(cmp.Or(ref["kind"], kube.Deployments.Kind))
	standIn.SetNamespace(scaled.GetNamespace())
	standIn.SetName(ref["name"])
	return cmp.Or(in.byName[nameOf(standIn)], standIn)
}

// takeOutDriven leaves each ScaledObject to speak for its workload.
// It returns the workloads that the namespace's policy must except, and those that the default schedule must spare.
func (d *downscalerImport) takeOutDriven(n *downscaledNamespace, whole *sharedSchedule) (excepted, spared []*manifest.Object) {
	for _, scaled := range slices.Clone(n.workloads) {
		if !isScaledObject(scaled) {
			continue
		}
		driven := d.drivenBy(scaled)
		hasRules := len(d.scheduleOfWorkload(driven, n).spec.Rules) > 0
		n.workloads = slices.DeleteFunc(n.workloads, func(w *manifest.Object) bool { return w == driven })
		if whole.selects(driven) && !whole.selects(scaled) {
			excepted = append(excepted, driven)
		}
		_, isHeld := heldOriginal(driven)
		switch sleeps := len(d.scheduleOfWorkload(scaled, n).spec.Rules) > 0; {
		case sleeps && d.Cluster != nil && (isHeld || hasRules):
			d.release(workloadKindOf(driven), driven)
		case !sleeps && hasRules && downscalerAnnotations(driven).HaveASetting():
			advice := "to have it sleep, list ScaledObject " + scaled.GetName() + " in a policy"
			d.on(driven).leaveOut(errors.New("KEDA undoes each resize of it; " + advice))
		case !sleeps && hasRules:
			d.on(scaled).warn("its workload does not sleep, as before, since KEDA undid each resize")
		case !sleeps && downscalerAnnotations(driven).HaveASetting():
			spared = append(spared, driven)
		}
	}
	return excepted, spared
}

// drivesOneExcludedByName finds a ScaledObject that needs a policy of its own, since the shared one excepts its workload.
func (d *downscalerImport) drivesOneExcludedByName(object *manifest.Object) bool {
	return isScaledObject(object) && d.isExcludedByName(d.drivenBy(object))
}

// joinDriven corrects a SleepInfo's exceptions for the workloads that KEDA scales.
func (c *conversion) joinDriven(targets []v1alpha1.Target) {
	for _, scaled := range c.Objects {
		if !isScaledObject(scaled) || scaled.GetNamespace() != c.source.GetNamespace() {
			continue
		}
		driven := c.drivenBy(scaled)
		exception := v1alpha1.Exception{Name: driven.GetName()}
		for i, t := range targets {
			switch {
			case t.Kind != driven.GetKind() || t.Selector == nil:
			case isTargeted(scaled, targets):
				targets[i].Except = slices.DeleteFunc(t.Except, func(e v1alpha1.Exception) bool { return e == exception })
			case isTargeted(driven, targets):
				targets[i].Except = append(targets[i].Except, exception)
				c.warn("%s %s does not sleep, as before, since KEDA undid each resize", driven.GetKind(), driven.GetName())
			}
		}
	}
}
