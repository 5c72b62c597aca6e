package recover

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/cli/backups"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/policy"
)

// NewCommand returns `upkeep recover`.
func NewCommand(p *program.Program) *cobra.Command {
	var request Request
	cmd := &cobra.Command{
		Use:   "recover SCHEDULE [--backup NAME | --slot TIME] --name NEW",
		Short: "Print the manifests that restore a backup beside the original",
		Long: "Print the manifests that restore a backup beside the original, and apply nothing. " +
			"It knows VolumeSnapshots and their groups, Velero and CloudNativePG.",
		Example:           "  upkeep recover nightly -n db --name main-restored > restore.yaml && kubectl create -f restore.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.CompleteNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runCommand(cmd.Context(), p, args[0], request)
		},
	}
	cmd.Flags().StringVar(&request.Backup, "backup", "", "the backup to restore (default those of the newest whole slot)")
	cmd.Flags().StringVar(&request.Slot, "slot", "", "the slot whose backups to restore together, as in their names: 20270104t020000")
	cmd.MarkFlagsMutuallyExclusive("backup", "slot")
	cmd.Flags().StringVar(&request.NewName, "name", "", "the name of the new claim, namespace or Cluster")
	_ = cmd.MarkFlagRequired("name")
	return cmd
}

func runCommand(ctx context.Context, p *program.Program, schedule string, request Request) error {
	if p.Connection.AllNamespaces || schedule == "" {
		return program.UsageError("name one schedule in one namespace")
	}
	if len(validation.IsDNS1123Label(request.NewName)) > 0 {
		return program.UsageError("--name %q must be at most 63 lower-case letters, digits and dashes", request.NewName)
	}
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	schedules, err := backups.ObserveSchedules(ctx, c, schedule)
	if err != nil {
		return err
	}
	request.Warn = p.Warn
	objects, err := manifestsFor(ctx, c.Env, schedules[0], request)
	if err != nil {
		return err
	}
	if p.OutputFormat == program.FormatJSON {
		return p.PrintJSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	}
	for _, object := range objects {
		if _, err := io.WriteString(p.RawStdout, "---\n"); err != nil {
			return err
		}
		if err := p.PrintYAML(object); err != nil {
			return err
		}
	}
	return nil
}
