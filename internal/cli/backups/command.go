package backups

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	kubeduration "k8s.io/apimachinery/pkg/util/duration"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/functions/backup/run"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// NewCommand returns `upkeep backups`.
func NewCommand(p *program.Program) *cobra.Command {
	var coverage, check bool
	cmd := &cobra.Command{
		Use:               "backups [SCHEDULE | --coverage [--check]]",
		Short:             "List backups, with why each stays and when it goes; or the data, with what backs it up",
		Example:           "  upkeep backups nightly -n db\n  upkeep backups -A -o json\n  upkeep backups -A --coverage --check",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.CompleteNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case coverage && len(args) > 0:
				return program.UsageError("--coverage starts from the data, and takes no schedule")
			case coverage:
				return runCoverage(cmd.Context(), p, check)
			case check:
				return program.UsageError("--check goes with --coverage")
			}
			return runCommand(cmd.Context(), p, append(args, "")[0])
		},
	}
	cmd.Flags().BoolVar(&coverage, "coverage", false, "list each PVC and CloudNativePG Cluster, with the schedule that backs it up")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 unless each is Verified, BackedUp or Excluded")
	return cmd
}

func runCommand(ctx context.Context, p *program.Program, name string) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	schedules, err := ObserveSchedules(ctx, c, name)
	if err != nil {
		return err
	}
	now := c.Env.Now().Truncate(time.Second)
	all := []Backup{}
	var errs []error
	for _, s := range schedules {
		list, err := Of(s, now)
		if err != nil {
			errs = append(errs, fmt.Errorf("the backups of %s are not known: %w", policy.Ref(s), err))
		}
		all = append(all, list...)
	}
	if len(all) == 0 && len(errs) == 0 {
		p.Warn("found no backups in %s", c.NamespaceInWords())
	}
	return errors.Join(append(errs, p.PrintResult(all, func() { printBackups(p, all, now) }))...)
}

// ObserveSchedules reads the one with that name, or all if that is empty, with their backups.
func ObserveSchedules(ctx context.Context, c *cluster.Cluster, name string) ([]*run.Schedule, error) {
	query := kube.Query{Namespace: c.Namespace, Name: name}
	stored, err := policy.List[v1alpha1.BackupSchedule](ctx, c.Env.Kube, policy.BackupSchedules, query)
	if err != nil {
		return nil, err
	}
	if name != "" && len(stored) == 0 {
		return nil, fmt.Errorf("there is no BackupSchedule %q in %s; without one, see docs/guides/restoring.md", name, c.NamespaceInWords())
	}
	return backup.Observe(ctx, c.Env, stored)
}

func printBackups(p *program.Program, all []Backup, now time.Time) {
	if len(all) == 0 {
		return
	}
	rows := [][]string{{"NAMESPACE", "NAME", "AGE", "OUTCOME", "VERIFIED", "GOES", "WHY"}}
	for _, b := range all {
		verified, goes := "no", "-"
		if b.Verified {
			verified = "yes"
		}
		if b.HasFailedItsDrill() {
			verified = "failed"
		}
		if !b.Goes.IsZero() {
			goes = instant.Format(b.Goes)
		}
		age := kubeduration.HumanDuration(now.Sub(b.Started))
		rows = append(rows, []string{b.Namespace, b.Name, age, b.Outcome, verified, goes, b.Reason})
	}
	p.Stdout.Table(rows)
	for _, b := range all {
		if b.Message != "" {
			p.Stdout.Line("%s", b.Message)
		}
	}
}
