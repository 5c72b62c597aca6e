package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/wording"
)

var findingStyles = map[Level]terminal.Style{
	Warning:   terminal.Yellow,
	Unchecked: terminal.Yellow,
	Problem:   terminal.Red,
}

// NewCommand returns `upkeep doctor`.
func NewCommand(p *program.Program) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is wrong with the install, and how to mend it",
		Example: "  upkeep doctor\n  upkeep doctor -n platform",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runCommand(cmd.Context(), p)
		},
	}
}

func runCommand(ctx context.Context, p *program.Program) error {
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	report, err := examine(ctx, Patient{
		Kube:    c.Env.Kube,
		As:      p.Connection.ClientAs,
		Home:    cmp.Or(p.Connection.Namespace(), c.Env.Home),
		Version: p.Version,
	})
	if err != nil {
		return err
	}
	printErr := p.PrintResult(report, func() {
		for _, f := range report.Findings {
			p.Stdout.Styled(findingStyles[f.Level], "%-9s  %-9s  %s", f.Level, f.Check, f.Message)
			for line := range strings.Lines(f.Mend) {
				p.Stdout.Line("%22s%s", "", strings.TrimSuffix(line, "\n"))
			}
		}
	})
	if problems := report.Problems(); problems > 0 {
		return errors.New("found " + wording.Count(problems, "problem"))
	}
	return printErr
}
