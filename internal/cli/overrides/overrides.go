// Package overrides is what the commands that write an Override share: storing it, and waiting for what comes of it.
package overrides

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

const (
	// answerTime is how long Upkeep gets to answer. With sources: none, it would take until its next heartbeat.
	answerTime = 3 * time.Second
	// clockError is by how much a --for that equals maxOverride can seem longer, since the server dates the Override.
	clockError = 10 * time.Second
	poll       = 100 * time.Millisecond
)

// namePrefixes are the commands' own names.
var namePrefixes = map[v1alpha1.Effect]string{
	v1alpha1.EffectAwake: "wake-", v1alpha1.EffectAsleep: "sleep-", v1alpha1.EffectKeep: "extend-", v1alpha1.EffectFreeze: "freeze-",
}

// A Request is an Override that a command has written, as it was last read.
type Request struct {
	*override.Stored
	// Health is what Upkeep says of it, or would. It is zero if that is not known.
	Health reconcile.Health

	cluster *cluster.Cluster
}

// Create stores a new Override in a namespace, or for all if that is empty. So a second one never shortens the first.
func Create(
	ctx context.Context, c *cluster.Cluster, namespace string, effect v1alpha1.Effect, until time.Time, reason string,
) (*Request, error) {
	kind, o := policy.Overrides, &override.Stored{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: namePrefixes[effect]}}
	if namespace == "" {
		kind, o.Spec.NamespaceSelector = policy.ClusterOverrides, &metav1.LabelSelector{}
	}
	o.TypeMeta, o.Spec.Effect, o.Spec.Reason = kind.TypeMeta(), effect, reason
	if !until.IsZero() {
		o.Spec.Until = instant.Format(until)
	}
	// The Override matters more than its author's name. If the server is down, the create says so.
	if user, _ := c.Env.Kube.User(ctx); user != "" {
		o.Annotations = map[string]string{v1alpha1.AnnotationRequestedBy: user}
	}
	waitUntilLater(ctx, c, o)
	if err := c.Env.Kube.Create(ctx, kind, o); err != nil {
		return nil, fmt.Errorf("creating the %s: %w", kind.Kind, err)
	}
	return &Request{Stored: o, cluster: c}, nil
}

// IsRefused reports whether Create has failed for lack of the right, or of the kind.
func IsRefused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsNotFound(err)
}

// waitUntilLater makes sure that a sleep is the later written. Times are whole seconds, and Awake wins a tie.
func waitUntilLater(ctx context.Context, c *cluster.Cluster, o *override.Stored) {
	if o.Spec.Effect != v1alpha1.EffectAsleep {
		return
	}
	all, _ := override.Read(ctx, c.Env, o.Namespace) // the create meets the same error
	for _, other := range all.In(o.Namespace, override.Scale) {
		time.Sleep(min(time.Until(other.Written.Add(time.Second)), time.Second))
	}
}

// End sets an Override's until to now. That keeps it as a record, and tells the functions when it ended.
func End(ctx context.Context, c *cluster.Cluster, o *override.Stored) (*Request, error) {
	type untilPatch struct {
		Until string `json:"until"`
	}
	ended := &override.Stored{}
	patch := map[string]untilPatch{"spec": {Until: instant.Format(c.Env.Now().Truncate(time.Second))}}
	if err := c.Env.Kube.Patch(ctx, policy.Ref(o), patch, ended); err != nil {
		return nil, fmt.Errorf("ending %s: %w", policy.Ref(o), err)
	}
	return &Request{Stored: ended, cluster: c}, nil
}

// Ref returns its address.
func (r *Request) Ref() kube.Ref {
	return policy.Ref(r.Stored)
}

// IsAnswered reports whether Upkeep has seen the spec.
func (r *Request) IsAnswered() bool {
	return r.Status.ObservedGeneration == r.Generation
}

// Refresh reads it again.
func (r *Request) Refresh(ctx context.Context) error {
	current, err := kube.Get[override.Stored](ctx, r.cluster.Env.Kube, r.Ref())
	if err != nil {
		return fmt.Errorf("reading %s: %w", r.Ref(), err)
	}
	if current.Status.ObservedGeneration != current.Generation {
		return nil // Upkeep has not answered
	}
	ready := meta.FindStatusCondition(current.Status.Conditions, v1alpha1.ConditionReady)
	r.Stored = current
	r.Health = reconcile.Health{OK: ready.Status == metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message}
	return nil
}

