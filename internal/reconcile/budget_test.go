package reconcile

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestABudget(t *testing.T) {
	for _, c := range []struct {
		name  string
		step  func()
		steps int // that it lets through, of 100
		want  string
	}{
		{"quick steps", func() { time.Sleep(time.Millisecond) }, 100, ""},
		{"slow steps", func() { time.Sleep(50 * time.Millisecond) }, 20, reasonTooCostly},
		{"a long wait is charged only in part", func() { time.Sleep(time.Minute) }, 10, reasonTooCostly},
		{"a panic", func() { panic("a bug") }, 0, reasonInternalError},
	} {
		synctest.Test(t, func(t *testing.T) {
			var budget Budget
			steps := 0
			for steps < 100 && budget.Spend(c.step) {
				steps++
			}
			var reason string
			if budget.Err() != nil {
				reason = Invalid(budget.Err()).Reason
			}
			if steps != c.steps || reason != c.want {
				t.Errorf("%s: %d steps and reason %q, want %d and %q", c.name, steps, reason, c.steps, c.want)
			}
		})
	}
}
