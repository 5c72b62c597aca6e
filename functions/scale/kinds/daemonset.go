package kinds

import (
	appsv1 "k8s.io/api/apps/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// asleepLabel is one that no node has. A DaemonSet that asks for it has nowhere to run.
const asleepLabel = "upkeep.dev/asleep"

var nodeSelectorPath = kube.FieldPath{"spec", "template", "spec", "nodeSelector"}

// DaemonSets sleep by a node selector.
var DaemonSets = &Kind{
	Resource: kube.DaemonSets,
	Measure:  sizing.WithSwitch(sizing.Fixed, `"true"`, "asleep"),
	// A node selector has one owner as a whole.
	fields: sizeFields{off: nodeSelectorPath},
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{spec: nest(nodeSelectorPath[1:], map[string]*string{asleepLabel: textOf(to.Switch)})}
	},
	reader: readAs(func(d *appsv1.DaemonSet, o *Object) {
		o.Size.Switch = switchIn(d.Spec.Template.Spec.NodeSelector, asleepLabel, "true")
		// `kubectl rollout undo` can bring the selector back without our labels. It is ours all the same.
		o.switchIsOurs = true
		isCurrent := d.Status.ObservedGeneration >= d.Generation
		o.IsReady = isCurrent && d.Status.NumberAvailable >= d.Status.DesiredNumberScheduled
		o.HasPods = d.Status.CurrentNumberScheduled+d.Status.NumberMisscheduled > 0
	}),
}
