package scale

import (
	"cmp"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// podRequests are what one pod asks for. They serve only the savings.
type podRequests struct {
	cores, gibibytes float64
}

// mostRequested is more cores, or GiB, than any node has. A pod that asks for more never runs, and frees nothing.
const mostRequested = 1e5

// requestsOfPod counts the containers that run for as long as the pod does, unless the pod has requests of its own.
func requestsOfPod(pod *corev1.PodSpec) podRequests {
	var sum podRequests
	add := func(c *corev1.Container) {
		one := requestsIn(c.Resources)
		sum = podRequests{cores: sum.cores + one.cores, gibibytes: sum.gibibytes + one.gibibytes}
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
	return podRequests{cores: cmp.Or(own.cores, sum.cores), gibibytes: cmp.Or(own.gibibytes, sum.gibibytes)}
}

// requestsIn takes a limit where there is no request, as Kubernetes does.
func requestsIn(resources corev1.ResourceRequirements) podRequests {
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
	return podRequests{cores: amount(corev1.ResourceCPU, 1), gibibytes: amount(corev1.ResourceMemory, 1<<30)}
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
