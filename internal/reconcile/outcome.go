package reconcile

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Reporter tells people what a function did. It never blocks and never fails.
type Reporter interface {
	Report(ctx context.Context, about Object, o Outcome)
	// Census says how many of the function's policies are in each state.
	Census(ctx context.Context, states map[string]int)
}

// Object is a Kubernetes object that knows its kind.
type Object interface {
	metav1.Object
	runtime.Object
}

// Outcome is one action or failure; bulk work is summed up in one.
type Outcome struct {
	// Name is one word in the past tense, such as "Scaled". It is the reason of
	// the Kubernetes Event and, in lower case, the end of the CloudEvent's type.
	Name    string
	Message string // never a pod spec or a Secret
	// Advice ends a chat message, with what its reader can do.
	Advice  string
	Warning bool
	Count   int       // objects acted on; zero counts as one
	Slot    time.Time // the slot that it belongs to, if any
	Done    time.Time // for a timed action, when it was taken
	// ForTeam, if set, is a namespace in which a cluster-wide policy has acted. The outcome is then only for that
	// namespace: a message in its chat channel, or an Event, of which there is one for each slot, however many passes that takes.
	ForTeam string
	// Rule then tells it from another outcome with the same slot.
	Rule string
}

// Failed is the outcome for a fault.
func Failed(message string) Outcome {
	return Outcome{Name: "Failed", Message: message, Warning: true}
}

// Warned is the outcome for something that works, but perhaps not as meant.
func Warned(message string) Outcome {
	return Outcome{Name: "Warned", Message: message, Warning: true}
}

// AsPlanned turns actions into what a dry run reports in their place.
func AsPlanned(actions []Outcome) []Outcome {
	var planned []Outcome
	for _, o := range actions {
		planned = append(planned, Outcome{Name: "Planned", Message: "dry run: " + o.Message, Count: o.Count, Slot: o.Slot})
	}
	return planned
}

// ReportAll passes on outcomes that concern one object.
func (e Env) ReportAll(ctx context.Context, about Object, outcomes []Outcome) {
	for _, o := range outcomes {
		e.Report(ctx, about, o)
	}
}

// LogDeletion gives each deleted object a line of its own in the log, since an Outcome names only the first few.
func (e Env) LogDeletion(ctx context.Context, object kube.Ref, uid types.UID, by kube.Ref, reason string) {
	e.logWrite(ctx, "deleted "+object.String(), "uid", uid, "policy", by.String(), "reason", reason)
}

// LogPlannedDeletion is its like for a policy that is a dry run.
func (e Env) LogPlannedDeletion(ctx context.Context, object kube.Ref, uid types.UID, by kube.Ref, at time.Time, reason string) {
	logging.FromContext(ctx).Infow("dry run: would delete "+object.String(),
		"uid", uid, "policy", by.String(), "at", instant.Format(at), "reason", reason)
}

// LogChange does the same for an object that was changed.
func (e Env) LogChange(ctx context.Context, change string, by kube.Ref, reason string) {
	e.logWrite(ctx, "changed "+change, "policy", by.String(), "reason", reason)
}

func (e Env) logWrite(ctx context.Context, message string, fields ...any) {
	if e.Kube.DryRun {
		message = "dry run, nothing was written: " + message
	}
	logging.FromContext(ctx).Infow(message, fields...)
}
