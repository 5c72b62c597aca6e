// Package testbed starts real control planes on loopback, for the tests, the
// benchmarks and the demo. It never reads the user's kubeconfig.
//
// There is no kubelet, so pods stay Pending until EndJob gives them a phase, or a Kubelet runs them.
package testbed

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/internal/kube"
)

// Controllers names the controllers that most callers of StartControllers need.
const Controllers = "job-controller,garbage-collector-controller,clusterrole-aggregation-controller"

// Cluster is etcd, an API server and, once started, a controller manager.
type Cluster struct {
	// Dir holds the cluster's data and credentials. Stop removes it.
	Dir string
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// DeveloperKubeconfig is that of the user "developer", who has no rights until a role is bound to them.
	DeveloperKubeconfig string
	// Config holds the administrator's credentials.
	Config *rest.Config
	// Kube is a client that acts as the administrator.
	Kube *kube.Client

	etcdURL           string
	etcd              *Process
	apiServer         *Process
	controllerManager *Process
	onStop            []func()
}

// Start starts etcd and an API server, and applies the given files and folders of CRDs.
func Start(ctx context.Context, crds ...string) (_ *Cluster, err error) {
	dir, err := os.MkdirTemp("", "upkeep-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	if err := c.createCredentials(); err != nil {
		return nil, err
	}
	if err := c.startEtcd(); err != nil {
		return nil, err
	}
	if err := c.StartServer(ctx); err != nil {
		return nil, err
	}
	return c, c.InstallCRDs(ctx, crds...)
}

func (c *Cluster) path(name string) string {
	return filepath.Join(c.Dir, name)
}

func (c *Cluster) startEtcd() (err error) {
	c.etcdURL = "http://" + FreeAddress()
	peerURL := "http://" + FreeAddress()
	c.etcd, err = spawnTool("etcd",
		"--data-dir="+c.path("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
	)
	return err
}

// StartServer starts the API server and waits until it is ready. After StopServer,
// it brings the server back at the same address and with the same data.
func (c *Cluster) StartServer(ctx context.Context) (err error) {
	address := strings.TrimPrefix(c.Config.Host, "https://")
	_, port, _ := net.SplitHostPort(address)
	flags := []string{
		"--etcd-servers=" + c.etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + c.path(serverCertFile),
		"--tls-private-key-file=" + c.path(serverKeyFile),
		"--token-auth-file=" + c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=" + c.path(serviceAccountKeyFile),
		"--service-account-signing-key-file=" + c.path(serviceAccountKeyFile),
		"--service-cluster-ip-range=10.96.0.0/16",
		"--disable-admission-plugins=ServiceAccount",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
	}
	if os.Getenv("UPKEEP_TEST_KUBERNETES") == "" { // the oldest version has no such API
		flags = append(flags, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	}
	c.apiServer, err = spawnTool("kube-apiserver", flags...)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	return c.apiServer.waitUntilReady(ctx, func() error {
		readinessErr := probe(client, c.Config.Host+"/readyz")
		namespaceErr := probe(client, c.Config.Host+"/api/v1/namespaces/default")
		return errors.Join(readinessErr, namespaceErr)
	})
}

// StopServer kills the API server, and keeps its data.
func (c *Cluster) StopServer() {
	c.apiServer.Kill()
}

// StartControllers runs the named controllers, in place of any that ran before.
// Install CRDs first: the garbage collector is slow to notice a kind that is installed after it has started.
func (c *Cluster) StartControllers(ctx context.Context, names string, flags ...string) (err error) {
	c.StopControllers()
	args := []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=" + names,
		"--leader-elect=false",
		"--secure-port=0",
	}
	args = append(args, flags...)
	c.controllerManager, err = spawnTool("kube-controller-manager", args...)
	if err != nil {
		return err
	}
	return c.controllerManager.waitUntilReady(ctx, func() error {
		if !strings.Contains(c.controllerManager.Output(), "Caches are synced") {
			return errors.New("its caches are not synced")
		}
		return nil
	})
}

// StopControllers kills the controller manager, if it runs.
func (c *Cluster) StopControllers() {
	if c.controllerManager != nil {
		c.controllerManager.Kill()
	}
}

// OnStop adds something for Stop to do, such as stopping a member cluster.
func (c *Cluster) OnStop(do func()) {
	c.onStop = append(c.onStop, do)
}

// Stop ends all processes and removes all files.
func (c *Cluster) Stop() {
	for _, do := range c.onStop {
		do()
	}
	for _, process := range []*Process{c.controllerManager, c.apiServer, c.etcd} {
		if process != nil {
			process.Kill()
		}
	}
	_ = os.RemoveAll(c.Dir)
}
