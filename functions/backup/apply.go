package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

// The reasons of faults in doing the work.
const (
	createFailed = "CreateFailed"
	deleteFailed = "DeleteFailed"
)

// apply carries out a decision. It adds to done, which outlasts a conflict on the status.
func (f *Function) apply(ctx context.Context, p *plan, d *decision, done *[]chore.Outcome) (time.Time, error) {
	var fault *policy.Health
	if len(d.remove)+len(d.create)+len(d.prune)+len(d.disown) > 0 {
		if chore.OutOfTime(ctx) {
			return d.now, nil
		}
		w := &work{decision: d, env: f.env}
		// The claim, and the outcome of what is about to be deleted, are stored first.
		if err := f.save(ctx, d); err != nil {
			return time.Time{}, err
		}
		err := w.do(ctx)
		if p.Spec.DryRun {
			*done = policy.Rehearsed(w.actions)
		} else {
			policy.Report(ctx, f.env, p, w.actions)
			*done = append(*done, w.actions...)
		}
		if err != nil {
			return time.Time{}, err
		}
		fault = w.fault
	}
	d.describe(*done, fault)
	return instant.Earliest(d.next, instant.OrZero(d.status.NextTime)), f.save(ctx, d)
}

// save stores the decision's status, provided that nobody has written the schedule since it was read.
func (f *Function) save(ctx context.Context, d *decision) error {
	changed := d.DeepCopy()
	changed.Status = *d.status.DeepCopy()
	wrote, err := policy.Save(ctx, f.env.Kube, d.BackupSchedule, changed)
	if wrote {
		policy.Report(ctx, f.env, d.plan, d.news)
		d.BackupSchedule, d.news = changed, nil
	}
	return err
}

// work is the writes of one decision.
type work struct {
	*decision
	env chore.Env

	mu      sync.Mutex
	actions []chore.Outcome
	fault   *policy.Health
}

func (w *work) do(ctx context.Context) error {
	removed, err := each(ctx, w, deleteFailed, w.remove, w.delete)
	for _, b := range removed {
		w.actions = append(w.actions, chore.Outcome{Name: "Removed", Warning: true, Slot: b.slot, Message: "removed to make way for the next backup: " + w.failure(b)})
	}
	if err != nil {
		return err
	}
	if len(removed) > 0 && !w.Spec.DryRun && !w.env.Kube.DryRun {
		return kube.ErrChanged
	}
	if err := w.createAll(ctx); err != nil {
		return err
	}
	if _, err := each(ctx, w, deleteFailed, w.disown, w.release); err != nil {
		return err
	}
	return w.pruneAll(ctx)
}

// each does one write for each item side by side, and returns those for which it worked. The first refusal is the schedule's fault.
func each[T comparable](ctx context.Context, w *work, reason string, items []T, write func(context.Context, T) error) (worked []T, err error) {
	if w.Spec.DryRun {
		return items, nil
	}
	errs := map[T]error{}
	_ = kube.Each(w.env.Kube, items, func(item T) error {
		err := context.DeadlineExceeded
		if !chore.OutOfTime(ctx) {
			err = write(ctx, item)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		errs[item] = err
		return nil
	})
	for _, item := range items {
		switch e := errs[item]; {
		case e == nil:
			worked = append(worked, item)
		case kube.IsUnavailable(e), errors.Is(e, kube.ErrChanged):
			err = cmp.Or(err, e)
		case errors.Is(e, context.DeadlineExceeded):
			w.next = w.now
		default:
			w.fault = cmp.Or(w.fault, &policy.Health{Reason: reason, Message: e.Error()})
		}
	}
	return worked, err
}

func (w *work) createAll(ctx context.Context) error {
	created, err := each(ctx, w, createFailed, w.create, w.createOne)
	if len(created) == 0 {
		return err
	}
	var names []string
	for _, id := range created {
		names = append(names, w.name(id))
	}
	o := chore.Outcome{Name: "Created", Count: len(names), Slot: created[0].slot, Message: fmt.Sprintf("created %s %s", w.resource.Kind, wording.FirstFew(names, ", "))}
	if created[0].retry == 0 {
		o.Done = w.env.Now()
	}
	if w.actions = append(w.actions, o); !w.Spec.DryRun {
		w.markCreated(created)
		w.watch(&backup{started: w.now.Truncate(time.Second)})
		w.made = created
	}
	return err
}

func (w *work) createOne(ctx context.Context, id identity) error {
	ref := w.resource.Ref(w.Namespace, w.name(id))
	err := w.env.Kube.Create(ctx, w.resource, w.build(id, w.now))
	if apierrors.IsAlreadyExists(err) {
		var o *object
		if o, err = kube.Get[object](ctx, w.env.Kube, ref); err == nil {
			if _, ours := w.identify(o); ours {
				return kube.ErrChanged // another copy was first
			}
			err = errors.New("an object of that name exists, which this schedule did not make")
		}
	}
	if err != nil {
		return fmt.Errorf("creating %s: %w", ref, err)
	}
	return nil
}
