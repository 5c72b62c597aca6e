package install

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/test/harness"
)

func TestAnOverlayInAnotherNamespaceIsSkippedAndGuarded(t *testing.T) {
	for _, mode := range []string{"knative", "standalone"} {
		t.Run(mode, func(t *testing.T) {
			b := newBed(t)
			applyManifests(b, overlay(b, "{namespace: %s, resources: [config/%s], components: [config/spread/%[2]s]}", b.Home, mode))
			checkGuarded(b, start(b, mode))
			checkHomeIsSkipped(b)
			checkMemberAuthorsReadTheSecretAtHome(b)
		})
	}
}

func checkMemberAuthorsReadTheSecretAtHome(b *harness.Bed) {
	b.Helper()
	user := "operator-" + b.NS
	b.Run("create", "clusterrole", user, "--verb=create,patch", "--resource=memberclusters")
	b.Run("create", "clusterrolebinding", user, "--clusterrole="+user, "--user="+user)
	const readSecrets = `{apiGroups: [""], resources: [secrets], verbs: [get]}`
	member := harness.PolicyYAML("MemberCluster", "eu", "kubeconfigSecretRef: {name: eu}, namespaceSelector: {}")

	config := b.User(user, readSecrets)
	refusal := func() any { return fmt.Sprint(b.Try(config, member, metav1.DryRunAll)) }
	b.Eventually("refused", func() any { return strings.Contains(refusal().(string), "may not read that Secret") }, true)
	b.In(b.Home).User(user, readSecrets)
	b.Eventually("with the right at home", refusal, nil)
}

func TestTheGuardsFollowANamePrefixAndSpareNamesakes(t *testing.T) {
	b := newBed(t)
	applyManifests(b, overlay(b, `{namespace: %s, namePrefix: ops-, resources: [config/knative],
 components: [config/spread/knative]}`, b.Home))
	checkGuarded(b, "ops-upkeep-scale")
	checkMemberAuthorsReadTheSecretAtHome(b)

	// An account may be called upkeep, or may deploy Upkeep, without being Upkeep.
	for account, role := range map[string]string{"upkeep": "edit", "upkeep-scaler": "edit", "upkeep-deployer": "cluster-admin"} {
		b.Run("create", "rolebinding", account, "--clusterrole="+role, "--serviceaccount="+b.NS+":"+account)
		b.Eventually("a deploy by "+account, func() any {
			_, err := b.Kubectl(b.Ctx, "", "set", "image", "deployment/guarded", "main="+account,
				"-n", b.NS, "--as=system:serviceaccount:"+b.NS+":"+account)
			return err
		}, nil)
	}
}

func TestAProcessSkipsItsPodsNamespaceThoughItsHomeIsAnother(t *testing.T) {
	b := newBed(t)
	u, err := b.StartUpkeep(b.Ctx, binary, "run", b.Config, "POD_NAMESPACE="+b.Home, "UPKEEP_NAMESPACE=elsewhere")
	b.Must(err)
	defer u.Kill()
	checkHomeIsSkipped(b)
}
