// Package wake is the command `wake`, which holds workloads at their original size for a while.
package wake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/overrides"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// Flags are those of the command.
type Flags struct {
	Length, Reason string
	StageTimeout   duration.Flag
	// HasOwnTimeout says that StageTimeout also counts while Upkeep wakes the stages, in place of the policy's stageTimeout.
	HasOwnTimeout bool
}

// ErrNothingToWake is no fault: the wake still holds for a workload that comes later.
var ErrNothingToWake = errors.New("nothing was woken: there is no workload that Upkeep has put to sleep, or keeps awake")

// NewCommand returns `upkeep wake`.
func NewCommand(p *program.Program) *cobra.Command {
	flags := Flags{StageTimeout: duration.Flag(rules.DefaultStageTimeout)}
	cmd := &cobra.Command{
		Use:   "wake [WORKLOAD...] --for 4h",
		Short: "Hold workloads at their original size for a while, starting now",
		Long: "Hold workloads at their original size for a while, starting now: " +
			"those named, or else the whole namespace, for which it writes an Override. They wake stage by stage.",
		Example:           "  upkeep wake -n dev-a --for 4h\n  upkeep wake deploy/web statefulset/db --for 2d",
		ValidArgsFunction: p.CompleteNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			flags.HasOwnTimeout = cmd.Flags().Changed("stage-timeout")
			err := Run(cmd.Context(), p, names, flags)
			if errors.Is(err, ErrNothingToWake) {
				p.Warn("%v", err)
				return nil
			}
			return err
		},
	}
	cmd.Flags().StringVar(&flags.Length, "for", "4h", "how long")
	cmd.Flags().Var(&flags.StageTimeout, "stage-timeout",
		"the longest to wait for a stage to be ready, if given or if Upkeep does not answer; 0 wakes all at once")
	program.AddReasonFlag(cmd, &flags.Reason)
	return cmd
}

// A waker is one run of the command.
type waker struct {
	*resize.Resizer
	flags Flags
	// hasAwake says that some workload is awake at the end.
	hasAwake atomic.Bool
}

// Run wakes the named workloads, or else all that are resized or have a policy.
func Run(ctx context.Context, p *program.Program, names []string, flags Flags) error {
	length, err := program.ParseFor(flags.Length)
	if err != nil {
		return err
	}
	r := &resize.Resizer{Program: p, ByDefault: isResizedOrHasPolicy, StageTimeout: time.Duration(flags.StageTimeout)}
	w := &waker{Resizer: r, flags: flags}
	if err := w.wake(ctx, names, instant.RoundUp(time.Now().Add(length))); err != nil || w.hasAwake.Load() {
		return err
	}
	return ErrNothingToWake
}

func (w *waker) wake(ctx context.Context, names []string, until time.Time) error {
	c, err := w.Connect(ctx)
	if err != nil {
		return err
	}
	if len(names) == 0 && !w.Connection.AllNamespaces {
		request, err := overrides.Create(ctx, c, c.Namespace, v1alpha1.EffectAwake, until, w.flags.Reason)
		if err == nil {
			return w.wakeNamespace(ctx, c, request)
		}
		if !overrides.IsRefused(err) {
			return err
		}
		if apierrors.IsForbidden(err) && !mayListWorkloads(ctx, c) {
			return fmt.Errorf("you may not wake namespace %s; check -n: %w", c.Namespace, err)
		}
	}
	others, _ := override.Read(ctx, c.Env, c.Namespace) // what the user may not see goes unmentioned
	w.Change = func(ctx context.Context, c *kube.Client, workload *resize.Workload) (string, error) {
		until, err := workload.Annotate(ctx, c, until)
		if err != nil {
			return "", err
		}
		last := others.In(workload.Ref().Namespace, override.Scale).LastInARow(c.Now())
		if last != nil && last.Spec.Effect == v1alpha1.EffectAwake {
			until = instant.Latest(until, last.End)
		}
		return w.wakeWorkload(ctx, c, workload, until)
	}
	return w.Run(ctx, names)
}

