package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// hibernation is the name of CloudNativePG's annotation, and of the condition that says that the pods are gone.
const hibernation = "cnpg.io/hibernation"

type postgresCluster struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		postgresSize
		Resources customResources `json:"resources"`
	} `json:"spec"`
	Status struct {
		ReadyInstances int32      `json:"readyInstances"`
		Conditions     conditions `json:"conditions"`
	} `json:"status"`
}

type postgresSize struct {
	Instances int32 `json:"instances"`
}

// PostgresClusters cannot have 0 instances, so they hibernate.
var PostgresClusters = &Kind{
	Resource: catalog.PostgresClusters.Resource,
	Measure:  sizing.WithSwitch(sizing.Replicas, `"on"`, "hibernated"),
	fields: sizeFields{
		min: kube.FieldPath{"spec", "instances"},
		max: kube.FieldPath{"spec", "instances"},
		off: annotationPath(hibernation),
	},
	write: func(_ *Object, to sizing.Size) sizePatch {
		return sizePatch{spec: postgresSize{Instances: to.Max}, annotations: map[string]*string{hibernation: textOf(to.Switch)}}
	},
	reader: readAs(func(c *postgresCluster, o *Object) {
		o.Size = sizing.Exactly(c.Spec.Instances)
		o.Size.Switch = switchIn(c.Annotations, hibernation, "on")
		o.Requests = requestsIn(c.Spec.Resources.parsed())
		o.HasPods = c.Status.Conditions.statusOf(hibernation) != "True"
		o.IsReady = o.HasPods && c.Status.ReadyInstances >= c.Spec.Instances
	}),
}
