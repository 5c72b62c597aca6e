package install

import (
	"cmp"
	"context"
	"os"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/kube"
)

// DefaultHome is the home namespace where nothing says otherwise.
const DefaultHome = "upkeep-system"

// podNamespaceFile is in every pod that has an account. Knative Serving allows no other way to tell by default.
var podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// PodNamespace returns the namespace of the pod that this process runs in, or "" outside one.
// It looks where client-go does.
func PodNamespace() string {
	inFile, _ := os.ReadFile(podNamespaceFile)
	return cmp.Or(os.Getenv("POD_NAMESPACE"), strings.TrimSpace(string(inFile)))
}

// FindHome returns the namespace that Upkeep is installed in, which is that of the functions' accounts.
// It returns DefaultHome if there is no install, or the user may not look.
func FindHome(ctx context.Context, c *kube.Client) string {
	for _, function := range Functions {
		binding, err := kube.Get[rbacv1.ClusterRoleBinding](ctx, c, kube.ClusterRoleBindings.Ref("", "upkeep-"+function))
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil || len(binding.Subjects) == 0 {
			break
		}
		return cmp.Or(binding.Subjects[0].Namespace, DefaultHome)
	}
	return DefaultHome
}
