// Package serve is the command `serve`, which hosts the functions behind Knative.
package serve

import (
	"context"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/host/app"
)

// NewCommand returns `upkeep serve`.
func NewCommand(p *program.Program) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Receive CloudEvents from Knative, and do the chores that are due",
		Example: "  upkeep serve --functions scale",
		Args:    cobra.NoArgs,
	}
	HostFunctionsIn(p, cmd)
	return cmd
}

// HostFunctionsIn makes cmd run the functions, and returns the settings that it will use.
// Their flags include a --namespace for the home namespace, which hides the global flag of that name.
func HostFunctionsIn(p *program.Program, cmd *cobra.Command) *app.Settings {
	// The variables are read now, as the flags' defaults. A bad one must not fail the commands that do not use it.
	settings, environmentErr := app.FromEnvironment()
	settings.AddFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if environmentErr != nil {
			return environmentErr
		}
		return run(cmd.Context(), p, settings)
	}
	return &settings
}

func run(ctx context.Context, p *program.Program, settings app.Settings) error {
	// A backup's lease and a pod's shutdown both count on requests that end well within a pass.
	if p.Connection.Overrides.Timeout != "" {
		return program.UsageError("--request-timeout does not apply to serve and run")
	}
	config, _, err := p.Connection.Load()
	if err != nil {
		return err
	}
	process, err := app.New(ctx, settings, config)
	if err != nil {
		return err
	}
	return process.Serve(ctx)
}
