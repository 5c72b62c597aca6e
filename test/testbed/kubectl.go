package testbed

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Kubectl runs kubectl as the administrator, and returns what it printed.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	path, err := Tool("kubectl")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, "--kubeconfig="+c.Kubeconfig)
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = []string{"HOME=" + c.Dir}
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return string(out), fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}

// InstallCRDs applies files of CRDs, or folders with a kustomization, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	// One run of kubectl can apply many files, but only one kustomization.
	var fileFlags []string
	for _, path := range paths {
		isFile := filepath.Ext(path) != ""
		if isFile {
			fileFlags = append(fileFlags, "-f", path)
			continue
		}
		if _, err := c.Kubectl(ctx, "", "apply", "--server-side", "-k", path); err != nil {
			return err
		}
	}
	if len(fileFlags) > 0 {
		args := append([]string{"apply", "--server-side"}, fileFlags...)
		if _, err := c.Kubectl(ctx, "", args...); err != nil {
			return err
		}
	}
	// kubectl wait fails on a CRD that has no conditions yet, so it may need several attempts.
	return Poll(ctx, time.Minute, func() error {
		_, err := c.Kubectl(ctx, "", "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}
