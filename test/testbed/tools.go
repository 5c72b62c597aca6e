package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the top of the checkout that holds the working directory.
// Outside a checkout, it returns the working directory.
func Root() string {
	workingDir, _ := os.Getwd()
	for dir := workingDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "func.yaml")); err == nil {
			return dir
		}
	}
	return workingDir
}

// Tool finds a program that hack/tools.sh has installed, or one on PATH.
func Tool(name string) (string, error) {
	// With UPKEEP_TEST_KUBERNETES set, the servers are of that version.
	if version := os.Getenv("UPKEEP_TEST_KUBERNETES"); version != "" && strings.HasPrefix(name, "kube-") {
		return exec.LookPath(filepath.Join(Root(), ".tools", version, "bin", name))
	}
	installed := filepath.Join(Root(), ".tools", "bin", name)
	if path, err := exec.LookPath(installed); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is missing; get it with: hack/tools.sh %[1]s", name)
	}
	return path, nil
}

func spawnTool(name string, args ...string) (*Process, error) {
	path, err := Tool(name)
	if err != nil {
		return nil, err
	}
	process, err := Spawn(path, nil, args...)
	if err != nil {
		return nil, err
	}
	return process, nil
}
