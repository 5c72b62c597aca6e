package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/doctor"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/wording"
)

var findingStyles = map[doctor.Level]terminal.Style{
	doctor.Warning:   terminal.Yellow,
	doctor.Unchecked: terminal.Yellow,
	doctor.Problem:   terminal.Red,
}

func (p *program) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say what is wrong with the install, and how to mend it",
		Example: "  upkeep doctor\n  upkeep doctor -n platform",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return p.doctor(cmd.Context())
		},
	}
}

func (p *program) doctor(ctx context.Context) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	report, err := doctor.Examine(ctx, doctor.Patient{
		Kube:    c.env.Kube,
		As:      p.connection.clientAs,
		Home:    cmp.Or(p.connection.namespace(), c.env.Home),
		Version: version,
	})
	if err != nil {
		return err
	}
	printErr := p.printResult(report, func() {
		for _, f := range report.Findings {
			p.stdout.Styled(findingStyles[f.Level], "%-9s  %-9s  %s", f.Level, f.Check, f.Message)
			if f.Mend != "" {
				p.stdout.Line("%22s%s", "", f.Mend)
			}
		}
	})
	if problems := report.Problems(); problems > 0 {
		return errors.New("found " + wording.Count(problems, "problem"))
	}
	return printErr
}
