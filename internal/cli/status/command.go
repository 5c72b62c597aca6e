package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/resize"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/wording"
)

// NewCommand returns `upkeep status`.
func NewCommand(p *program.Program) *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each policy's health, last action and next, and workloads left resized",
		Example: "  upkeep status -A\n  upkeep status -n shop --check",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), p, check)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 if a policy is unhealthy, or a workload is left resized")
	return cmd
}

func run(ctx context.Context, p *program.Program, check bool) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	report, err := ReadReport(ctx, c)
	if err != nil {
		return err
	}
	printErr := p.PrintResult(report, func() {
		if len(report.Policies) == 0 {
			p.Stdout.Line("no policies in %s", c.NamespaceInWords())
		} else {
			printPolicyTable(p, report)
		}
		printSpreadJobs(p, report.Spread)
		printProblems(p, report)
	})
	if check && !report.AllIsWell() {
		return errors.New("not all is well")
	}
	return printErr
}

// ReadReport reads the policies, the workloads and the spread Jobs.
func ReadReport(ctx context.Context, c *cluster.Cluster) (*Report, error) {
	policies, err := cluster.ListPolicies[Policy](ctx, c, slices.Concat(policy.Kinds, policy.OverrideKinds)...)
	if apierrors.IsNotFound(err) {
		// The CRDs are gone, but the policies that went with them may have left workloads resized.
		c.Warn("%v", err)
	} else if err != nil {
		return nil, err
	}
	workloads, err := resize.ReadWorkloads(ctx, c)
	if err != nil {
		return nil, err
	}
	report := New(ctx, c.Env, policies, workloads)
	jobs, err := ListSpreadJobs(ctx, c.Env.Kube, c.Namespace)
	if err != nil {
		c.Warn("spread Jobs are left out: %v", err)
	}
	report.Spread = append(report.Spread, jobs...)
	return report, nil
}

func printSpreadJobs(p *program.Program, jobs []SpreadJob) {
	for _, job := range jobs {
		p.Stdout.Line("%s", strings.TrimSuffix(fmt.Sprintf("%s is spread, and %s: %s", job.ID, job.State, job.Message), ": "))
		var rows [][]string
		for _, share := range job.Shares {
			rows = append(rows, []string{"", share.Member, share.State, share.Progress(), share.Logs})
		}
		p.Stdout.Table(rows)
	}
}

func printPolicyTable(p *program.Program, report *Report) {
	rows := [][]string{{"POLICY", "HEALTH", "NEXT", "LAST"}}
	for _, entry := range report.Policies {
		next := "-"
		if entry.NextTime != nil {
			next = wording.Relative(entry.NextTime.Time, report.ReadAt)
		}
		last := "-"
		if action := entry.LastAction; action != nil {
			last = fmt.Sprintf("%s: %s", wording.Relative(action.Time.Time, report.ReadAt), wording.Start(action.Message, 100))
		}
		rows = append(rows, []string{entry.String(), entry.Reason, next, last})
	}
	p.Stdout.Table(rows)
}

func printProblems(p *program.Program, report *Report) {
	for _, entry := range report.Policies {
		if !entry.Healthy {
			p.Stdout.Styled(terminal.Red, "%s: %s", entry.ID, entry.Message)
		} else if strings.HasSuffix(entry.Kind, policy.Overrides.Kind) && entry.Reason != override.ReasonEnded {
			p.Stdout.Line("%s: %s", entry.ID, entry.Message)
		}
		for _, warning := range entry.Warnings {
			p.Stdout.Styled(terminal.Yellow, "%s: %s", entry.ID, warning)
		}
	}
	for _, workload := range report.Stranded {
		p.Stdout.Styled(terminal.Red, "%s is %s", workload.ID, workload.Explain())
	}
	for _, note := range report.Notes {
		p.Stdout.Line("%s: %s", note.ID, note.Message)
	}
}
