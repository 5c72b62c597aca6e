package isolation

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/test/harness"
)

// twoTenants returns another namespace, and a selector for both that and the rig's.
func twoTenants(r *harness.Rig) (other *harness.Bed, namespaceSelector string) {
	other = r.Namespace(r.NS+"-z", nil)
	const format = `namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%s, %s]}]}`
	return other, fmt.Sprintf(format, r.NS, other.NS)
}

func TestAClusterPolicyBacksOffOnlyWhereItFailed(t *testing.T) {
	r := scaling(t)
	other, selector := twoTenants(r)
	addDeployments(r.Bed, 7)
	other.Deployment("web", 3)
	r.Webhook("deployments", harness.Deny(http.StatusForbidden))
	r.Policy("ClusterScaleSchedule", r.NS, "%s, %s, %s, enforce: true", selector, everything, night)
	r.At("Mon 20:00").Sweep()
	status := harness.Get[policy.Scale](r.Bed, policy.ClusterScaleSchedules, r.NS).Status
	r.Equal("the failing namespaces", status.FailingNamespaces, []string{r.NS})

	other.Run("scale", "deployment/web", "--replicas=2")
	r.At("Mon 20:00:05").Sweep()
	r.Equal("the other's size, during the back-off", other.Replicas("web"), 0)
}

func TestAWorkloadsEventReadsOnlyItsNamespace(t *testing.T) {
	r := scaling(t)
	other, selector := twoTenants(r)
	r.Deployment("web", 3)
	other.Deployment("web", 3)
	r.Policy("ClusterScaleSchedule", r.NS, "%s, %s, %s", selector, everything, night)
	r.At("Mon 20:00").Sweep()

	r.Run("annotate", "deployment/web", "upkeep.dev/awake-until="+instant.Format(harness.Day("Mon 23:00")))
	r.Proxy.Take()
	r.Equal("the next look", r.At("Mon 21:00").Event(kube.Deployments, "web"), harness.Day("Mon 23:00"))
	r.Equal("size", r.Replicas("web"), 3)
	requests, _ := r.Proxy.Take()
	for _, request := range requests {
		if strings.Contains(request, "/deployments") || strings.Contains(request, "/horizontalpodautoscalers") {
			r.Contains(request, "/namespaces/"+r.NS+"/")
		}
	}
	status := harness.Get[policy.Scale](r.Bed, policy.ClusterScaleSchedules, r.NS).Status
	r.Equal("the targets in all namespaces", status.Targets, 2)
	r.Contains(status.LastAction.Message, "awake-until", "0 -> 3")
}
