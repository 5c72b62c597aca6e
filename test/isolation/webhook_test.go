package isolation

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

// longestDelay is how late one tenant may make another.
const longestDelay = 2 * time.Second

func TestAWebhookThatAnswersLikeAnOutageOrAConflictFailsNoSweep(t *testing.T) {
	for _, code := range []int32{
		http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable,
		http.StatusConflict, http.StatusNotFound,
	} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			r := scaling(t)
			r.Deployment("web", 3)
			r.Policy("ScaleSchedule", "night", web+", "+night)
			r.Webhook("deployments", harness.Deny(code))
			r.Equal("the retry", r.At("Mon 20:00").Sweep(), harness.Day("Mon 20:00:15"))
			r.Contains(r.Ready(policy.ScaleSchedules, "night"), "False TargetFailed", "not in this namespace")
			r.AtRest()
		})
	}
}

func TestAStatusThatIsRefusedFailsNoSweep(t *testing.T) {
	r := scaling(t)
	other := neighbour(r.Bed)
	r.Deployment("web", 3)
	r.Policy("ScaleSchedule", "night", web+", "+night)
	var refusesAll atomic.Bool
	r.Webhook("scaleschedules/status", func(_ context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		if refusesAll.Load() || bytes.Contains(request.Object.Raw, []byte(`"nextSlot"`)) {
			return &metav1.Status{Code: http.StatusUnprocessableEntity, Message: "no slots here"}
		}
		return nil
	})

	refusesAll.Store(true)
	r.Equal("the next look", r.At("Mon 20:00").Sweep(), harness.Day("Mon 20:01"))
	r.Equal("its own size", r.Replicas("web"), 0)
	r.Equal("the other's size", other.Replicas("web"), 0)
	r.Contains(r.Reported(), "Failed: writing the status", "no slots here")

	refusesAll.Store(false)
	r.At("Mon 20:01").Sweep()
	r.Contains(r.Ready(policy.ScaleSchedules, "night"), "False PassFailed", "no slots here")
}

func TestTheWaitForARequestSlotIsNoTimeout(t *testing.T) {
	r := scaling(t)
	addDeployments(r.Bed, 320)
	r.Policy("ScaleSchedule", "night", everything+", "+night)
	r.Webhook("deployments", harness.Delay(1500*time.Millisecond))
	r.At("Mon 20:00").Ping()
	status := scaleStatus(r.Bed, "night")
	r.Equal("failures", status.Failures, "[]")
	r.Equal("targets", status.Targets, 320)
	r.Equal("outcome", status.Rule("night").Outcome, v1alpha1.RuleApplied)
}

// A resizeLog notes when each Deployment of one namespace was resized.
type resizeLog struct {
	*harness.Bed
	times sync.Map
}

func newResizeLog(t *testing.T, names ...string) *resizeLog {
	log := &resizeLog{Bed: harness.New(t, cluster)}
	for _, name := range names {
		log.Deployment(name, 3)
	}
	log.Webhook("deployments", func(_ context.Context, request *admissionv1.AdmissionRequest) *metav1.Status {
		log.times.LoadOrStore(request.Name, time.Now())
		return nil
	})
	return log
}

func (l *resizeLog) sleepAt(name string, slot time.Time) {
	l.Policy("ScaleSchedule", name, `targets: [{apiVersion: apps/v1, kind: Deployment, name: %s}], %s`, name, sleepAt(slot))
}

func (l *resizeLog) requireOnTime(name string, slot time.Time) {
	l.Helper()
	l.Eventually("the size of "+name, func() any { return l.Replicas(name) }, 0)
	resized, _ := l.times.Load(name)
	late := resized.(time.Time).Sub(slot)
	l.Logf("%s was %v late", name, late)
	if late < 0 || late > longestDelay {
		l.Errorf("%s was resized %v after its slot", name, late)
	}
}

func sleepAt(slot time.Time) string {
	return fmt.Sprintf(`rules: [{name: night, schedule: "@date %s", replicas: 0}]`, slot.Format(time.DateTime))
}

func TestAWebhookThatHangsDelaysNoOtherNamespace(t *testing.T) {
	for _, command := range []string{"run", "serve"} {
		t.Run(command, func(t *testing.T) {
			stuck := harness.New(t, cluster)
			addDeployments(stuck, 100)
			stuck.Webhook("deployments", harness.Delay(time.Hour))
			other := newResizeLog(t, "same-slot", "soon-after", "during-retries")
			u, err := stuck.StartUpkeep(stuck.Ctx, binary, command, stuck.Account("upkeep"), "UPKEEP_FUNCTIONS=scale")
			stuck.Must(err)
			defer u.Kill()

			slot := time.Now().Add(6 * time.Second).Truncate(time.Second).UTC()
			stuck.Policy("ScaleSchedule", "night", "%s, %s", everything, sleepAt(slot))
			other.sleepAt("same-slot", slot)
			other.sleepAt("soon-after", slot.Add(3*time.Second))
			other.sleepAt("during-retries", slot.Add(8*time.Second))
			stuck.Equal("whether the set-up ended before the slot", time.Now().Before(slot), true)
			if command == "serve" {
				go func() { _, _ = u.Send(stuck.Ctx, testbed.Ping("")) }() // the one ping is held for all three slots
			}

			other.requireOnTime("same-slot", slot)
			other.requireOnTime("soon-after", slot.Add(3*time.Second))
			other.requireOnTime("during-retries", slot.Add(8*time.Second))
			stuck.Eventually("whether the slow policy says so", func() any {
				return strings.Contains(stuck.Ready(policy.ScaleSchedules, "night"), "an admission webhook may be hanging")
			}, true)
			stuck.Equal("whether a pass failed", strings.Contains(u.Output(), "the pass failed"), false)
		})
	}
}