// AwaitAnswer gives Upkeep a moment. Without an answer, it works out until when the Override holds, if the user may read what that takes.
func (r *Request) AwaitAnswer(ctx context.Context, f *override.Function) error {
	return r.AwaitAnswerFor(ctx, f, answerTime)
}

// AwaitAnswerFor is AwaitAnswer for a command that cannot act without an answer, and so waits longer.
func (r *Request) AwaitAnswerFor(ctx context.Context, f *override.Function, patience time.Duration) error {
	err := wait.PollUntilContextTimeout(ctx, poll, patience, false, func(context.Context) (bool, error) {
		err := r.Refresh(ctx)
		return r.IsAnswered(), err
	})
	if !wait.Interrupted(err) || ctx.Err() != nil {
		return err
	}
	env := r.cluster.Env
	all, err := override.Read(ctx, env, r.Namespace)
	for _, s := range all.Summaries(r.Namespace, f, env.Now()) {
		if s.Policy().GetUID() == r.UID && r.Spec.Until != "" {
			finding := s.Status().Describe(r.Stored)
			r.Health, r.Status.Warnings = finding.Ready, finding.Warnings
		}
	}
	return err
}

// AwaitTargets returns when no target is pending, or when none has moved on for as long as patience.
func (r *Request) AwaitTargets(ctx context.Context, patience time.Duration, progress func(format string, args ...any)) error {
	var waitingFor []string
	var since time.Time
	return wait.PollUntilContextCancel(ctx, 5*poll, true, func(ctx context.Context) (bool, error) {
		if err := r.Refresh(ctx); err != nil {
			return false, err
		}
		var pending []string
		for _, t := range r.Status.Targets {
			if t.State == v1alpha1.TargetPending {
				pending = append(pending, override.NameOf(t))
			}
		}
		if len(pending) > 0 && !slices.Equal(pending, waitingFor) {
			waitingFor, since = pending, time.Now()
			progress("waiting for the turn of %s", wording.FirstFew(pending, ", "))
		}
		return len(pending) == 0 || time.Since(since) >= patience, nil
	})
}

// Until returns when it ends, as far as that is known.
func (r *Request) Until() time.Time {
	return instant.Earliest(override.AskedUntil(r.Stored), instant.OrZero(r.Status.Until))
}

// EffectEnds is Until, unless an earlier Override has the same effect for longer. It warns of that one.
func (r *Request) EffectEnds(ctx context.Context) time.Time {
	all, _ := override.Read(ctx, r.cluster.Env, r.Namespace) // what the user may not see goes unmentioned
	set := all.In(r.Namespace, override.Scale)
	last := set.LastInARow(r.cluster.Env.Now())
	if r.Spec.Effect == v1alpha1.EffectFreeze {
		last = new(set.Last(v1alpha1.EffectFreeze))
	}
	isAnother := last != nil && last.Stored != nil && last.UID != r.UID
	outlastsIt := isAnother && last.Spec.Effect == r.Spec.Effect && last.KnownEnd().After(r.Until())
	if !outlastsIt {
		return r.Until()
	}
	r.cluster.Warn("%s, and still stands", last.Explain())
	if last.KnownEnd().Equal(override.Never) {
		return time.Time{}
	}
	return last.KnownEnd()
}

// IsForbidden reports whether a cluster policy allows it nothing.
func (r *Request) IsForbidden() bool {
	return r.Health.Reason == override.ReasonNotAllowed
}

// Shortfall returns an error if it ends sooner than it asks, and warns if that is not known.
func (r *Request) Shortfall() error {
	if r.Health.Reason == "" {
		r.cluster.Warn("Upkeep has not answered %s yet. A cluster policy's maxOverride may end it sooner; "+
			"to see: kubectl get overrides -n %s",
			r.Ref(), r.Namespace)
		return nil
	}
	if r.IsForbidden() || override.AskedUntil(r.Stored).Sub(r.Until()) > clockError {
		return errors.New(r.Ref().String() + ": " + r.Health.Message)
	}
	return nil
}

// A Result is the output of freeze and thaw. docs/reference/cli.md promises these fields.
type Result struct {
	program.ID
	Until   time.Time `json:"until"`
	Message string    `json:"message"`
}
