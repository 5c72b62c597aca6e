// Package plan is the command `plan`, which shows what the policies in a cluster or in files will do.
package plan

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

const longestPlan = 3660 * duration.Day

type planFlags struct {
	files  []string
	from   string
	length string
}

// NewCommand returns `upkeep plan`.
func NewCommand(p *program.Program) *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan [-f FILE]",
		Short: "Show what will happen, and why",
		Long: "Show what the policies in the cluster will do. " +
			"With -f, show what those in the files would do if created at --from; that needs no cluster.",
		Example: "  upkeep plan -f office-hours.yaml --from 2027-03-22 --for 2w\n" +
			"  upkeep plan -n shop --for 24h\n" +
			"  upkeep plan -A -o json",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return program.UntilInterrupted(cmd.Context(), func() error { return run(cmd.Context(), p, flags) })
		},
	}
	program.AddFilenameFlag(cmd, &flags.files)
	cmd.Flags().StringVar(&flags.from, "from", "",
		"the start: RFC 3339, or 2027-03-22 or '2027-03-22 08:00' in the policies' zone (default now)")
	cmd.Flags().StringVar(&flags.length, "for", "7d", "how far to look")
	return cmd
}

// ParseLength reads --for.
func ParseLength(text string) (time.Duration, error) {
	length, err := program.ParseFor(text)
	if length > longestPlan {
		return 0, program.UsageError("--for may be at most ten years")
	}
	return length, err
}

func run(ctx context.Context, p *program.Program, flags planFlags) error {
	length, err := ParseLength(flags.length)
	if err != nil {
		return err
	}

	var result *forecast.Forecast
	if len(flags.files) > 0 {
		result, err = planFiles(p, flags.files, flags.from, length)
	} else {
		result, err = planCluster(ctx, p, flags.from, length)
	}
	if err != nil {
		return err
	}
	if len(result.Policies) == 0 {
		p.Warn("found no policies")
	}
	return p.PrintResult(result.Entries(), func() { result.Write(p.Stdout) })
}

func planCluster(ctx context.Context, p *program.Program, from string, length time.Duration) (*forecast.Forecast, error) {
	c, err := p.Connect(ctx)
	if err != nil {
		return nil, err
	}
	result, err := OfCluster(ctx, c, from, length)
	if err == nil {
		simulate.FollowNamespaces(ctx, c, result)
	}
	return result, err
}

// OfCluster plans the policies in the cluster, from that time or from now.
func OfCluster(ctx context.Context, c *cluster.Cluster, from string, length time.Duration) (*forecast.Forecast, error) {
	inputs, err := listPlanInputs(ctx, c)
	if err != nil {
		return nil, err
	}
	result, err := newForecast(c.Env.Now(), from, length, inputs.zones())
	if err != nil {
		return nil, err
	}
	if result.From.Before(result.Now) {
		return nil, program.UsageError("--from is in the past, of which a cluster can say nothing; use -f")
	}

	if err := simulate.Scale(ctx, c.Env, inputs.scales, c.Namespace, result); err != nil {
		return nil, err
	}
	if err := simulate.Cleanup(ctx, c.Env, inputs.cleanups, c.Namespace, result); err != nil {
		return nil, err
	}
	if err := simulate.Backup(ctx, c.Env, inputs.backups, result); err != nil {
		return nil, err
	}
	return result, nil
}

func planFiles(p *program.Program, files []string, from string, length time.Duration) (*forecast.Forecast, error) {
	// The policies' zone is not known yet, but UTC is near enough to tell which dates have passed.
	roughlyFrom, _ := parseFrom(from, nil, time.Now())
	inputs, err := readPlanInputs(p, files, roughlyFrom)
	if err != nil {
		return nil, err
	}
	result, err := newForecast(time.Now(), from, length, inputs.zones())
	if err != nil {
		return nil, err
	}
	result.Now = result.From
	inputs.markCreatedAt(result.From)

	if err := simulate.ScaleOffline(inputs.scales, inputs.followed(), override.Of(inputs.overrides, result.From), result); err != nil {
		return nil, err
	}
	simulate.CleanupOffline(inputs.cleanups, result)
	if err := simulate.BackupOffline(inputs.backups, inputs.followed(), result); err != nil {
		return nil, err
	}
	return result, nil
}

// newForecast returns an empty forecast for the period that --from and --for give.
func newForecast(now time.Time, fromFlag string, length time.Duration, zones []string) (*forecast.Forecast, error) {
	now = now.Truncate(time.Second).UTC()
	from, err := parseFrom(fromFlag, zones, now)
	if err != nil {
		return nil, err
	}
	return &forecast.Forecast{Now: now, From: from, Until: from.Add(length)}, nil
}

// parseFrom takes a time without an offset to be in the policies' zone, if they agree on one.
func parseFrom(text string, zones []string, now time.Time) (time.Time, error) {
	if text == "" || text == "now" {
		return now, nil
	}
	if exact, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return exact.Truncate(time.Second).UTC(), nil
	}
	wallTime, isTime := parseWallTime(text)
	if !isTime {
		return time.Time{}, program.UsageError(
			"--from %q is not a time like 2027-03-22, '2027-03-22 08:00' or 2027-03-22T08:00:00+01:00", text)
	}
	if len(zones) > 1 {
		return time.Time{}, program.UsageError(
			"--from %q is ambiguous, since the policies are in %s; add an offset, as in 2027-03-22T08:00:00+01:00",
			text, strings.Join(zones, " and "))
	}
	if len(zones) == 0 {
		return wallTime, nil
	}
	zone, err := schedule.Zone(zones[0])
	if err != nil {
		// A policy with an unknown zone has no slots, so any zone will do. The plan notes that it is invalid.
		zone = time.UTC
	}
	return schedule.Instant(wallTime, zone).UTC(), nil
}

// parseWallTime reads a date, or a date and a time, that has no offset. The result is marked as UTC.
func parseWallTime(text string) (_ time.Time, isTime bool) {
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime} {
		if wallTime, err := time.Parse(layout, text); err == nil {
			return wallTime, true
		}
	}
	return time.Time{}, false
}
