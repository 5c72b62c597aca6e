package cli

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/policy"
)

type savingsFlags struct {
	since, cpuPrice, memoryPrice string
}

func (p *program) savingsCommand() *cobra.Command {
	var flags savingsFlags
	cmd := &cobra.Command{
		Use:     "savings [--since 7d]",
		Short:   "Sum up the replicas, CPU and memory that the scale policies have freed",
		Example: "  upkeep savings -A --since 30d\n  upkeep savings -A --cpu-price 0.031 --memory-price 0.004",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.savings(cmd.Context(), flags)
		},
	}
	cmd.Flags().StringVar(&flags.since, "since", "7d", "how many days, in UTC, of which today is the last; at most 35d")
	cmd.Flags().StringVar(&flags.cpuPrice, "cpu-price", "", "the price of one core for an hour")
	cmd.Flags().StringVar(&flags.memoryPrice, "memory-price", "", "the price of one GiB for an hour")
	return cmd
}

func (p *program) savings(ctx context.Context, flags savingsFlags) error {
	days, sinceErr := savings.ParseSince(flags.since)
	cpuPrice, cpuErr := savings.ParsePrice(flags.cpuPrice)
	memoryPrice, memoryErr := savings.ParsePrice(flags.memoryPrice)
	if err := errors.Join(sinceErr, cpuErr, memoryErr); err != nil {
		return usageError("%w", err)
	}
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	policies, err := c.policiesWithSavings(ctx)
	if err != nil {
		return err
	}
	report := savings.New(policies, days, savings.Prices{CPU: cpuPrice, Memory: memoryPrice}, c.env.Now())
	return p.printResult(report, func() {
		if len(report.Policies) == 0 {
			p.stdout.Line("no scale policies in %s", c.namespaceInWords())
			return
		}
		p.printSavings(report)
	})
}

// policiesWithSavings leaves out the cluster-wide ones for one namespace, since their figures are not by namespace.
func (c *cluster) policiesWithSavings(ctx context.Context) ([]*policy.Scale, error) {
	stored, err := c.scalePolicies(ctx)
	all := objectsOf(stored)
	own := slices.DeleteFunc(slices.Clone(all), func(s *policy.Scale) bool { return c.namespace != "" && policy.IsClusterWide(s) })
	if len(own) < len(all) {
		c.warn("cluster policies are left out, since their savings are not kept by namespace; -A has them")
	}
	return own, err
}

func (p *program) printSavings(report *savings.Report) {
	heads := []string{"POLICY"}
	for _, head := range report.Total.Heads() {
		heads = append(heads, strings.ToUpper(head))
	}
	rows := [][]string{heads}
	for _, one := range report.Policies {
		rows = append(rows, append([]string{one.Kind + " " + path.Join(one.Namespace, one.Name)}, one.Cells()...))
	}
	p.stdout.Table(append(rows, append([]string{"total"}, report.Total.Cells()...)))
	p.stdout.Line("freed since %s UTC, less what was added; %s", report.From.Format(time.DateOnly), savings.Caveat)
}
