package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"upkeep.dev/upkeep/test/testbed"
)

// Run runs kubectl in the test's namespace, and returns what it printed.
func (b *Bed) Run(args ...string) string {
	b.Helper()
	args = append([]string{"-n", b.NS}, args...)
	out, err := b.Kubectl(b.Ctx, "", args...)
	b.Must(err)
	return out
}

// Shell runs a bash script in dir, with a kubectl that knows only the test's cluster.
func (b *Bed) Shell(dir, script string, args ...string) {
	b.Helper()
	kubectl, err := testbed.Tool("kubectl")
	b.Must(err)
	// The dash becomes $0, so that args start at $1.
	cmd := exec.Command("bash", "-ec", script, "-")
	cmd.Args = append(cmd.Args, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+b.Kubeconfig,
		"KUBECACHEDIR="+b.TempDir(),
		"PATH="+filepath.Dir(kubectl)+":"+os.Getenv("PATH"),
	)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
}

// Helm runs Helm in the test's namespace, with that kubeconfig. It returns what Helm printed, or an error with that.
func (b *Bed) Helm(kubeconfig string, args ...string) (string, error) {
	b.Helper()
	path, err := testbed.Tool("helm")
	b.Must(err)
	cmd := exec.Command(path, append(args, "--kubeconfig", kubeconfig, "-n", b.NS)...)
	cmd.Env = []string{"HOME=" + b.TempDir()}
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", fmt.Errorf("helm %v: %s", args, exit.Stderr)
	}
	return string(out), err
}
