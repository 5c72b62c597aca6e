package member

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/wording"
)

// A Connection is a client for a member.
type Connection struct {
	*kube.Client
	// secrets are struck from whatever the member says.
	secrets []string
}

// Connect makes a client, but no request. No error quotes the file, or a library that might.
func Connect(kubeconfig []byte, options kube.Options) (*Connection, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err != nil {
		return nil, errors.New("cannot be parsed")
	}
	// This comes first, because client-go opens the paths while it converts the file.
	if unsafe := unsafeEntries(file); len(unsafe) > 0 {
		return nil, fmt.Errorf("has %s; it may hold only an https server, certificate-authority-data, "+
			"and a token or client certificate data", strings.Join(unsafe, ", "))
	}
	if contexts := slices.Collect(maps.Keys(file.Contexts)); file.CurrentContext == "" && len(contexts) == 1 {
		file.CurrentContext = contexts[0]
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, errors.New("needs a current-context that names a cluster and a user in it")
	}
	options.Timeout = memberTimeout
	client, err := kube.New(config, options)
	if err != nil {
		return nil, errors.New("has a certificate or a key that cannot be read")
	}
	return &Connection{Client: client, secrets: []string{config.BearerToken, config.Password}}, nil
}

// unsafeEntries names what would run a program, read a file of ours, or send a credential to an unverified server.
func unsafeEntries(file *clientcmdapi.Config) []string {
	names := sets.New[string]()
	addIf := func(isPresent bool, name string) {
		if isPresent {
			names.Insert(name)
		}
	}
	for _, user := range file.AuthInfos {
		addIf(user.Exec != nil, "exec")
		addIf(user.AuthProvider != nil, "auth-provider")
		addIf(user.TokenFile != "", "tokenFile")
		addIf(user.ClientCertificate != "", "client-certificate")
		addIf(user.ClientKey != "", "client-key")
	}
	for _, cluster := range file.Clusters {
		addIf(!isPlainHTTPS(cluster.Server), "a server that is not a plain https URL")
		addIf(cluster.CertificateAuthority != "", "certificate-authority")
		addIf(cluster.InsecureSkipTLSVerify, "insecure-skip-tls-verify")
	}
	return sets.List(names)
}

func isPlainHTTPS(server string) bool {
	u, err := url.Parse(server)
	return err == nil && u.Scheme == "https" && u.Host != "" && u.User == nil
}

// explain turns a member's error into a Fault, if it is one of the whole member.
func (c *Connection) explain(ctx context.Context, err error) error {
	_, isExplained := errors.AsType[*Fault](err)
	if err == nil || isExplained || IsHubError(err) {
		return err
	}
	// One namespace's webhook can answer 401 too, and that must not take the member from the others.
	if apierrors.IsUnauthorized(err) && !c.IsServing(ctx) {
		return NewFault(ReasonForbidden, "it does not accept the kubeconfig's credentials; renew them")
	}
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		return NewFault(ReasonUnreachable, "its certificate cannot be verified; correct certificate-authority-data")
	}
	if GotNoAnswer(err) {
		return NewFault(ReasonUnreachable,
			"its API server does not answer; mend that, or delete the MemberCluster to move its work")
	}
	text := err.Error()
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return errors.New(wording.Shorten(text))
}

// GotNoAnswer is false for any answer, even 503, since that may be about its own request only.
func GotNoAnswer(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return kube.IsUnavailable(err) && !answered
}
