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

// StartMember starts a control plane with the Job controller, and returns it with the credentials of the account that ships for members.
func StartMember(ctx context.Context) (c *Cluster, account *rest.Config, err error) {
	if c, err = Start(ctx); err != nil {
		return nil, nil, err
	}
	_, applyErr := c.Kubectl(ctx, "", "apply", "-k", filepath.Join(Root(), "config", "spread", "member"))
	token, tokenErr := c.Kubectl(ctx, "", "create", "token", "upkeep-member", "-n", "upkeep-member", "--duration=24h")
	if err := errors.Join(applyErr, tokenErr, c.StartControllers(ctx, Controllers)); err != nil {
		c.Stop()
		return nil, nil, err
	}
	account = rest.CopyConfig(c.Config)
	account.BearerToken = strings.TrimSpace(token)
	return c, account, nil
}

// MemberYAML writes a MemberCluster and its Secret; selector is the inside of a flow-style mapping.
func MemberYAML(name string, kubeconfig []byte, selector string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %s, namespace: upkeep-system}
data: {kubeconfig: %q}
---
apiVersion: upkeep.dev/v1alpha1
kind: MemberCluster
metadata: {name: %[1]s}
spec: {kubeconfigSecretRef: {name: %[1]s}, namespaceSelector: {%[3]s}}
`, name, base64.StdEncoding.EncodeToString(kubeconfig), selector)
}
