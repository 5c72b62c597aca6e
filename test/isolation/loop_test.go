package isolation

import (
	"bytes"
	"context"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
)

// A tenant is a reconcile.Work whose steps a test makes up. It has one real policy, named "p".
type tenant struct {
	*harness.Bed
	reconcile.NoWork
	stored *policy.Scale
	// panicsIn names the step that has a bug.
	panicsIn string
	ended    error
}

func newTenant(t *testing.T) *tenant {
	b := harness.New(t, cluster)
	b.Policy("ScaleSchedule", "p", web+", "+night)
	stored := harness.Get[policy.Scale](b, policy.ScaleSchedules, "p")
	return &tenant{Bed: b, stored: stored}
}

func (t *tenant) step(name string) {
	if t.panicsIn == name {
		panic("a bug in " + name)
	}
}

func (t *tenant) Observe(context.Context, *reconcile.Pass) { t.step("observe") }
func (t *tenant) Policies() []policy.Policy                { return []policy.Policy{t.stored} }

func (t *tenant) Decide() []reconcile.Task {
	t.step("decide")
	apply := func(context.Context) error {
		t.step("apply")
		kube.Map(t.Kube, []string{"a worker's worker"}, func(name string) bool {
			t.step(name)
			return true
		})
		return nil
	}
	return []reconcile.Task{{Apply: apply, Done: func(err error) { t.ended = err }}}
}

func (t *tenant) Summaries() []reconcile.Summary {
	if reconcile.IsFault(t.ended) {
		return []reconcile.Summary{reconcile.FailedStatus(t.stored, t.ended, time.Now()).AsSummary()}
	}
	describe := func(policy.Policy) reconcile.Finding {
		t.step("describe")
		return reconcile.Finding{Ready: reconcile.Active}
	}
	return []reconcile.Summary{reconcile.Status{Policy: t.stored, Time: time.Now(), Describe: describe}.AsSummary()}
}

// madeUp is a function with those tenants.
type madeUp struct {
	reconcile.Function
	tenants []*tenant
}

func (m madeUp) Observe(context.Context, reconcile.Env, string) (reconcile.Snapshot, error) {
	parts := map[string]reconcile.Work{}
	for _, t := range m.tenants {
		parts[t.NS] = t
	}
	return func(time.Time) map[string]reconcile.Work { return parts }, nil
}

func TestAPanicFailsOnlyItsOwnPolicy(t *testing.T) {
	for _, step := range []string{"observe", "decide", "apply", "a worker's worker", "describe"} {
		broken, sound := newTenant(t), newTenant(t)
		broken.panicsIn = step
		r := harness.NewRig(broken.Bed, cluster.Config, func() reconcile.Function { return madeUp{scale.New(), []*tenant{broken, sound}} })
		r.Equal("whether a retry is planned", !r.Sweep().IsZero(), true)
		r.Contains(broken.Ready(policy.ScaleSchedules, "p"), "False InternalError", "a bug in "+step)
		r.Contains(sound.Ready(policy.ScaleSchedules, "p"), "True Active")
	}
}

// withBrokenTenant is scale, but for one namespace.
type withBrokenTenant struct {
	reconcile.Function
	broken *tenant
}

func (w withBrokenTenant) Observe(ctx context.Context, env reconcile.Env, namespace string) (reconcile.Snapshot, error) {
	snapshot, err := w.Function.Observe(ctx, env, namespace)
	return func(now time.Time) map[string]reconcile.Work {
		parts := snapshot(now)
		parts[w.broken.NS] = w.broken
		return parts
	}, err
}

func TestAPanicInOneNamespaceShowsInAClusterPolicy(t *testing.T) {
	broken, b := newTenant(t), harness.New(t, cluster)
	broken.panicsIn = "decide"
	b.Deployment("web", 3)
	b.Policy("ClusterScaleSchedule", b.NS, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, %s, %s", b.NS, web, night)
	harness.NewRig(b, cluster.Config, func() reconcile.Function { return withBrokenTenant{scale.New(), broken} }).At("Mon 20:00").Sweep()
	b.Equal("the size elsewhere", b.Replicas("web"), 0)
	b.Contains(b.Ready(policy.ClusterScaleSchedules, b.NS), "False InternalError", "in namespace "+broken.NS)
	b.Equal("where it backs off", harness.Get[policy.Scale](b, policy.ClusterScaleSchedules, b.NS).Status.FailingNamespaces, []string{broken.NS})
}

func TestAPassThatRunsOutOfItsTurnSaysSoAndGoesOn(t *testing.T) {
	r := scaling(t)
	addDeployments(r.Bed, 40)
	r.Policy("ScaleSchedule", "night", everything+", "+night)
	// The first 32 resizes take until it is too late to start the other 8.
	var writes atomic.Int32
	var meanwhile atomic.Value
	r.Webhook("deployments", func(_ context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		if bytes.Contains(request.OldObject.Raw, []byte(v1alpha1.LabelSavedReplicas)) {
			return nil // it hands a size back
		}
		if n := writes.Add(1); n <= 32 {
			time.Sleep(5100 * time.Millisecond)
		} else if n == 33 {
			meanwhile.Store(scaleStatus(r.Bed, "night").Rule("night").Outcome)
		}
		return nil
	})

	r.Equal("writes: resizes, sizes handed back, statuses", len(r.Writes(func() { r.At("Mon 20:00").Ping() })), 40+40+2)
	r.Equal("the outcome between the turns", meanwhile.Load(), v1alpha1.RulePending)
	r.Equal("outcome", scaleStatus(r.Bed, "night").Rule("night").Outcome, v1alpha1.RuleApplied)
	r.Contains(r.Reported(), "and 27 more", "and 3 more")
}
