package testbed

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
)

// StartMember starts a control plane with the Job controller. It also returns
// the credentials of the ServiceAccount that Upkeep ships for member clusters.
func StartMember(ctx context.Context) (c *Cluster, account *rest.Config, err error) {
	c, err = Start(ctx)
	if err != nil {
		return nil, nil, err
	}
	_, applyErr := c.Kubectl(ctx, "", "apply", "-k", filepath.Join(Root(), "config", "spread", "member"))
	token, tokenErr := c.Kubectl(ctx, "", "create", "token", "upkeep-member", "-n", "upkeep-member", "--duration=24h")
	controllersErr := c.StartControllers(ctx, Controllers)
	if err := errors.Join(applyErr, tokenErr, controllersErr); err != nil {
		c.Stop()
		return nil, nil, err
	}
	account = rest.CopyConfig(c.Config)
	account.BearerToken = strings.TrimSpace(token)
	return c, account, nil
}

// MemberYAML returns the manifests of a MemberCluster and its Secret.
// The selector is its namespaceSelector in YAML's flow style, without the outer braces.
func MemberYAML(name string, kubeconfig []byte, selector string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, namespace: upkeep-system}
data: {kubeconfig: %[2]q}
---
apiVersion: upkeep.dev/v1alpha1
kind: MemberCluster
metadata: {name: %[1]s}
spec: {kubeconfigSecretRef: {name: %[1]s}, namespaceSelector: {%[3]s}}
`, name, base64.StdEncoding.EncodeToString(kubeconfig), selector)
}
