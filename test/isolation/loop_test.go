package isolation

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/harness"
)

// A tenant is a reconcile.Namespace whose steps a test makes up. It has one real policy, named "p".
type tenant struct {
	*harness.Bed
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

func (t *tenant) Name() string              { return t.NS }
func (t *tenant) Observe(context.Context)   { t.step("observe") }
func (t *tenant) Policies() []policy.Policy { return []policy.Policy{t.stored} }

func (t *tenant) Decide(context.Context) ([]reconcile.Task, time.Time) {
	t.step("decide")
	apply := func(context.Context) error {
		t.step("apply")
		kube.Map(t.Kube, []string{"a worker's worker"}, func(name string) bool {
			t.step(name)
			return true
		})
		return nil
	}
	return []reconcile.Task{{Apply: apply, Done: func(err error) { t.ended = err }}}, time.Time{}
}

func (t *tenant) Statuses(context.Context) []reconcile.Status {
	if reconcile.IsFault(t.ended) {
		return []reconcile.Status{reconcile.FailedStatus(t.stored, t.ended, time.Now())}
	}
	describe := func(policy.Policy) reconcile.Finding {
		t.step("describe")
		return reconcile.Finding{Ready: reconcile.Active}
	}
	return []reconcile.Status{{Policy: t.stored, Time: time.Now(), Describe: describe}}
}

func TestAPanicFailsOnlyItsOwnPolicy(t *testing.T) {
	for _, step := range []string{"observe", "decide", "apply", "a worker's worker", "describe"} {
		broken, sound := newTenant(t), newTenant(t)
		broken.panicsIn = step
		r := harness.NewRig(broken.Bed, cluster.Config, func(env reconcile.Env) *reconcile.Loop {
			return reconcile.NewLoop(env, func(context.Context, *reconcile.Pass) (reconcile.Work, error) {
				return reconcile.Work{Namespaces: []reconcile.Namespace{broken, sound}}, nil
			})
		})
		r.Equal("whether a retry is planned", !r.Pass(reconcile.Scope{}).IsZero(), true)
		r.Contains(broken.Ready(policy.ScaleSchedules, "p"), "False InternalError", "a bug in "+step)
		r.Contains(sound.Ready(policy.ScaleSchedules, "p"), "True Active")
	}
}

func TestAPassThatRunsOutOfTimeSaysSoAndTheNextGoesOn(t *testing.T) {
	r := scaling(t)
	addDeployments(r.Bed, 40)
	r.Policy("ScaleSchedule", "night", everything+", "+night)

	// The first 32 writes take until it is too late to start the other 8.
	deadline := sync.OnceValue(func() time.Time { return time.Now().Add(9 * time.Second) })
	r.Webhook("deployments", func(ctx context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		return harness.Delay(time.Until(deadline().Add(-3900*time.Millisecond)))(ctx, request)
	})
	unlimited := r.Ctx
	limited, cancel := context.WithDeadline(unlimited, deadline())
	defer cancel()
	r.Ctx = limited
	next := r.At("Mon 20:00").Ping()
	r.Ctx = unlimited

	r.Equal("the next pass", next, harness.Day("Mon 20:00"))
	status := scaleStatus(r.Bed, "night")
	r.Equal("outcome", status.Rule("night").Outcome, v1alpha1.RulePending)
	r.Contains(fmt.Sprint(status.Warnings), "ran out of time with 8 targets left")

	r.Equal("the next pass's writes: resizes, sizes handed back, the status", len(r.Writes(func() { r.Ping() })), 8+40+1)
	status = scaleStatus(r.Bed, "night")
	r.Equal("outcome", status.Rule("night").Outcome, v1alpha1.RuleApplied)
	r.Equal("whether it still warns of that", strings.Contains(fmt.Sprint(status.Warnings), "ran out of time"), false)
}
