package spread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// memberTimeout bounds a request to a member. After one has failed, the pass sends it no more.
const memberTimeout = 3 * time.Second

const (
	unreachable = "Unreachable"
	forbidden   = "Forbidden"
)

// A fault is why a member cannot be used. Its text is our own, so it holds no
// credential, and reads the same in every pass.
type fault policy.Health

func (f *fault) Error() string { return f.Message }

// A member is a MemberCluster, with what a pass learns of it.
type member struct {
	*v1alpha1.MemberCluster
	reach   policy.Reach
	connect func() (*connection, error)
	down    atomic.Pointer[fault]
	checked bool
	// turns are taken before the timeout starts, or a long queue would pass for a dead member.
	turns chan struct{}
}

func newMember(ctx context.Context, env chore.Env, cluster *v1alpha1.MemberCluster) *member {
	m := &member{MemberCluster: cluster, turns: make(chan struct{}, env.Kube.Concurrency)}
	var invalid error
	m.reach, invalid = policy.NewReach(cluster, cluster.Spec.Reach, env.Home)
	m.connect = sync.OnceValues(func() (*connection, error) {
		if invalid != nil {
			return nil, new(fault(policy.Invalid(invalid)))
		}
		ref := kube.Secrets.Ref(env.Home, cluster.Spec.KubeconfigSecretRef.Name)
		key := cmp.Or(cluster.Spec.KubeconfigSecretRef.Key, "kubeconfig")
		secret, err := kube.Get[corev1.Secret](ctx, env.Kube, ref)
		switch {
		case kube.IsUnavailable(err):
			return nil, hubError{err}
		case err != nil:
			return nil, &fault{Reason: "SecretMissing", Message: fmt.Sprintf("%s cannot be read: %v", ref, err)}
		case len(secret.Data[key]) == 0:
			return nil, &fault{Reason: "SecretMissing", Message: fmt.Sprintf("%s has nothing under key %q; add it, or correct kubeconfigSecretRef.key", ref, key)}
		}
		c, err := dial(secret.Data[key], env.Kube.Options)
		if err != nil {
			return nil, &fault{Reason: "KubeconfigRefused", Message: fmt.Sprintf("the kubeconfig in %s %v", ref, err)}
		}
		return c, nil
	})
	return m
}

// hubError marks an error of the hub among those of a member.
type hubError struct{ error }

func (e hubError) Unwrap() error { return e.error }

func ofHub(err error) bool { return errors.As(err, new(hubError)) }

// use is try for the sake of a Job, which leaves it to check to find out that a member is back.
func (m *member) use(ctx context.Context, do func(*kube.Client) error) error {
	if known := policy.Fault(m.Common()); (known.Reason == unreachable || known.Reason == forbidden) && m.Status.ObservedGeneration == m.Generation {
		return (*fault)(&known)
	}
	return m.try(ctx, do)
}

// try makes requests of the member, and returns an error that is fit to show.
func (m *member) try(ctx context.Context, do func(*kube.Client) error) error {
	m.turns <- struct{}{}
	defer func() { <-m.turns }()
	if down := m.down.Load(); down != nil {
		return down
	}
	c, err := m.connect()
	if err == nil {
		err = c.explain(do(c.Client))
	}
	if f, ok := errors.AsType[*fault](err); ok && ctx.Err() == nil {
		m.down.CompareAndSwap(nil, f)
	}
	return err
}

// check finds out whether the member is ready. In a sweep, it also tidies what it finds there.
func (w *world) check(ctx context.Context, m *member, tidy bool) error {
	var jobs []*batchv1.Job
	err := m.try(ctx, func(c *kube.Client) (err error) {
		ours := kube.Query{Selector: fmt.Sprintf("%s,%s=%s", v1alpha1.LabelSpread, v1alpha1.LabelCluster, w.hub)}
		if jobs, err = kube.All[batchv1.Job](ctx, c, kube.Jobs, ours); apierrors.IsForbidden(err) {
			return &fault{Reason: forbidden, Message: "its credentials may not list Jobs in all namespaces; apply config/spread/member there"}
		} else if err != nil && !silent(err) && !apierrors.IsUnauthorized(err) {
			return &fault{Reason: unreachable, Message: "its server does not list Jobs; check its health, and the kubeconfig's server"}
		}
		return err
	})
	if ofHub(err) {
		return err
	}
	if m.checked = err == nil; !tidy {
		return nil
	}
	return kube.Each(w.env.Kube, jobs, func(job *batchv1.Job) error { return w.tidy(ctx, m, job) })
}

// record writes what the pass learnt of a member, and returns now if that is that it has come back.
func (w *world) record(ctx context.Context, m *member) (next time.Time, err error) {
	health, now := policy.Health{OK: true, Reason: "Reachable", Message: "the member answers, and can be given work"}, w.env.Now()
	if down := m.down.Load(); down != nil {
		health = policy.Health(*down)
	} else if !m.checked {
		return next, nil
	}
	if health.OK && !policy.Fault(m.Common()).OK {
		next = now
	}
	_, err = policy.Record(ctx, w.env, &m.MemberCluster, nil, false, now, func(c *v1alpha1.MemberCluster) []chore.Outcome {
		return policy.SetReady(c.Common(), health, m.Generation, now)
	})
	return next, err
}
