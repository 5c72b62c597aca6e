package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	kubeduration "k8s.io/apimachinery/pkg/util/duration"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/backup"
	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

func (p *program) backupsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "backups [SCHEDULE]",
		Short:             "List backups, with why each stays and when it goes",
		Example:           "  upkeep backups nightly -n db\n  upkeep backups -A -o json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: p.completeNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.backups(cmd.Context(), append(args, "")[0])
		},
	}
}

func (p *program) backups(ctx context.Context, name string) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	schedules, err := c.observeSchedules(ctx, name)
	if err != nil {
		return err
	}
	now := c.env.Now().Truncate(time.Second)
	all := []backups.Backup{}
	var errs []error
	for _, s := range schedules {
		list, err := backups.Of(s, now)
		if err != nil {
			errs = append(errs, fmt.Errorf("the backups of %s are not known: %w", policy.Ref(s), err))
		}
		all = append(all, list...)
	}
	if len(all) == 0 && len(errs) == 0 {
		p.warn("found no backups in %s", c.namespaceInWords())
	}
	return errors.Join(append(errs, p.printResult(all, func() { p.printBackups(all, now) }))...)
}

// observeSchedules reads the one with that name, or all if that is empty, with their backups.
func (c *cluster) observeSchedules(ctx context.Context, name string) ([]*backup.Schedule, error) {
	query := kube.Query{Namespace: c.namespace, Name: name}
	stored, err := policy.List[v1alpha1.BackupSchedule](ctx, c.env.Kube, policy.BackupSchedules, query)
	if err != nil {
		return nil, err
	}
	if name != "" && len(stored) == 0 {
		return nil, fmt.Errorf("there is no BackupSchedule %q in %s; without one, see docs/restoring.md", name, c.namespaceInWords())
	}
	return backup.Observe(ctx, c.env, stored)
}

func (p *program) printBackups(all []backups.Backup, now time.Time) {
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
	p.stdout.Table(rows)
	for _, b := range all {
		if b.Message != "" {
			p.stdout.Line("%s", b.Message)
		}
	}
}
