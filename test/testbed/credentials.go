package testbed

import (
	"crypto/rand"
	"os"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"upkeep.dev/upkeep/internal/kube"
)

// These files are in the cluster's Dir.
const (
	serverCertFile          = "server.crt"
	serverKeyFile           = "server.key"
	serviceAccountKeyFile   = "accounts.key"
	tokenFile               = "tokens.csv"
	kubeconfigFile          = "kubeconfig"
	developerKubeconfigFile = "team-kubeconfig"
)

// createCredentials picks the API server's address, writes its keys, and sets up the administrator's access.
func (c *Cluster) createCredentials() error {
	serverCert, serverKey, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	serviceAccountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	adminToken, developerToken := rand.Text(), rand.Text()
	c.Config = &rest.Config{
		Host:            "https://" + FreeAddress(),
		BearerToken:     adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: serverCert},
		QPS:             -1, // A negative rate turns the client's rate limit off.
	}
	c.Kubeconfig, c.DeveloperKubeconfig = c.path(kubeconfigFile), c.path(developerKubeconfigFile)
	developer := rest.CopyConfig(c.Config)
	developer.BearerToken = developerToken

	files := map[string][]byte{
		serverCertFile:          serverCert,
		serverKeyFile:           serverKey,
		serviceAccountKeyFile:   serviceAccountKey,
		tokenFile:               []byte(adminToken + ",admin,admin,system:masters\n" + developerToken + ",developer,developer\n"),
		developerKubeconfigFile: Kubeconfig(developer),
		kubeconfigFile:          Kubeconfig(c.Config),
	}
	for name, data := range files {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	c.Kube, err = kube.New(c.Config, kube.Options{})
	return err
}

// Kubeconfig returns the text of a kubeconfig that holds the server, certificate authority and token of config.
func Kubeconfig(config *rest.Config) []byte {
	const name = "local"
	data, _ := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: config.Host, CertificateAuthorityData: config.CAData},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	return data
}
