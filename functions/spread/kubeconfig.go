package spread

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/wording"
)

// A connection is a client for a member.
type connection struct {
	*kube.Client
	secrets []string // to strike from what the member says
}

// dial makes a client, but no request. No error quotes the file, or a library that might.
func dial(kubeconfig []byte, o kube.Options) (*connection, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("cannot be parsed")
	}
	// This comes first, because client-go opens the paths while it converts the file.
	if refused := refusals(file); len(refused) > 0 {
		return nil, fmt.Errorf("has %s; it may hold only an https server, certificate-authority-data, and a token or client certificate data", strings.Join(refused, ", "))
	}
	if names := slices.Collect(maps.Keys(file.Contexts)); file.CurrentContext == "" && len(names) == 1 {
		file.CurrentContext = names[0]
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, errors.New("needs a current-context that names a cluster and a user in it")
	}
	o.Timeout = memberTimeout
	c, err := kube.New(config, o)
	if err != nil {
		return nil, errors.New("has a certificate or a key that cannot be read")
	}
	return &connection{c, []string{config.BearerToken, config.Password}}, nil
}

// refusals names what would run a program, read a file of ours, or send a credential to an unverified server.
func refusals(file *clientcmdapi.Config) (names []string) {
	refuse := func(name string, present bool) {
		if present {
			names = append(names, name)
		}
	}
	for _, user := range file.AuthInfos {
		refuse("exec", user.Exec != nil)
		refuse("auth-provider", user.AuthProvider != nil)
		refuse("tokenFile", user.TokenFile != "")
		refuse("client-certificate", user.ClientCertificate != "")
		refuse("client-key", user.ClientKey != "")
	}
	for _, cluster := range file.Clusters {
		server, err := url.Parse(cluster.Server)
		refuse("a server that is not a plain https URL", err != nil || server.Scheme != "https" || server.Host == "" || server.User != nil)
		refuse("certificate-authority", cluster.CertificateAuthority != "")
		refuse("insecure-skip-tls-verify", cluster.InsecureSkipTLSVerify)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// explain turns a member's error into a fault, if it is one of the whole member.
func (c *connection) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, explained := errors.AsType[*fault](err)
	switch {
	case err == nil, ofHub(err), explained:
		return err
	case apierrors.IsUnauthorized(err):
		return &fault{Reason: forbidden, Message: "it does not accept the kubeconfig's credentials; renew them"}
	case untrusted:
		return &fault{Reason: unreachable, Message: "its certificate cannot be verified; correct certificate-authority-data"}
	case silent(err):
		return &fault{Reason: unreachable, Message: "its API server does not answer; mend that, or delete the MemberCluster to move its work"}
	}
	text := err.Error()
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return errors.New(wording.Shorten(text))
}

// silent reports whether no answer came. Any answer, even 503, is about its own request only.
func silent(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return kube.IsUnavailable(err) && !answered
}
