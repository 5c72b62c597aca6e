package savings

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/policy"
)

type savingsFlags struct {
	since, cpuPrice, memoryPrice string
}

// NewCommand returns `upkeep savings`.
func NewCommand(p *program.Program) *cobra.Command {
	var flags savingsFlags
	cmd := &cobra.Command{
		Use:     "savings [--since 7d]",
		Short:   "Sum up the replicas, CPU and memory that the scale policies have freed",
		Example: "  upkeep savings -A --since 30d\n  upkeep savings -A --cpu-price 0.031 --memory-price 0.004",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), p, flags)
		},
	}
	cmd.Flags().StringVar(&flags.since, "since", "7d", "how many days, in UTC, of which today is the last; at most 35d")
	cmd.Flags().StringVar(&flags.cpuPrice, "cpu-price", "", "the price of one core for an hour")
	cmd.Flags().StringVar(&flags.memoryPrice, "memory-price", "", "the price of one GiB for an hour")
	return cmd
}

func run(ctx context.Context, p *program.Program, flags savingsFlags) error {
	days, sinceErr := ParseSince(flags.since)
	cpuPrice, cpuErr := ParsePrice(flags.cpuPrice)
	memoryPrice, memoryErr := ParsePrice(flags.memoryPrice)
	if err := errors.Join(sinceErr, cpuErr, memoryErr); err != nil {
		return program.UsageError("%w", err)
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	policies, err := ListPolicies(ctx, c)
	if err != nil {
		return err
	}
	report := New(policies, days, Prices{CPU: cpuPrice, Memory: memoryPrice}, c.Env.Now())
	return p.PrintResult(report, func() {
		if len(report.Policies) == 0 {
			p.Stdout.Line("no scale policies in %s", c.NamespaceInWords())
			return
		}
		printSavings(p, report)
	})
}

// ListPolicies leaves out the cluster-wide ones for one namespace, since their figures are not by namespace.
func ListPolicies(ctx context.Context, c *cluster.Cluster) ([]*policy.Scale, error) {
	stored, err := c.ScalePolicies(ctx)
	all := cluster.ObjectsOf(stored)
	own := slices.DeleteFunc(slices.Clone(all), func(s *policy.Scale) bool { return c.Namespace != "" && policy.IsClusterWide(s) })
	if len(own) < len(all) {
		c.Warn("cluster policies are left out, since their savings are not kept by namespace; -A has them")
	}
	return own, err
}

func printSavings(p *program.Program, report *Report) {
	heads := []string{"POLICY"}
	for _, head := range report.Total.Heads() {
		heads = append(heads, strings.ToUpper(head))
	}
	rows := [][]string{heads}
	for _, one := range report.Policies {
		rows = append(rows, append([]string{one.Kind + " " + path.Join(one.Namespace, one.Name)}, one.Cells()...))
	}
	p.Stdout.Table(append(rows, append([]string{"total"}, report.Total.Cells()...)))
	p.Stdout.Line("freed since %s UTC, less what was added; %s", report.From.Format(time.DateOnly), Caveat)
}
