package harness

import (
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// tokenCache holds a token for each API server and ServiceAccount, since a new one costs a run of kubectl.
var tokenCache sync.Map

// Account returns the credentials of a ServiceAccount in the home namespace.
func (b *Bed) Account(name string) *rest.Config {
	b.Helper()
	key := b.Config.Host + b.Home + "/" + name
	token, cached := tokenCache.Load(key)
	if !cached {
		out := b.In(b.Home).Run("create", "token", name)
		token = strings.TrimSpace(out)
		tokenCache.Store(key, token)
	}
	config := rest.CopyConfig(b.Config)
	config.BearerToken = token.(string)
	return config
}

// ForgetAccounts is for a test that has deleted ServiceAccounts and made them again, which voids their tokens.
func (b *Bed) ForgetAccounts() {
	tokenCache.Clear()
}

// User grants a user the given RBAC rules in the test's namespace, and returns credentials that act as that user.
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
