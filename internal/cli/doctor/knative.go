package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/install"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// alarmOverdue is how long after its due time an alarm has rung for the last time, with room for a slow pass.
const alarmOverdue = 5 * time.Minute

var serviceAccounts = kube.Resource{Version: "v1", Kind: "ServiceAccount", Plural: "serviceaccounts"}

// triggersOf has the ends of the names of the Triggers that each function needs.
var triggersOf = map[string][]string{
	"scale":   {"pings", "own", "policies", "workloads"},
	"cleanup": {"pings", "own", "policies", "jobs"},
	"backup":  {"pings", "own", "policies", "jobs"},
	"spread":  {"pings", "own", "members", "jobs"},
}

// knativeFunctions returns the functions that wait for Knative's events.
func (e *examination) knativeFunctions() ([]string, error) {
	hosts, err := e.hosts()
	var functions []string
	for _, h := range hosts {
		if h.usesKnative {
			functions = append(functions, h.functions...)
		}
	}
	return functions, err
}

// troubleOf says why one of Knative's objects is not ready, or returns "" if it is.
func troubleOf(o *install.Object) string {
	ready := install.Readiness(o)
	if ready.IsTrue() {
		return ""
	}
	return cmp.Or(ready.Message, ready.Reason, "Knative gives no reason")
}

// requireReady notes a problem if an object is missing or not ready. It returns the object, or nil if there is none.
func (e *examination) requireReady(ctx context.Context, ref kube.Ref, mendIfMissing string) (*install.Object, error) {
	object, err := kube.Get[install.Object](ctx, e.Kube, ref)
	if apierrors.IsNotFound(err) {
		e.note(Problem, ref.String()+" is missing", mendIfMissing)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if trouble := troubleOf(object); trouble != "" {
		e.note(Problem, fmt.Sprintf("%s is not ready: %s", ref, trouble), describe(ref))
	}
	return object, nil
}

func (e *examination) checkSources(ctx context.Context) (string, error) {
	if functions, err := e.knativeFunctions(); len(functions) == 0 {
		return "", err
	}
	for _, ref := range []kube.Ref{kube.Brokers.Ref(e.Home, install.Broker), kube.PingSources.Ref(e.Home, install.Heartbeat)} {
		if _, err := e.requireReady(ctx, ref, reinstall); err != nil {
			return "", err
		}
	}
	sources, err := kube.All[install.Object](ctx, e.Kube, kube.APIServerSources, kube.Query{Namespace: e.Home})
	if kube.IgnoreNotFound(err) != nil {
		return "", err
	}
	for _, source := range sources {
		ref := kube.APIServerSources.Of(source)
		if trouble := troubleOf(source); trouble != "" {
			e.note(Problem, fmt.Sprintf("%s is not ready, so edits wait for the heartbeat: %s", ref, trouble), describe(ref))
		}
	}
	if len(sources) > 0 {
		return "the Broker, the heartbeat and the ApiServerSource are ready", nil
	}
	// An install with pings only has no account for a source either.
	account, err := kube.Find[corev1.ServiceAccount](ctx, e.Kube, serviceAccounts.Ref(e.Home, "upkeep-sources"))
	if account != nil {
		e.note(Problem, kube.APIServerSources.Ref(e.Home, install.Source).String()+" is missing", reinstall)
	}
	return "the Broker and the heartbeat are ready; with pings only, edits wait for the heartbeat", err
}

func (e *examination) checkTriggers(ctx context.Context) (string, error) {
	functions, err := e.knativeFunctions()
	if len(functions) == 0 {
		return "", err
	}
	triggers, err := kube.All[install.Object](ctx, e.Kube, kube.Triggers, kube.Query{Namespace: e.Home})
	if kube.IgnoreNotFound(err) != nil {
		return "", err
	}
	missing := sets.New[string]()
	for _, function := range functions {
		for _, end := range triggersOf[function] {
			missing.Insert("upkeep-" + function + "-" + end)
		}
	}
	// Users' own Triggers in the home namespace, as for afterJob, must be ready too.
	var notReady []*install.Object
	for _, trigger := range triggers {
		missing.Delete(trigger.Name)
		if troubleOf(trigger) != "" {
			notReady = append(notReady, trigger)
		}
	}
	if missing.Len() > 0 {
		e.note(Problem, "missing: "+wording.FirstFew(sets.List(missing), ", "), reinstall)
	}
	// They usually have one cause between them, so the first stands for all.
	if len(notReady) > 0 {
		first := notReady[0]
		e.note(Problem, fmt.Sprintf("%d not ready, such as %s: %s", len(notReady), first.Name, troubleOf(first)),
			describe(kube.Triggers.Of(first)))
	}
	return fmt.Sprintf("all %d are ready", len(triggers)), nil
}

func (e *examination) checkAlarms(ctx context.Context) (string, error) {
	functions, err := e.knativeFunctions()
	if len(functions) == 0 {
		return "", err
	}
	for _, function := range functions {
		if err := e.checkAlarm(ctx, function); err != nil {
			return "", err
		}
	}
	return "each function that has something to wait for will be woken for it", nil
}

func (e *examination) checkAlarm(ctx context.Context, function string) error {
	policies, err := policiesOf[status.Policy](ctx, e.Kube, function)
	var next time.Time
	for _, p := range policies {
		next = instant.Earliest(next, instant.OrZero(p.Status.NextTime))
	}
	if next.IsZero() {
		return err
	}
	ref := kube.PingSources.Ref(e.Home, install.Alarm(function))
	mend := fmt.Sprintf("%s sets it at each heartbeat; if it does not, its log says why", function)
	alarm, err := e.requireReady(ctx, ref, mend)
	if alarm == nil {
		return err
	}
	due, _ := time.Parse(time.RFC3339, alarm.Annotations[v1alpha1.AnnotationDue]) // a silent alarm has none
	if due.IsZero() || due.After(instant.RoundUp(next)) {
		e.note(Problem, fmt.Sprintf("%s will not ring for the work at %s", ref, instant.Format(next)), mend)
	} else if e.Kube.Now().Sub(due) > alarmOverdue {
		e.note(Problem, fmt.Sprintf("%s was due at %s, and %s has not answered", ref, instant.Format(due), function),
			"check that Knative's ping adapter runs: `kubectl get deployment pingsource-mt-adapter -n knative-eventing`")
	}
	return nil
}
