package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/scale"
	"upkeep.dev/upkeep/internal/chore"
	"upkeep.dev/upkeep/internal/cli/forecast"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const longestPlan = 3660 * duration.Day

func (s *session) planCommand() *cobra.Command {
	var files []string
	var from, length string
	cmd := &cobra.Command{
		Use:   "plan [-f FILE]",
		Short: "Show what will happen, and why",
		Long:  "Show what the policies in the cluster will do. With -f, show what those in the files would do if created at --from; that needs no cluster.",
		Example: "  upkeep plan -f office-hours.yaml --from 2027-03-22 --for 2w\n" +
			"  upkeep plan -n shop --for 24h\n  upkeep plan -A -o json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			span, err := period(length)
			if err != nil || span > longestPlan {
				return cmp.Or(err, usage("--for may be at most ten years"))
			}
			var in inputs
			if len(files) > 0 {
				err = s.readInputs(files, &in)
			} else {
				err = s.listInputs(cmd.Context(), &in)
			}
			if err != nil {
				return err
			}
			out := &forecast.Forecast{Now: time.Now().Truncate(time.Second).UTC()}
			if out.From, err = parseFrom(from, in.zones(), out.Now); err != nil {
				return err
			}
			if out.Until = out.From.Add(span); len(files) > 0 {
				err = in.foreseeOffline(out)
			} else {
				err = in.foresee(cmd.Context(), s.namespace, out)
			}
			if err != nil {
				return err
			}
			if len(out.Policies) == 0 {
				s.warn("found no policies")
			}
			return s.print(out.Entries(), func() { out.Write(s.out) })
		},
	}
	fileFlag(cmd, &files)
	cmd.Flags().StringVar(&from, "from", "", "the start: RFC 3339, or 2027-03-22 or '2027-03-22 08:00' in the policies' zone (default now)")
	cmd.Flags().StringVar(&length, "for", "7d", "how far to look")
	return cmd
}

// parseFrom takes a time without an offset to be in the policies' zone, if they agree on one.
func parseFrom(text string, zones []string, now time.Time) (time.Time, error) {
	if text == "" || text == "now" {
		return now, nil
	}
	if t, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return t.Truncate(time.Second).UTC(), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime} {
		wall, err := time.Parse(layout, strings.Replace(text, "T", " ", 1))
		if err == nil && len(zones) > 1 {
			return now, usage("--from %q is ambiguous, since the policies are in %s; add an offset, as in 2027-03-22T08:00:00+01:00", text, strings.Join(zones, " and "))
		} else if err == nil {
			zone, _ := schedule.Zone(strings.Join(zones, "")) // a policy with a bad one has no slots
			return schedule.Instant(wall, cmp.Or(zone, time.UTC)).UTC(), nil
		}
	}
	return now, usage("--from %q is not a time like 2027-03-22, '2027-03-22 08:00' or 2027-03-22T08:00:00+01:00", text)
}

// inputs are the policies to plan for.
type inputs struct {
	env      chore.Env
	scales   []*policy.Scale
	cleanups []*cleanup.Policy
	backups  []*v1alpha1.BackupSchedule
	pings    []*policy.PingSource
}

func (in *inputs) zones() (zones []string) {
	for _, p := range in.scales {
		zones = append(zones, cmp.Or(p.Spec.TimeZone, "UTC"))
	}
	for _, p := range in.backups {
		zones = append(zones, cmp.Or(p.Spec.TimeZone, "UTC"))
	}
	return slices.Compact(slices.Sorted(slices.Values(zones)))
}

func (s *session) listInputs(ctx context.Context, in *inputs) (err error) {
	if in.env, err = s.connect(ctx); err != nil {
		return err
	}
	if in.scales, err = s.scalePolicies(ctx, in.env); err != nil {
		return err
	}
	if in.cleanups, err = list[cleanup.Policy](ctx, s, in.env.Kube, policy.CleanupPolicies, policy.ClusterCleanupPolicies); err != nil {
		return err
	}
	in.backups, err = list[v1alpha1.BackupSchedule](ctx, s, in.env.Kube, policy.BackupSchedules)
	return err
}

func (in *inputs) foresee(ctx context.Context, namespace string, out *forecast.Forecast) error {
	if out.From.Before(out.Now) {
		return usage("--from is in the past, of which a cluster can say nothing; use -f")
	}
	return cmp.Or(
		scale.New(in.env).Forecast(ctx, in.scales, namespace, out),
		cleanup.New(in.env).Forecast(ctx, in.cleanups, namespace, out),
		backup.New(in.env).Forecast(ctx, in.backups, out),
	)
}

func (s *session) readInputs(files []string, in *inputs) error {
	objects, err := manifest.Read(files, s.stdin)
	faults, _ := s.findFaults(objects)
	for _, f := range faults {
		err = errors.Join(err, errors.New(f.text))
	}
	if err != nil {
		return err
	}
	// As with kubectl apply, the last of one name counts.
	latest := map[string]*manifest.Object{}
	for _, o := range objects {
		if !validate.IsForUpkeep(o) && o.GroupVersionKind().GroupKind() != kube.PingSources.GroupKind() {
			continue
		}
		delete(o.Object, "status")
		if o.SetNamespace(cmp.Or(o.GetNamespace(), s.namespace, metav1.NamespaceDefault)); strings.HasPrefix(o.GetKind(), "Cluster") {
			o.SetNamespace("")
		}
		latest[path.Join(o.GetKind(), o.GetNamespace(), o.GetName())] = o
	}
	for _, id := range slices.Sorted(maps.Keys(latest)) {
		switch o := latest[id]; strings.TrimPrefix(o.GetKind(), "Cluster") {
		case policy.ScaleSchedules.Kind:
			err = errors.Join(err, decodeOnto(o, &in.scales))
		case policy.CleanupPolicies.Kind:
			err = errors.Join(err, decodeOnto(o, &in.cleanups))
		case policy.BackupSchedules.Kind:
			err = errors.Join(err, decodeOnto(o, &in.backups))
		case kube.PingSources.Kind:
			err = errors.Join(err, decodeOnto(o, &in.pings))
		}
	}
	return err
}

func decodeOnto[T any](o *manifest.Object, all *[]*T) error {
	*all = append(*all, new(T))
	if err := o.Into((*all)[len(*all)-1]); err != nil {
		return fmt.Errorf("%s: %w", o, err)
	}
	return nil
}

func (in *inputs) foreseeOffline(out *forecast.Forecast) error {
	out.Now = out.From
	for _, p := range in.scales {
		p.CreationTimestamp.Time = out.Now
	}
	for _, p := range in.backups {
		p.CreationTimestamp.Time = out.Now
		delete(p.Annotations, v1alpha1.AnnotationRunNow) // in a file from a cluster, it has been taken
	}
	err := scale.ForecastOffline(in.scales, in.pings, out)
	cleanup.ForecastOffline(in.cleanups, out)
	return cmp.Or(err, backup.ForecastOffline(in.backups, in.pings, out))
}
