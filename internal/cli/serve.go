package cli

import (
	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/host/app"
)

func (s *session) serveCommand() *cobra.Command {
	return s.processCommand(false, &cobra.Command{
		Use:     "serve",
		Short:   "Receive CloudEvents from Knative, and do the chores that are due",
		Example: "  upkeep serve --functions scale",
	})
}

func (s *session) runCommand() *cobra.Command {
	return s.processCommand(true, &cobra.Command{
		Use:     "run",
		Short:   "Do the chores without Knative, from a timer and watches of its own",
		Example: "  upkeep run\n  upkeep run --dry-run --context staging",
	})
}

func (s *session) processCommand(embedded bool, cmd *cobra.Command) *cobra.Command {
	settings, settingsErr := app.FromEnvironment()
	settings.Embedded = embedded
	settings.AddFlags(cmd.Flags())
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if settingsErr != nil {
			return settingsErr
		}
		config, _, err := s.config()
		if err != nil {
			return err
		}
		process, err := app.New(cmd.Context(), settings, config)
		if err != nil {
			return err
		}
		return process.Serve(cmd.Context())
	}
	return cmd
}
