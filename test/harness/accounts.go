package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/test/testbed"
)

var tokens sync.Map // by server and account

// Account returns the credentials of a ServiceAccount in the home namespace.
func (b *Bed) Account(name string) *rest.Config {
	b.Helper()
	token, ok := tokens.Load(b.Config.Host + name)
	if !ok {
		token = strings.TrimSpace(b.In(Home).Run("create", "token", name))
		tokens.Store(b.Config.Host+name, token)
	}
	config := rest.CopyConfig(b.Config)
	config.BearerToken = token.(string)
	return config
}

// User returns the credentials of someone who has, in the bed's namespace, the given RBAC rules.
func (b *Bed) User(name string, rules ...string) *rest.Config {
	b.Helper()
	b.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s}
rules: [%[2]s]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{kind: User, name: %[1]s}]`, name, strings.Join(rules, ", "))
	config := rest.CopyConfig(b.Config)
	config.Impersonate.UserName = name
	return config
}

// Install applies folders of config/, and waits until their admission policies are in force.
func Install(ctx context.Context, c *testbed.Cluster, folders ...string) error {
	for _, folder := range folders {
		if _, err := c.Kubectl(ctx, "", "apply", "-k", Path("config", folder)); err != nil {
			return err
		}
	}
	// The server takes up policies in order, so when this one is in force, all are.
	name := "probe-" + strings.ToLower(rand.Text()[:8])
	probe := fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %s}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [%[1]s], operations: [CREATE]}]}
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, name)
	if _, err := c.Kubectl(ctx, probe, "apply", "-f-"); err != nil {
		return err
	}
	return testbed.Poll(ctx, time.Minute, func() error {
		if out, _ := c.Kubectl(ctx, "", "create", "configmap", name, "--dry-run=server"); !strings.Contains(out, "ValidatingAdmissionPolicy") {
			return fmt.Errorf("the admission policies are not in force: %s", out)
		}
		return nil
	})
}
