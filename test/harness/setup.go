package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

// Path returns the absolute path of a file in the checkout.
func Path(parts ...string) string {
	return filepath.Join(testbed.Root(), filepath.Join(parts...))
}

// CRDs returns the paths of Upkeep's CRDs and of those of the other projects that it works with.
// The latter are minimal stand-ins, unless UPKEEP_UPSTREAM_SCHEMAS names a folder with the real ones.
func CRDs() []string {
	otherProjects, _ := filepath.Glob(filepath.Join(schemaDir(), "*.yaml"))
	return append(otherProjects, Path("config", "crd"))
}

func schemaDir() string {
	return cmp.Or(os.Getenv("UPKEEP_UPSTREAM_SCHEMAS"), Path("test", "harness", "crds"))
}

// InstallMoreKinds adds those that only some tests need, with the functions' rights to them.
// They are left out of CRDs, since some are large, and take the server seconds to load.
func InstallMoreKinds(ctx context.Context, c *testbed.Cluster) error {
	standIns, _ := filepath.Glob(Path("test", "harness", "crds", "more", "*.yaml"))
	paths, _ := filepath.Glob(Path("test", "harness", "testdata", "*.yaml"))
	paths = append(paths, Path("config", "kinds"))
	for _, standIn := range standIns {
		paths = append(paths, filepath.Join(schemaDir(), "more", filepath.Base(standIn)))
	}
	return c.InstallCRDs(ctx, paths...)
}

// Main does the work of a TestMain. It starts a control plane, stores it in *cluster, calls setUp, and runs the tests.
func Main(m *testing.M, cluster **testbed.Cluster, setUp func(context.Context) error) {
	exitCode, err := runTests(m, cluster, setUp)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(exitCode)
}

// runTests is apart from Main because os.Exit would skip the deferred Stop.
func runTests(m *testing.M, cluster **testbed.Cluster, setUp func(context.Context) error) (exitCode int, err error) {
	ctx := context.Background()
	c, err := testbed.Start(ctx, CRDs()...)
	if err != nil {
		return 0, err
	}
	defer c.Stop()
	*cluster = c
	if err := c.StartControllers(ctx, testbed.Controllers); err != nil {
		return 0, err
	}
	if err := setUp(ctx); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Install applies folders of config/, and waits until their admission policies are in force.
func Install(ctx context.Context, c *testbed.Cluster, folders ...string) error {
	for _, folder := range folders {
		if _, err := c.Kubectl(ctx, "", "apply", "-k", Path("config", folder)); err != nil {
			return err
		}
	}
	return WaitForAdmissionPolicies(ctx, c)
}

// denyConfigMapYAML is an admission policy that refuses to create the ConfigMap with the policy's own name.
const denyConfigMapYAML = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [%[1]s], operations: [CREATE]}
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`

// WaitForAdmissionPolicies adds one more policy and waits until it refuses a request.
// The API server loads policies in order, so all earlier ones are then in force too.
func WaitForAdmissionPolicies(ctx context.Context, c *testbed.Cluster) error {
	name := randomName("probe-")
	if _, err := c.Kubectl(ctx, fmt.Sprintf(denyConfigMapYAML, name), "apply", "-f-"); err != nil {
		return err
	}
	return testbed.Poll(ctx, time.Minute, func() error {
		out, _ := c.Kubectl(ctx, "", "create", "configmap", name, "--dry-run=server")
		refusedByPolicy := strings.Contains(out, "ValidatingAdmissionPolicy")
		if !refusedByPolicy {
			return fmt.Errorf("the admission policies are not in force: %s", out)
		}
		return nil
	})
}
