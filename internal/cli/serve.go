package cli

import (
	"context"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/host/app"
)

func (p *program) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Receive CloudEvents from Knative, and do the chores that are due",
		Example: "  upkeep serve --functions scale",
		Args:    cobra.NoArgs,
	}
	p.hostFunctionsIn(cmd)
	return cmd
}

func (p *program) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Do the chores without Knative, from a timer and watches of its own",
		Example: "  upkeep run\n  upkeep run --dry-run --context staging",
		Args:    cobra.NoArgs,
	}
	settings := p.hostFunctionsIn(cmd)
	settings.Embedded = true
	return cmd
}

// hostFunctionsIn makes cmd run the functions, and returns the settings that it will use.
// Their flags include a --namespace for the home namespace, which hides the global flag of that name.
func (p *program) hostFunctionsIn(cmd *cobra.Command) *app.Settings {
	// The variables are read now, as the flags' defaults. A bad one must not fail the commands that do not use it.
	settings, environmentErr := app.FromEnvironment()
	settings.AddFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if environmentErr != nil {
			return environmentErr
		}
		return p.serve(cmd.Context(), settings)
	}
	return &settings
}

func (p *program) serve(ctx context.Context, settings app.Settings) error {
	// A backup's lease and a pod's shutdown both count on requests that end well within a pass.
	if p.connection.overrides.Timeout != "" {
		return usageError("--request-timeout does not apply to serve and run")
	}
	config, _, err := p.connection.load()
	if err != nil {
		return err
	}
	process, err := app.New(ctx, settings, config)
	if err != nil {
		return err
	}
	return process.Serve(ctx)
}
