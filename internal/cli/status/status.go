// Package status is what `status` shows. It keeps one promise: whenever a target is not at the size
// that its rule gives, a backup has failed, or something is kept against its policy, it says so, and why.
package status

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// A Report is the result of status. docs/reference/cli.md promises these fields.
type Report struct {
	Policies []PolicyReport `json:"policies"`
	Stranded []Stranded     `json:"stranded"`
	// Notes explain what is not as a policy asks, but is no fault.
	Notes  []Note      `json:"notes"`
	Spread []SpreadJob `json:"spread"`

	ReadAt time.Time `json:"-"`
	// Workloads are all that can be resized, in order.
	Workloads []*resize.Workload `json:"-"`
}

// A PolicyReport says how one policy is doing.
type PolicyReport struct {
	program.ID
	Healthy    bool              `json:"healthy"`
	Reason     string            `json:"reason"`
	Message    string            `json:"message"`
	Warnings   []string          `json:"warnings,omitempty"`
	LastAction *v1alpha1.Action  `json:"lastAction,omitempty"`
	NextTime   *metav1.Time      `json:"nextTime,omitempty"`
	History    []v1alpha1.Action `json:"history,omitempty"`
}

// Stranded is a workload that is left resized, and that no policy will restore.
type Stranded struct {
	program.ID
	Original string `json:"original"`
	Why      string `json:"why"`
}

// Explain goes on from the words "it is", and ends with the fix.
func (s Stranded) Explain() string {
	return fmt.Sprintf("left resized, %s; to get back %s: upkeep restore -n %s %s/%s",
		s.Why, s.Original, s.Namespace, strings.ToLower(s.Kind), s.Name)
}

// A Note is about one policy or workload.
type Note struct {
	program.ID
	Message string `json:"message"`
}

// New makes the report. It reads only the sizes of custom resources, which it puts into the workloads.
func New(ctx context.Context, env reconcile.Env, policies []policy.Stored[Policy], workloads []*resize.Workload) *Report {
	// The slices are never nil, so that JSON has empty arrays in place of null.
	r := &Report{Policies: []PolicyReport{}, Stranded: []Stranded{}, Notes: []Note{}, Spread: []SpreadJob{}, ReadAt: env.Now()}
	r.Workloads = workloads
	for _, stored := range policies {
		r.addPolicy(stored.Object)
	}
	explanations := kube.Map(env.Kube, workloads, func(w *resize.Workload) string { return explain(ctx, env, w) })
	for i, w := range workloads {
		r.addWorkload(w, explanations[i])
	}
	return r
}

func explain(ctx context.Context, env reconcile.Env, w *resize.Workload) string {
	if !w.HasPolicy {
		return ""
	}
	if w.HasUnknownSize() {
		if w.Target, w.SizeErr = scale.ReadScale(ctx, env.Kube, w.Target); w.SizeErr != nil {
			return "its size cannot be compared with its rule's: " + w.SizeErr.Error()
		}
	}
	return target.Explain(w.Target, env.Now())
}

func (r *Report) addWorkload(w *resize.Workload, explanation string) {
	id := program.IDOf(w.Ref())
	original := w.Original()
	switch {
	case original != "" && w.IsMarkedKeep():
		r.Stranded = append(r.Stranded, Stranded{ID: id, Original: original, Why: "and is marked " + v1alpha1.Keep})
	case explanation != "":
		r.addNote(id, "%s", explanation)
	case original == "" || w.HasPolicy:
		// It is as it should be.
	case w.MayHaveHiddenPolicy:
		r.addNote(id, "it is resized from %s, perhaps by a cluster policy; those cannot be seen with your rights", original)
	default:
		r.Stranded = append(r.Stranded, Stranded{ID: id, Original: original, Why: "with no policy in force"})
	}
}

func (r *Report) addNote(id program.ID, format string, args ...any) {
	r.Notes = append(r.Notes, Note{ID: id, Message: fmt.Sprintf(format, args...)})
}

// AllIsWell reports whether every policy is healthy, and no workload is stranded.
func (r *Report) AllIsWell() bool {
	anyUnhealthy := slices.ContainsFunc(r.Policies, func(p PolicyReport) bool { return !p.Healthy })
	return !anyUnhealthy && len(r.Stranded) == 0
}
