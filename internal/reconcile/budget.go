package reconcile

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"upkeep.dev/upkeep/internal/policy"
)

const (
	// timeBudget is how long one policy may compute in one namespace in a pass. Real ones take under a millisecond.
	timeBudget = time.Second
	// longestStep is the most that one step is charged. The rest may well be a wait for a busy processor,
	// which is not the policy's doing.
	longestStep = 100 * time.Millisecond
)

var (
	errTooCostly = errors.New("evaluating it takes more than its share of a pass, which is 1s; " +
		"shorten its selectors, rules or excludeDates, or split it")
	errPanic = errors.New("this is a bug in Upkeep, whose log has the stack; please report it")
)

// A Budget is one policy's budget. It is for one goroutine.
type Budget struct {
	used time.Duration
	err  error
}

// NewBudget returns the budget of a policy in one namespace. One that used up its last has none until its retry time,
// or an edit. A cluster-wide policy always gets a new one, or one namespace could stop it in all.
func NewBudget(p policy.Policy, now time.Time) *Budget {
	if !policy.IsClusterWide(p) && IsBackingOff(p, now) && FaultOf(p).Reason == reasonTooCostly {
		return &Budget{err: errTooCostly}
	}
	return &Budget{}
}

// Spend runs one step of evaluating the policy, and reports whether the policy may go on.
// It may not once the budget is used up, or a step has panicked.
func (s *Budget) Spend(step func()) bool {
	if s.err != nil {
		return false
	}
	start := time.Now()
	s.err = Safely(func() error {
		step()
		return nil
	})
	s.used += min(time.Since(start), longestStep)
	if s.err == nil && s.used > timeBudget {
		s.err = errTooCostly
	}
	return s.err == nil
}

// Matches applies one of the policy's selectors. It is false once the policy may not go on.
func (s *Budget) Matches(selector labels.Selector, set labels.Set) bool {
	if selector.Empty() {
		return s.err == nil
	}
	var matches bool
	return s.Spend(func() { matches = selector.Matches(set) }) && matches
}

// Err says why the policy may not go on, if it may not.
func (s *Budget) Err() error {
	return s.err
}

// Safely turns a panic into an error.
func Safely(step func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		summary, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
		err = fmt.Errorf("panic: %s; %w", summary, errPanic)
		klog.ErrorS(err, "recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
	}()
	return step()
}
