package spread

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

const (
	reasonUnreachable = "Unreachable"
	reasonForbidden   = "Forbidden"
)

// A memberFault is why a whole member cannot be used. Its text is our own, so it
// holds no credential, and reads the same in every pass.
type memberFault struct{ reason, message string }

func newFault(reason, format string, args ...any) *memberFault {
	return &memberFault{reason: reason, message: fmt.Sprintf(format, args...)}
}

func (f *memberFault) Error() string { return f.message }

// hubError marks an error of the hub among those of a member.
type hubError struct{ error }

func (e hubError) Unwrap() error { return e.error }

func isHubError(err error) bool {
	_, is := errors.AsType[hubError](err)
	return is
}

// A member is a MemberCluster, with what a pass learns of it.
type member struct {
	*v1alpha1.MemberCluster
	env   reconcile.Env
	reach policy.Reach

	invalid     error
	fault       atomic.Pointer[memberFault]
	hasAnswered bool

	connecting sync.Mutex
	connection *connection
}

func newMember(env reconcile.Env, cluster *v1alpha1.MemberCluster) *member {
	m := &member{MemberCluster: cluster, env: env}
	m.reach, m.invalid = policy.NewReach(cluster, cluster.Spec.Reach, env.OwnNamespaces())
	return m
}

// health returns false if the pass has learnt nothing about the member.
func (m *member) health() (reconcile.Health, bool) {
	if fault := m.fault.Load(); fault != nil {
		// It needs no retry of its own, since every sweep checks it.
		return reconcile.Health{Reason: fault.reason, Message: fault.message, Lasting: true}, true
	}
	return reconcile.Health{OK: true, Reason: "Reachable", Message: "the member answers, and can be given work"}, m.hasAnswered
}

// useIfReady is use for the sake of a Job. It makes no Job wait for a member that is known to be down:
// finding out that it is back is left to the check.
func (m *member) useIfReady(ctx context.Context, do func(*kube.Client) error) error {
	known := reconcile.FaultOf(m)
	isDown := known.Reason == reasonUnreachable || known.Reason == reasonForbidden
	if isDown && m.Status.ObservedGeneration == m.Generation {
		return &memberFault{reason: known.Reason, message: known.Message}
	}
	return m.use(ctx, do)
}

// use makes requests of the member, and returns an error that is fit to show.
func (m *member) use(ctx context.Context, do func(*kube.Client) error) error {
	if fault := m.fault.Load(); fault != nil {
		return fault
	}
	c, err := m.connect(ctx)
	if err == nil {
		err = c.explain(ctx, do(c.Client))
	}
	if fault, ok := errors.AsType[*memberFault](err); ok && ctx.Err() == nil {
		m.fault.CompareAndSwap(nil, fault)
	}
	return err
}

func (m *member) connect(ctx context.Context) (*connection, error) {
	m.connecting.Lock()
	defer m.connecting.Unlock()
	if m.connection != nil {
		return m.connection, nil
	}
	if m.invalid != nil {
		return nil, newFault(reconcile.Invalid(m.invalid).Reason, "%v", m.invalid)
	}

	ref := kube.Secrets.Ref(m.env.Home, m.Spec.KubeconfigSecretRef.Name)
	key := cmp.Or(m.Spec.KubeconfigSecretRef.Key, "kubeconfig")
	secret, err := kube.Get[corev1.Secret](ctx, m.env.Kube, ref)
	switch {
	case kube.IsUnavailable(err):
		return nil, hubError{err}
	case err != nil:
		return nil, newFault("SecretMissing", "%s cannot be read: %v", ref, err)
	case len(secret.Data[key]) == 0:
		return nil, newFault("SecretMissing", "%s has nothing under key %q; add it, or correct kubeconfigSecretRef.key", ref, key)
	}
	m.connection, err = newConnection(secret.Data[key], m.env.Kube.Options)
	if err != nil {
		return nil, newFault("KubeconfigRefused", "the kubeconfig in %s %v", ref, err)
	}
	return m.connection, nil
}
