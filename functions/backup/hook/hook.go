// Package hook says what the hooks of an attempt do next. It has no Kubernetes client, and never reads the clock.
//
// The hooks are a chain of steps, as a drill is. Package run begins them when it has claimed a slot,
// creates the backups in phase BackingUp, and counts those only if the status says WasHeld.
package hook

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup/step"
	"upkeep.dev/upkeep/internal/fieldpath"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	defaultTimeout = 5 * time.Minute
	// lockGraceSeconds is how long the pod of during has to stop, unless it says otherwise.
	// A shell ignores SIGTERM, and would hold its lock for all of Kubernetes' 30 s.
	lockGraceSeconds int64 = 5
)

// Hooks are a schedule's spec.hooks, made ready for deciding.
type Hooks struct {
	// Each is nil if the spec leaves it out.
	before, during, after *step.Step
	timeout               time.Duration
	hash                  string
}

// Parse returns nil if there are none, or they are invalid. Each line of the error is a fault.
func Parse(spec *v1alpha1.Hooks) (*Hooks, error) {
	if spec == nil || spec.Before == nil && spec.During == nil && spec.After == nil {
		return nil, nil
	}
	timeout, err := duration.Field("hooks.timeout", spec.Timeout, defaultTimeout)
	if err == nil && timeout < 2*lockLag {
		err = fmt.Errorf("hooks.timeout must be at least %s", 2*lockLag)
	}
	h := &Hooks{timeout: timeout, hash: policy.Hash(spec)}
	h.before = stepOf("before", spec.Before, h.prepare)
	h.during = stepOf("during", spec.During, h.prepareLock)
	h.after = stepOf("after", spec.After, h.prepare)
	for _, s := range h.Steps() {
		for _, fault := range s.CheckText(variables("")) {
			err = errors.Join(err, fmt.Errorf("hooks.%s: %w", s.Name, fault))
		}
	}
	if err != nil {
		return nil, err
	}
	return h, nil
}

func stepOf(name string, spec *runtime.RawExtension, prepare func(map[string]any)) *step.Step {
	if spec == nil {
		return nil
	}
	return &step.Step{Name: name, Template: v1alpha1.BackupTemplate{APIVersion: "batch/v1", Kind: "Job", Spec: *spec}, Prepare: prepare}
}

func variables(backup string) step.Variables {
	return step.Variables{step.BackupVariable: backup}
}

// Steps returns those that there are, in their order.
func (h *Hooks) Steps() (steps []step.Step) {
	for _, s := range []*step.Step{h.before, h.during, h.after} {
		if s != nil {
			steps = append(steps, *s)
		}
	}
	return steps
}

// HasAfter is false for nil.
func (h *Hooks) HasAfter() bool {
	return h != nil && h.after != nil
}

// prepare has the Job end by the timeout, even if Upkeep is dead.
func (h *Hooks) prepare(spec map[string]any) {
	step.PrepareJob(spec)
	seconds := int64(h.timeout.Seconds())
	if own, isSet := spec["activeDeadlineSeconds"].(int64); isSet {
		seconds = min(seconds, own)
	}
	spec["activeDeadlineSeconds"] = seconds
}

// prepareLock gives the Job one pod, which is never started again. So while that is ready, it has had its lock all along.
func (h *Hooks) prepareLock(spec map[string]any) {
	h.prepare(spec)
	for _, field := range []string{"parallelism", "completions", "completionMode", "podFailurePolicy", "backoffLimitPerIndex"} {
		delete(spec, field)
	}
	spec["backoffLimit"] = int64(0)
	value, _, _ := unstructured.NestedFieldNoCopy(spec, "template", "spec")
	pod, hasPod := value.(map[string]any)
	if !hasPod {
		return // the server refuses it
	}
	pod["restartPolicy"] = "Never"
	pod["activeDeadlineSeconds"] = spec["activeDeadlineSeconds"] // its node keeps to this one without the control plane
	if pod["terminationGracePeriodSeconds"] == nil {
		pod["terminationGracePeriodSeconds"] = lockGraceSeconds
	}
}

// Sample returns a hook's Job as it might be, for checking its spec.
func Sample(owner *v1alpha1.BackupSchedule, s step.Step) *unstructured.Unstructured {
	return makerOf(owner, "hook").Build(s, variables("backup"))
}

func makerOf(owner *v1alpha1.BackupSchedule, name string) step.Maker {
	return step.Maker{Owner: owner, Label: v1alpha1.LabelHook, Name: name}
}

// delaysReadiness finds the ways in which a pod can be running and not yet ready.
const delaysReadiness fieldpath.Path = ".spec.template.spec.containers[*]['readinessProbe','startupProbe','lifecycle']"

// Advice says what the author should know.
func (h *Hooks) Advice() []string {
	if h.during == nil {
		return nil
	}
	if job := h.during.Content(); delaysReadiness.Text(job)+fieldpath.Path(".spec.template.spec.initContainers").Text(job) != "" {
		return nil
	}
	return []string{"hooks.during: its pod is ready as soon as it starts, perhaps before it has its lock; add a readinessProbe"}
}

// Begin returns the status of the hooks of an attempt that has been claimed. last, unless nil, is that of an earlier one.
func (h *Hooks) Begin(owner *v1alpha1.BackupSchedule, run *v1alpha1.BackupRun, last *v1alpha1.HookRun, now time.Time) *v1alpha1.HookRun {
	hooks := &v1alpha1.HookRun{
		Name:     step.ChainName("hook", owner, run.Slot.Time, run.Retry, now.Unix()),
		Slot:     run.Slot,
		Retry:    run.Retry,
		SpecHash: h.hash,
		Phase:    v1alpha1.HooksBefore,
		Since:    *instant.ToAPI(now),
	}
	if last != nil {
		hooks.AfterFailure = last.AfterFailure
	}
	return hooks
}