func mayListWorkloads(ctx context.Context, c *cluster.Cluster) bool {
	return slices.ContainsFunc([]kube.Resource{kube.Deployments, kube.StatefulSets}, func(kind kube.Resource) bool {
		may, err := c.Env.Kube.MayOn(ctx, "list", kind.Ref(c.Namespace, ""))
		return may || err != nil
	})
}

// wakeNamespace leaves the work to Upkeep, which has the rights to every kind.
// It then wakes what is left: all that the user may if Upkeep does not answer, and else what has no policy in force.
func (w *waker) wakeNamespace(ctx context.Context, c *cluster.Cluster, request *overrides.Request) error {
	if err := request.AwaitAnswer(ctx, override.Scale); err != nil || request.IsForbidden() {
		return cmp.Or(err, request.Shortfall())
	}
	until, woken := request.EffectEnds(ctx), sets.New[program.ID]()
	w.Change = func(ctx context.Context, c *kube.Client, workload *resize.Workload) (string, error) {
		woken.Insert(program.IDOf(workload.UserFacingObject().Ref))
		return w.wakeWorkload(ctx, c, workload, until)
	}
	if !request.IsAnswered() {
		// Upkeep may have been starting, and then wakes what the user may not.
		err := w.Run(ctx, nil)
		if request.Refresh(ctx) != nil || !request.IsAnswered() || err == nil {
			return errors.Join(err, request.Shortfall())
		}
		clear(woken)
		until = request.EffectEnds(ctx)
	}

	patience := w.StageTimeout
	if !w.flags.HasOwnTimeout {
		patience = resize.Patience(ctx, c)
	}
	if err := request.AwaitTargets(ctx, patience, w.Stderr.Line); err != nil {
		return err
	}
	state := "awake until " + instant.Format(until)
	w.ByUpkeep, _ = resize.ResultsOf(request.Status.Targets, state)
	if slices.ContainsFunc(request.Status.Targets, isAwake) {
		w.hasAwake.Store(true)
	}
	w.ByDefault = func(workload *resize.Workload) bool {
		id := program.IDOf(workload.UserFacingObject().Ref)
		i := slices.IndexFunc(request.Status.Targets, func(t v1alpha1.OverrideTarget) bool { return resize.IDOf(t) == id })
		if i >= 0 {
			return request.Status.Targets[i].State == v1alpha1.TargetPending // for longer than our patience
		}
		return workload.IsResized() && workload.AppliedHold() != target.HoldAwake
	}
	err := w.Run(ctx, nil)
	left := slices.DeleteFunc(request.Status.Targets, func(t v1alpha1.OverrideTarget) bool { return woken.Has(resize.IDOf(t)) })
	_, errs := resize.ResultsOf(left, state)
	return errors.Join(append(errs, err, request.Shortfall())...)
}

// isAwake is false for one that its owner has stopped, of which the message says so.
func isAwake(t v1alpha1.OverrideTarget) bool {
	return t.State == v1alpha1.TargetHeld && t.Message == ""
}

func (w *waker) wakeWorkload(ctx context.Context, c *kube.Client, workload *resize.Workload, until time.Time) (string, error) {
	if workload.WasStoppedByOwner() && !workload.Workload.HasSaved {
		return workload.Ref().String() + " stays at 0, since it has no saved size", nil
	}
	change, err := workload.Wake(ctx, c, until)
	if workload.WasStoppedByOwner() {
		return workload.Ref().String() + " stays at 0, which is its original size", err
	}
	w.hasAwake.Store(true)
	return fmt.Sprintf("%s, awake until %s", cmp.Or(change, workload.Ref().String()), instant.Format(until)), err
}

// isResizedOrHasPolicy also picks workloads that are awake now, so that their next slot does not put them to sleep.
// For a user who cannot see the cluster-wide policies, that could be any.
func isResizedOrHasPolicy(workload *resize.Workload) bool {
	return workload.IsResized() || workload.HasPolicy || workload.MayHaveHiddenPolicy
}
