// Package release tests what a release publishes, and make install, against a registry on loopback.
// It needs neither Docker nor a network.
package release

import (
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/test/testbed"
)

const (
	tag = "v1.2.3-rc.1"
	// The GitHub repository has capitals, which the image's name must not.
	githubRepository = "Some-Owner/Upkeep"
	imageRepository  = "some-owner/upkeep"
)

func TestTheReleasedImageRuns(t *testing.T) {
	w := newWorkflow(t)
	w.run("hack/release.sh", tag, "login", "image")
	root, entrypoint := w.registry.unpack(imageRepository, tag)
	if len(entrypoint) != 1 {
		t.Fatalf("the entrypoint is %q; want the binary alone, since the manifests give its arguments", entrypoint)
	}
	binary := filepath.Join(root, entrypoint[0])

	t.Run("it shows the tag as its version", func(t *testing.T) {
		wantText(t, output(t, exec.Command(binary, "version")), tag)
	})

	t.Run("it is built as the Makefile builds it", func(t *testing.T) {
		info, err := buildinfo.ReadFile(binary)
		must(t, err)
		for key, value := range map[string]string{"-tags": "grpcnotrace", "-trimpath": "true", "CGO_ENABLED": "0"} {
			if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
				t.Errorf("the build's settings lack %s=%s: %v", key, value, info.Settings)
			}
		}
	})

	t.Run("it knows time zones with no file but its own", func(t *testing.T) {
		if out, err := exec.Command("unshare", "--map-root-user", "--root=/", "true").CombinedOutput(); err != nil {
			t.Skipf("this user cannot run a program in another root folder: %v: %s", err, out)
		}
		policy, err := os.ReadFile(filepath.Join(testbed.Root(), "examples/scale/office-hours.yaml"))
		must(t, err)
		plan := exec.Command("unshare", "--map-root-user", "--root="+root, entrypoint[0], "plan", "-f", "-")
		plan.Stdin = bytes.NewReader(policy)
		wantText(t, output(t, plan), "(Europe/Berlin)")
	})
}

func TestTheReleasedChartNamesTheReleasedImage(t *testing.T) {
	w := newWorkflow(t)
	w.run("hack/release.sh", tag, "login", "chart")

	image := w.registry.host + "/" + imageRepository
	version := strings.TrimPrefix(tag, "v")
	dir := t.TempDir()
	w.run(w.helm, "pull", "oci://"+image+"/charts/upkeep", "--version", version, "--destination", dir)
	chart := filepath.Join(dir, "upkeep-"+version+".tgz")

	var metadata struct{ Version, AppVersion string }
	must(t, yaml.Unmarshal([]byte(w.run(w.helm, "show", "chart", chart)), &metadata))
	if metadata.Version != version || metadata.AppVersion != tag {
		t.Errorf("the chart has %+v; want version %s and appVersion %s", metadata, version, tag)
	}

	images := imagesIn(w.run(w.helm, "template", "upkeep", chart))
	if want := []string{image + ":" + tag}; !slices.Equal(images, want) {
		t.Errorf("with no values, the chart runs %q; want %q", images, want)
	}
}

func TestTheReleaseRefusesBadInput(t *testing.T) {
	for name, test := range map[string]struct {
		args []string
		env  []string
		want string
	}{
		"no tag":              {want: "the tag must look like v1.2.3"},
		"a tag with no v":     {args: []string{"1.2.3", "chart"}, want: "not '1.2.3'"},
		"a short tag":         {args: []string{"v1.2", "chart"}, want: "not 'v1.2'"},
		"a tag with a build":  {args: []string{"v1.2.3+4", "chart"}, want: "not 'v1.2.3+4'"},
		"a zero-padded label": {args: []string{"v1.2.3-rc.01", "chart"}, want: "not 'v1.2.3-rc.01'"},
		"an unknown step":     {args: []string{tag, "chart", "docs"}, want: "not 'docs'"},
		"no repository":       {args: []string{tag, "chart"}, env: []string{"GITHUB_REPOSITORY="}, want: "owner/name"},
		"no token":            {args: []string{tag, "login"}, env: []string{"GITHUB_TOKEN="}, want: "GITHUB_TOKEN"},
		"no login":            {args: []string{tag, "chart"}, want: "credential"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkflow(t)
			w.env = append(w.env, test.env...)
			out, err := w.command("hack/release.sh", test.args...).CombinedOutput()
			if err == nil {
				t.Errorf("the release succeeded:\n%s", out)
			}
			wantText(t, string(out), test.want)
		})
	}
}

