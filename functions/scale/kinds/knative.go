package kinds

import (
	"cmp"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// A change to a Knative Service's template would make a new Revision. So its bounds are set on the Revisions that it has.

const (
	knativePrefix = "autoscaling.knative.dev/"
	minScale      = knativePrefix + "min-scale"
	maxScale      = knativePrefix + "max-scale"
	// activationScale is the size that a Revision starts at. savedActivationScale has the owner's, while that is out of bounds.
	activationScale      = knativePrefix + "activation-scale"
	savedActivationScale = knativePrefix + "upkeep-saved-activation"
)

type knativeService struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Traffic []struct {
			RevisionName string `json:"revisionName"`
		} `json:"traffic"`
	} `json:"status"`
}

type revision struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Containers []struct {
			Resources customResources `json:"resources"`
		} `json:"containers"`
	} `json:"spec"`
	Status struct {
		ActualReplicas int32 `json:"actualReplicas"`
	} `json:"status"`
}

var knativeServices = &Kind{
	Resource: kube.KnativeServices,
	Measure:  Revisions.Measure,
	Parts:    Revisions,
	reader: readAs(func(s *knativeService, o *Object) {
		for _, route := range s.Status.Traffic {
			o.PartsInUse = append(o.PartsInUse, route.RevisionName)
		}
	}),
}

// Revisions hold the bounds of their Knative Service.
var Revisions = &Kind{
	Resource:    catalog.Revisions.Resource,
	Measure:     sizing.OptionalBounds(0, sizing.Size{Max: sizing.NoLimit}),
	MarksPrefix: catalog.Revisions.Resizing.MarksPrefix,
	write: func(o *Object, to sizing.Size) sizePatch {
		bounds := activationWithin(to, o.activationScale)
		if to.Max == sizing.NoLimit {
			to.Max = 0
		}
		bounds[minScale], bounds[maxScale] = nil, nil
		if !to.NoMin {
			bounds[minScale] = new(fmt.Sprint(to.Min))
		}
		if !to.NoMax {
			bounds[maxScale] = new(fmt.Sprint(to.Max))
		}
		return sizePatch{annotations: bounds}
	},
	reader: readAs(readRevision),
}

// activationWithin returns the annotations that keep an activation scale within new bounds, since Serving refuses any other.
func activationWithin(bounds sizing.Size, original int32) map[string]*string {
	annotations := map[string]*string{}
	if original == 0 {
		return annotations
	}
	scale := min(max(original, bounds.Min), bounds.Max)
	annotations[activationScale], annotations[savedActivationScale] = nil, nil
	if scale > 1 { // nor does it take 1, which is the default
		annotations[activationScale] = new(fmt.Sprint(scale))
	}
	if scale != original {
		annotations[savedActivationScale] = new(fmt.Sprint(original))
	}
	return annotations
}

func readRevision(r *revision, o *Object) {
	o.activationScale, _ = readScale(r, activationScale, 0)
	o.activationScale, _ = readScale(r, savedActivationScale, o.activationScale)

	// Serving still reads the older spellings, where the newer are absent.
	var defaults sizing.Size
	defaults.Min, _ = readScale(r, knativePrefix+"minScale", 0)
	defaults.Max, _ = readScale(r, knativePrefix+"maxScale", 0)
	o.Size.Min, o.Size.NoMin = readScale(r, minScale, defaults.Min)
	o.Size.Max, o.Size.NoMax = readScale(r, maxScale, defaults.Max)
	o.Size.Max = cmp.Or(o.Size.Max, sizing.NoLimit)
	defaults.Max = cmp.Or(defaults.Max, sizing.NoLimit)
	o.Measure = sizing.OptionalBounds(0, defaults)

	o.PartOf = &ID{Kind: kube.KnativeServices.GroupKind(), Namespace: r.Namespace, Name: r.Labels["serving.knative.dev/service"]}
	var pod corev1.PodSpec
	for _, c := range r.Spec.Containers {
		pod.Containers = append(pod.Containers, corev1.Container{Resources: c.Resources.parsed()})
	}
	o.Requests = requestsOfPod(&pod)
	o.IsReady = r.Status.ActualReplicas >= o.Size.Min
	o.HasPods = r.Status.ActualReplicas > 0
}

func readScale(r *revision, key string, otherwise int32) (scale int32, isAbsent bool) {
	parsed, err := strconv.ParseInt(r.Annotations[key], 10, 32)
	if err != nil {
		return otherwise, true // Serving refuses a value that is no number, so there is none
	}
	return int32(parsed), false
}
