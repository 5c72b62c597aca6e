// Package testbed starts real control planes on loopback, for the tests, the
// benchmarks and the demo. It never reads the user's kubeconfig.
//
// There is no kubelet, so pods stay Pending until EndJob gives them a phase.
package testbed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"upkeep.dev/upkeep/internal/kube"
)

// Controllers are those that most uses need.
const Controllers = "job-controller,garbage-collector-controller,clusterrole-aggregation-controller"

// Cluster is etcd, an API server and, once started, a controller manager.
type Cluster struct {
	Dir        string
	Kubeconfig string       // the administrator's
	Config     *rest.Config // the same
	Kube       *kube.Client

	etcdURL                   string
	etcd, server, controllers *Process
	onStop                    []func()
}

// Start starts etcd and an API server, and applies the given files and folders of CRDs.
func Start(ctx context.Context, crds ...string) (_ *Cluster, err error) {
	c := &Cluster{etcdURL: "http://" + FreeAddress()}
	if c.Dir, err = os.MkdirTemp("", "upkeep-cluster-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	if err := c.writeCredentials(); err != nil {
		return nil, err
	}
	peer := "http://" + FreeAddress()
	c.etcd, err = spawnTool("etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+c.etcdURL, "--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err != nil {
		return nil, err
	}
	if err := c.StartServer(ctx); err != nil {
		return nil, err
	}
	return c, c.InstallCRDs(ctx, crds...)
}

func spawnTool(name string, args ...string) (*Process, error) {
	path, err := Tool(name)
	if err != nil {
		return nil, err
	}
	p, err := Spawn(path, nil, args...)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) writeCredentials() error {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.Config = &rest.Config{Host: "https://" + FreeAddress(), BearerToken: rand.Text(), TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1}
	c.Kubeconfig = c.path("kubeconfig")
	for name, data := range map[string][]byte{
		"server.crt": certificate, "server.key": key, "accounts.key": accountKey, "kubeconfig": Kubeconfig(c.Config),
		"tokens.csv": []byte(c.Config.BearerToken + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	c.Kube, err = kube.New(c.Config, kube.Options{})
	return err
}

// Kubeconfig writes out a config with a token, all inline.
func Kubeconfig(config *rest.Config) []byte {
	data, _ := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"local": {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		CurrentContext: "local",
	})
	return data
}

// StartServer starts the API server, again if StopServer came before.
func (c *Cluster) StartServer(ctx context.Context) (err error) {
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(c.Config.Host, "https://"))
	c.server, err = spawnTool("kube-apiserver", "--etcd-servers="+c.etcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file="+c.path("server.crt"), "--tls-private-key-file="+c.path("server.key"),
		"--token-auth-file="+c.path("tokens.csv"), "--authorization-mode=RBAC",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+c.path("accounts.key"),
		"--service-account-signing-key-file="+c.path("accounts.key"), "--service-cluster-ip-range=10.96.0.0/16",
		"--disable-admission-plugins=ServiceAccount", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement")
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	return c.server.await(ctx, func() error {
		return errors.Join(probe(client, c.Config.Host+"/readyz"), probe(client, c.Config.Host+"/api/v1/namespaces/default"))
	})
}

// StopServer kills the API server, and keeps its data.
func (c *Cluster) StopServer() { c.server.Kill() }

// StartControllers runs the named controllers, in place of any that ran before.
// The garbage collector sees a kind at once only if it was installed before this.
func (c *Cluster) StartControllers(ctx context.Context, names string, flags ...string) (err error) {
	c.StopControllers()
	c.controllers, err = spawnTool("kube-controller-manager",
		append([]string{"--kubeconfig=" + c.Kubeconfig, "--controllers=" + names, "--leader-elect=false", "--secure-port=0"}, flags...)...)
	if err != nil {
		return err
	}
	return c.controllers.await(ctx, func() error {
		if !strings.Contains(c.controllers.Output(), "Caches are synced") {
			return errors.New("its caches are not synced")
		}
		return nil
	})
}

// StopControllers kills the controller manager, if it runs.
func (c *Cluster) StopControllers() {
	if c.controllers != nil {
		c.controllers.Kill()
	}
}

// OnStop adds something for Stop to do, such as stopping a member cluster.
func (c *Cluster) OnStop(do func()) { c.onStop = append(c.onStop, do) }

// Stop ends all processes and removes all files.
func (c *Cluster) Stop() {
	for _, do := range c.onStop {
		do()
	}
	for _, p := range []*Process{c.controllers, c.server, c.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	_ = os.RemoveAll(c.Dir)
}

// Kubectl runs kubectl as the administrator, and returns what it printed.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	path, err := Tool("kubectl")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, append([]string{"--kubeconfig=" + c.Kubeconfig}, args...)...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + c.Dir}, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// InstallCRDs applies files of CRDs, or folders with a kustomization, and waits until they are served.
func (c *Cluster) InstallCRDs(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	files := []string{"apply", "--server-side"}
	for _, path := range paths {
		if filepath.Ext(path) != "" {
			files = append(files, "-f", path)
		} else if _, err := c.Kubectl(ctx, "", "apply", "--server-side", "-k", path); err != nil {
			return err
		}
	}
	if len(files) > 2 {
		if _, err := c.Kubectl(ctx, "", files...); err != nil {
			return err
		}
	}
	return Poll(ctx, time.Minute, func() error { // kubectl wait fails on a CRD that has no conditions yet
		_, err := c.Kubectl(ctx, "", "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}