func TestMakeInstallRunsTheImageThatItPushed(t *testing.T) {
	w := newWorkflow(t)
	cluster, err := testbed.Start(t.Context())
	must(t, err)
	t.Cleanup(cluster.Stop)
	w.env = append(w.env, "KUBECONFIG="+cluster.Kubeconfig)
	values := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(values, []byte("image: {pullPolicy: Never}"), 0o600))

	image := w.registry.host + "/mine"
	w.run("hack/release.sh", tag, "login")
	w.run("make", "install", "REPO="+image, "VERSION="+tag, "NAMESPACE=chores", "VALUES="+values)

	installed, err := cluster.Kubectl(t.Context(), "", "get", "deployments", "--namespace=chores", "--output=yaml")
	must(t, err)
	images := imagesIn(installed)
	digest := w.registry.digest("mine", tag)
	if len(images) != 1 || !strings.HasPrefix(images[0], image) || !strings.HasSuffix(images[0], "@"+digest) {
		t.Errorf("the install runs %q; want %s with the digest %s", images, image, digest)
	}
	wantText(t, installed, "imagePullPolicy: Never")
}

// imagesIn returns the different images that some manifests name.
func imagesIn(manifests string) []string {
	var images []string
	for line := range strings.Lines(manifests) {
		image, isImage := strings.CutPrefix(strings.TrimLeft(line, " -"), "image:")
		if isImage && strings.TrimSpace(image) != "" {
			images = append(images, strings.Trim(image, " \"\n"))
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// workflow runs commands in the checkout as the release's workflow would, but with a registry of its own.
type workflow struct {
	t        *testing.T
	registry *registry
	helm     string
	env      []string
}

func newWorkflow(t *testing.T) *workflow {
	_, err := testbed.Tool("ko")
	must(t, err)
	helm, err := testbed.Tool("helm")
	must(t, err)
	dependOnSources(t)

	registry := startRegistry(t)
	home := t.TempDir()
	env := append(os.Environ(),
		"GITHUB_REPOSITORY="+githubRepository,
		"GITHUB_ACTOR="+registryUser,
		"GITHUB_TOKEN="+registryToken,
		"REGISTRY="+registry.host,
		"SSL_CERT_FILE="+registry.certificateFile,
		"KO_DEFAULTBASEIMAGE="+registry.pushEmptyBase(),
		"GOPROXY=off",
		// These keep the commands away from the user's own logins and cluster, and from the flags of an outer make.
		"DOCKER_CONFIG="+home,
		"HELM_CONFIG_HOME="+home,
		"HELM_CACHE_HOME="+home,
		"HELM_REGISTRY_CONFIG="+filepath.Join(home, "helm-logins.json"),
		"KUBECACHEDIR="+home,
		"KUBECONFIG="+os.DevNull,
		"MAKEFLAGS=",
	)
	// With no login on file, the tools would look for the desktop's keychain and store the new one there.
	for _, name := range []string{"config.json", "helm-logins.json"} {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(`{"auths": {"unused.invalid": {}}}`), 0o600))
	}
	return &workflow{t: t, registry: registry, helm: helm, env: env}
}

// dependOnSources looks at what the commands will read. go test notices only the files that the test itself
// touches, and would otherwise repeat an old result after one of these has changed.
func dependOnSources(t *testing.T) {
	for _, name := range []string{"Makefile", ".ko.yaml", "hack", "charts", "cmd", "internal", "functions", "api"} {
		must(t, filepath.WalkDir(filepath.Join(testbed.Root(), name), func(_ string, _ fs.DirEntry, err error) error {
			return err
		}))
	}
}

func (w *workflow) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir = testbed.Root()
	cmd.Env = w.env
	return cmd
}

func (w *workflow) run(program string, args ...string) string {
	w.t.Helper()
	return output(w.t, w.command(program, args...))
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is missing from:\n%s", want, got)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
