// Package member connects to a member cluster, and says why it cannot be used if it cannot.
package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// memberTimeout bounds a request to a member. After one has had no answer, the pass sends it no more.
const memberTimeout = 3 * time.Second

// The reasons for which a member counts as down.
const (
	ReasonUnreachable = "Unreachable"
	ReasonForbidden   = "Forbidden"
)

// A Fault is why a whole member cannot be used. Its text is our own, so it
// holds no credential, and reads the same in every pass.
type Fault struct{ Reason, message string }

// NewFault returns a Fault with that reason.
func NewFault(reason, format string, args ...any) *Fault {
	return &Fault{Reason: reason, message: fmt.Sprintf(format, args...)}
}

func (f *Fault) Error() string { return f.message }

// hubError marks an error of the hub among those of a member.
type hubError struct{ error }

func (e hubError) Unwrap() error { return e.error }

// OfHub marks an error so.
func OfHub(err error) error {
	return hubError{err}
}

// IsHubError reports whether an error was marked by OfHub.
func IsHubError(err error) bool {
	_, is := errors.AsType[hubError](err)
	return is
}

// A Member is a MemberCluster, with what a pass learns of it.
type Member struct {
	*v1alpha1.MemberCluster
	env   reconcile.Env
	Reach policy.Reach

	invalid     error
	Fault       atomic.Pointer[Fault]
	HasAnswered bool

	connecting sync.Mutex
	connection *Connection
}

// New makes no request.
func New(env reconcile.Env, cluster *v1alpha1.MemberCluster) *Member {
	m := &Member{MemberCluster: cluster, env: env}
	m.Reach, m.invalid = policy.NewReach(cluster, cluster.Spec.Reach, env.OwnNamespaces())
	return m
}

// Health returns false if the pass has learnt nothing about the member.
func (m *Member) Health() (reconcile.Health, bool) {
	if fault := m.Fault.Load(); fault != nil {
		// It needs no retry of its own, since every sweep checks it.
		return reconcile.Health{Reason: fault.Reason, Message: fault.message, Lasting: true}, true
	}
	return reconcile.Health{OK: true, Reason: "Reachable", Message: "the member answers, and can be given work"}, m.HasAnswered
}

// UseIfReady is use for the sake of a Job. It makes no Job wait for a member that is known to be down:
// finding out that it is back is left to the check.
func (m *Member) UseIfReady(ctx context.Context, do func(*kube.Client) error) error {
	known := reconcile.FaultOf(m)
	isDown := known.Reason == ReasonUnreachable || known.Reason == ReasonForbidden
	if isDown && m.Status.ObservedGeneration == m.Generation {
		return &Fault{Reason: known.Reason, message: known.Message}
	}
	return m.Use(ctx, do)
}

// Use makes requests of the member, and returns an error that is fit to show.
func (m *Member) Use(ctx context.Context, do func(*kube.Client) error) error {
	if fault := m.Fault.Load(); fault != nil {
		return fault
	}
	c, err := m.connect(ctx)
	if err == nil {
		err = c.explain(ctx, do(c.Client))
	}
	if fault, ok := errors.AsType[*Fault](err); ok && ctx.Err() == nil {
		m.Fault.CompareAndSwap(nil, fault)
	}
	return err
}

func (m *Member) connect(ctx context.Context) (*Connection, error) {
	m.connecting.Lock()
	defer m.connecting.Unlock()
	if m.connection != nil {
		return m.connection, nil
	}
	if m.invalid != nil {
		return nil, NewFault(reconcile.Invalid(m.invalid).Reason, "%v", m.invalid)
	}

	ref := kube.Secrets.Ref(m.env.Home, m.Spec.KubeconfigSecretRef.Name)
	key := cmp.Or(m.Spec.KubeconfigSecretRef.Key, "kubeconfig")
	secret, err := kube.Get[corev1.Secret](ctx, m.env.Kube, ref)
	switch {
	case kube.IsUnavailable(err):
		return nil, hubError{err}
	case err != nil:
		return nil, NewFault("SecretMissing", "%s cannot be read: %v", ref, err)
	case len(secret.Data[key]) == 0:
		return nil, NewFault("SecretMissing", "%s has nothing under key %q; add it, or correct kubeconfigSecretRef.key", ref, key)
	}
	m.connection, err = Connect(secret.Data[key], m.env.Kube.Options)
	if err != nil {
		return nil, NewFault("KubeconfigRefused", "the kubeconfig in %s %v", ref, err)
	}
	return m.connection, nil
}
