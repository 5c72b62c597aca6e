package reconcile

import (
	"context"
	"errors"
	"slices"
	"testing"

	"upkeep.dev/upkeep/internal/kube"
)

func TestWhatAnErrorLeadsTo(t *testing.T) {
	refused := errors.New("refused")
	for _, c := range []struct {
		name       string
		errs       []error // of the attempts, after which the task works
		hasRefresh bool
		attempts   int
		want       error
	}{
		{"a conflict is decided again", []error{kube.ErrChanged, kube.ErrChanged}, true, 3, nil},
		{"but not for ever", slices.Repeat([]error{kube.ErrChanged}, 9), true, 5, ErrPostponed},
		{"or by the next pass", []error{kube.ErrChanged}, false, 1, ErrPostponed},
		{"a refusal is the object's own fault", []error{refused}, true, 1, refused},
	} {
		var attempts, refreshes int
		var ended error
		task := Task{Done: func(err error) { ended = err }, Apply: func(context.Context) error {
			if attempts++; attempts > len(c.errs) {
				return nil
			}
			return c.errs[attempts-1]
		}}
		if c.hasRefresh {
			task.Refresh = func(context.Context) error {
				refreshes++
				return nil
			}
		}
		s := &script{work: func() map[string]*scripted { return map[string]*scripted{"shop": {tasks: []Task{task}}} }}
		s.run(t, func(t *testing.T, q *Queue) {
			result := await(q.Ping(t.Context(), "shop"))
			if result.Err != nil || result.Next.IsZero() == errors.Is(c.want, ErrPostponed) {
				t.Errorf("%s: the pass ended with %+v", c.name, result)
			}
			if !errors.Is(ended, c.want) || attempts != c.attempts || refreshes != attempts-1 {
				t.Errorf("%s: %v after %d attempts and %d refreshes", c.name, ended, attempts, refreshes)
			}
		})
	}
}
