package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func (s *session) wakeCommand() *cobra.Command {
	var length string
	cmd := &cobra.Command{
		Use:               "wake [WORKLOAD...] --for 4h",
		Short:             "Hold workloads at their original size for a while, starting now",
		Long:              "Hold workloads at their original size for a while, starting now: those named, or else all in the namespace that are resized or have a policy.",
		Example:           "  upkeep wake -n dev-a --for 4h\n  upkeep wake deploy/web statefulset/db --for 2d",
		ValidArgsFunction: s.completeNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			span, err := period(length)
			if err != nil {
				return err
			}
			until := instant.RoundUp(time.Now().Add(span))
			return s.resize(cmd.Context(), names, func(w *scale.Workload) bool { return w.Governed || w.Original() != "" }, func(f *scale.Function, w *scale.Workload) (string, error) {
				change, err := f.Wake(cmd.Context(), w, until)
				return fmt.Sprintf("%s, awake until %s", cmp.Or(change, w.Ref().String()), instant.Format(until)), err
			})
		},
	}
	cmd.Flags().StringVar(&length, "for", "4h", "how long")
	return cmd
}

func (s *session) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "restore [WORKLOAD...]",
		Short:             "Put saved sizes back, even with the policy or Upkeep gone",
		Example:           "  upkeep restore deploy/web -n shop\n  upkeep restore -A",
		ValidArgsFunction: s.completeNames(kube.Deployments),
		RunE: func(cmd *cobra.Command, names []string) error {
			return s.resize(cmd.Context(), names, func(w *scale.Workload) bool { return w.Original() != "" }, func(f *scale.Function, w *scale.Workload) (string, error) {
				change, err := f.Restore(cmd.Context(), w)
				return cmp.Or(change, w.Ref().String()+" is at its original size"), err
			})
		},
	}
}

// resize does something to the named workloads, or else to those that pick wants. One that fails stops no other.
func (s *session) resize(ctx context.Context, names []string, pick func(*scale.Workload) bool, do func(*scale.Function, *scale.Workload) (string, error)) error {
	if len(names) > 0 && s.allNamespaces {
		return usage("names go with one namespace, not with -A")
	}
	env, err := s.connect(ctx)
	if err != nil {
		return err
	}
	all, err := s.workloads(ctx, env)
	if err != nil {
		return err
	}
	chosen, err := choose(all, names, pick)
	if err != nil {
		return fmt.Errorf("in namespace %s, %w", s.namespace, err)
	}
	type result struct {
		named
		Message string `json:"message"`
	}
	results := []result{}
	for _, w := range chosen {
		if w.Kept() {
			s.warn("%s is left alone: it is marked %s", w.Ref(), v1alpha1.Keep)
			continue
		}
		message, fault := do(scale.New(env), w)
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", w.Ref(), fault))
		} else if results = append(results, result{nameOf(w.Ref()), message}); s.output == "" {
			s.out.Line("%s", message)
		}
	}
	return errors.Join(err, s.print(results, func() {
		if len(chosen) == 0 {
			s.out.Line("nothing to do in %s", cmp.Or(s.namespace, "any namespace"))
		}
	}))
}

func choose(all []*scale.Workload, names []string, pick func(*scale.Workload) bool) (chosen []*scale.Workload, err error) {
	where := func(wanted func(*scale.Workload) bool) []*scale.Workload {
		return slices.DeleteFunc(slices.Clone(all), func(w *scale.Workload) bool { return !wanted(w) })
	}
	if len(names) == 0 {
		return where(pick), nil
	}
	for _, name := range names {
		switch found := where(func(w *scale.Workload) bool { return w.Is(name) }); {
		case len(found) == 0:
			return nil, fmt.Errorf("there is no workload %q", name)
		case len(found) > 1:
			return nil, fmt.Errorf("%q could be %s or %s; write it like deployment/web", name, found[0].Ref(), found[1].Ref())
		case !slices.Contains(chosen, found[0]):
			chosen = append(chosen, found[0])
		}
	}
	return chosen, nil
}

func (s *session) scalePolicies(ctx context.Context, env chore.Env) ([]*policy.Scale, error) {
	return list[policy.Scale](ctx, s, env.Kube, policy.ScaleSchedules, policy.ClusterScaleSchedules)
}

// workloads needs no policies: their CRDs may be gone, or out of the user's reach.
func (s *session) workloads(ctx context.Context, env chore.Env) ([]*scale.Workload, error) {
	policies, err := s.scalePolicies(ctx, env)
	if kube.IsUnavailable(err) {
		return nil, err
	}
	all, unread, err := scale.New(env).Workloads(ctx, policies, s.namespace)
	for _, cause := range unread {
		s.warn("%v", cause)
	}
	return all, err
}
