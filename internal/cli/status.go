package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

func (p *program) statusCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each policy's health, last action and next, and workloads left resized",
		Example: "  upkeep status -A\n  upkeep status -n shop --check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.status(cmd.Context(), check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a policy is unhealthy, or a workload is left resized")
	return cmd
}

func (p *program) status(ctx context.Context, check bool) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	report, err := c.statusReport(ctx)
	if err != nil {
		return err
	}
	printErr := p.printResult(report, func() {
		if len(report.Policies) == 0 {
			p.stdout.Line("no policies in %s", c.namespaceInWords())
		} else {
			p.printPolicyTable(report)
		}
		p.printSpreadJobs(report.Spread)
		p.printProblems(report)
	})
	if check && !report.AllIsWell() {
		return errors.New("not all is well")
	}
	return printErr
}

func (c *cluster) statusReport(ctx context.Context) (*status.Report, error) {
	policies, err := listPolicies[status.Policy](ctx, c, policy.Kinds...)
	if apierrors.IsNotFound(err) {
		// The CRDs are gone, but the policies that went with them may have left workloads resized.
		c.warn("%v", err)
	} else if err != nil {
		return nil, err
	}
	workloads, err := c.workloads(ctx)
	if err != nil {
		return nil, err
	}
	report := status.New(ctx, c.env, policies, workloads)
	jobs, err := status.ListSpreadJobs(ctx, c.env.Kube, c.namespace)
	if err != nil {
		c.warn("spread Jobs are left out: %v", err)
	}
	report.Spread = append(report.Spread, jobs...)
	return report, nil
}

func (p *program) printSpreadJobs(jobs []status.SpreadJob) {
	for _, job := range jobs {
		p.stdout.Line("%s", strings.TrimSuffix(fmt.Sprintf("%s is spread, and %s: %s", job.ID, job.State, job.Message), ": "))
		var rows [][]string
		for _, share := range job.Shares {
			rows = append(rows, []string{"", share.Member, share.State, share.Progress(), share.Logs})
		}
		p.stdout.Table(rows)
	}
}

func (p *program) printPolicyTable(report *status.Report) {
	rows := [][]string{{"POLICY", "HEALTH", "NEXT", "LAST"}}
	for _, entry := range report.Policies {
		next := "-"
		if entry.NextTime != nil {
			next = wording.Relative(entry.NextTime.Time, report.ReadAt)
		}
		last := "-"
		if action := entry.LastAction; action != nil {
			last = fmt.Sprintf("%s: %.100s", wording.Relative(action.Time.Time, report.ReadAt), action.Message)
		}
		rows = append(rows, []string{entry.String(), entry.Reason, next, last})
	}
	p.stdout.Table(rows)
}

func (p *program) printProblems(report *status.Report) {
	for _, entry := range report.Policies {
		if !entry.Healthy {
			p.stdout.Styled(terminal.Red, "%s: %s", entry.ID, entry.Message)
		}
		for _, warning := range entry.Warnings {
			p.stdout.Styled(terminal.Yellow, "%s: %s", entry.ID, warning)
		}
	}
	for _, workload := range report.Stranded {
		p.stdout.Styled(terminal.Red, "%s is %s", workload.ID, workload.Explain())
	}
	for _, note := range report.Notes {
		p.stdout.Line("%s: %s", note.ID, note.Message)
	}
}
