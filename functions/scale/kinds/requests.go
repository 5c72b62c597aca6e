package kinds

import (
	"cmp"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/functions/scale/sizing"
)

// PodRequests are what one pod asks for. They serve only the savings.
type PodRequests struct {
	Cores, Gibibytes float64
}

// mostRequested is more cores, or GiB, than any node has. A pod that asks for more never runs, and frees nothing.
const mostRequested = 1e5

// requestsOfPod counts the containers that run for as long as the pod does, unless the pod has requests of its own.
func requestsOfPod(pod *corev1.PodSpec) PodRequests {
	var sum PodRequests
	add := func(c *corev1.Container) {
		one := requestsIn(c.Resources)
		sum = PodRequests{Cores: sum.Cores + one.Cores, Gibibytes: sum.Gibibytes + one.Gibibytes}
	}
	for i := range pod.Containers {
		add(&pod.Containers[i])
	}
	for i, c := range pod.InitContainers {
		if isSidecar := ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways; isSidecar {
			add(&pod.InitContainers[i])
		}
	}
	own := requestsIn(corev1.ResourceRequirements{Requests: ptr.Deref(pod.Resources, corev1.ResourceRequirements{}).Requests})
	return PodRequests{Cores: cmp.Or(own.Cores, sum.Cores), Gibibytes: cmp.Or(own.Gibibytes, sum.Gibibytes)}
}

// requestsIn takes a limit where there is no request, as Kubernetes does.
func requestsIn(resources corev1.ResourceRequirements) PodRequests {
	amount := func(name corev1.ResourceName, unit float64) float64 {
		quantity, isRequested := resources.Requests[name]
		if !isRequested {
			quantity = resources.Limits[name]
		}
		if value := quantity.AsApproximateFloat64() / unit; value > 0 && value < mostRequested {
			return value
		}
		return 0
	}
	return PodRequests{Cores: amount(corev1.ResourceCPU, 1), Gibibytes: amount(corev1.ResourceMemory, 1<<30)}
}

// customResources are those of a custom resource. Its schema may let through a quantity
// that takes minutes to parse, or a value that fails the whole list, so they are read as they come.
type customResources struct {
	Requests map[corev1.ResourceName]any `json:"requests"`
	Limits   map[corev1.ResourceName]any `json:"limits"`
}

var plainQuantity = regexp.MustCompile(`^[0-9.]{1,20}[A-Za-z]{0,2}$`)

func (r customResources) parsed() corev1.ResourceRequirements {
	parse := func(values map[corev1.ResourceName]any) corev1.ResourceList {
		list := corev1.ResourceList{}
		for name, value := range values {
			text := fmt.Sprint(value)
			if plainQuantity.MatchString(text) {
				list[name], _ = resource.ParseQuantity(text) // what cannot be read counts as 0
			}
		}
		return list
	}
	return corev1.ResourceRequirements{Requests: parse(r.Requests), Limits: parse(r.Limits)}
}

// FreedPods leaves out what someone else has done since: as much as Upkeep has freed, and as is still free.
func (o *Object) FreedPods() int64 {
	// A CronJob has no replicas, and a DaemonSet that sleeps does not say how many it would have.
	if !o.HasSaved || o.Measure.OnlySleeps() || o.DamagedLabel != "" {
		return 0
	}
	if o.ViaScale {
		return PodsAt(o.Saved) - PodsAt(o.ResizedTo) // its size has not been read
	}
	original := PodsAt(o.Original())
	return savings.NearerZero(original-PodsAt(o.ResizedTo), original-PodsAt(o.Size))
}

// PodsAt returns the fewest pods that a workload of that size has.
func PodsAt(size sizing.Size) int64 {
	if size.Switch.Off {
		return 0
	}
	return int64(size.Min)
}
