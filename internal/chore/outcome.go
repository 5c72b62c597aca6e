package chore

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
	Warning bool
	Count   int       // objects acted on; zero counts as one
	Slot    time.Time // the slot that it belongs to, if any
	Done    time.Time // for a timed action, when it was taken
}

// Failed is the outcome for a fault.
func Failed(message string) Outcome { return Outcome{Name: "Failed", Message: message, Warning: true} }
