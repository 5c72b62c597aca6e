package e2e

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// Each install gets the spread component, runs as its own account, and is woken only by the sources that it ships.
func TestSpreadInEveryInstall(t *testing.T) {
	memberCluster, account, err := testbed.StartMember(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer memberCluster.Stop()
	for _, install := range []string{"knative", "eventing", "standalone"} {
		t.Run(install, func(t *testing.T) {
			b := harness.New(t, cluster)
			home := b.In(harness.Home)
			member := harness.New(t, memberCluster).Namespace(b.NS, nil)
			b.Shell(harness.Path(), `config/deploy.sh "$1" example.com/upkeep:v1 spread`, install)
			b.Cleanup(func() {
				home.Run("delete", "pingsources,apiserversources", "--all")
				home.Run("delete", "--ignore-not-found", "-k", harness.Path("config", "spread", "triggers"))
			})
			if install == "standalone" {
				pod := harness.Get[appsv1.Deployment](home, kube.Deployments, "upkeep").Spec.Template.Spec
				start(b, "run", b.Account(pod.ServiceAccountName), b.PodEnv(pod)...)
			} else {
				harness.StartKnative(b, binary)
			}
			b.Apply("%s", testbed.MemberYAML("eu", testbed.Kubeconfig(account), ""))
			b.Job("job", "managedBy: upkeep.dev/spread")
			member.End("job", corev1.PodSucceeded)
			b.Run("wait", "--for=condition=Complete", "job/job", "--timeout=90s")
			b.Run("delete", "job", "job", "--timeout=90s")
			b.Equal("Jobs in the member", member.Names(kube.Jobs), "[]")
		})
	}
}
