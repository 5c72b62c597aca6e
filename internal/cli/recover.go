package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"upkeep.dev/upkeep/internal/cli/recovery"
	"upkeep.dev/upkeep/internal/policy"
)

func (p *program) recoverCommand() *cobra.Command {
	var request recovery.Request
	cmd := &cobra.Command{
		Use:   "recover SCHEDULE [--backup NAME] --name NEW",
		Short: "Print the manifests that restore a backup beside the original",
		Long: "Print the manifests that restore a backup beside the original, and apply nothing. " +
			"It knows VolumeSnapshots, Velero and CloudNativePG.",
		Example:           "  upkeep recover nightly -n db --name main-restored > restore.yaml && kubectl create -f restore.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeNames(policy.BackupSchedules),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.recover(cmd.Context(), args[0], request)
		},
	}
	cmd.Flags().StringVar(&request.Backup, "backup", "", "the backup to restore (default the newest success, of each claim)")
	cmd.Flags().StringVar(&request.NewName, "name", "", "the name of the new claim, namespace or Cluster")
	_ = cmd.MarkFlagRequired("name")
	return cmd
}

func (p *program) recover(ctx context.Context, schedule string, request recovery.Request) error {
	if p.connection.allNamespaces || schedule == "" {
		return usageError("name one schedule in one namespace")
	}
	if len(validation.IsDNS1123Label(request.NewName)) > 0 {
		return usageError("--name %q must be at most 63 lower-case letters, digits and dashes", request.NewName)
	}
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	schedules, err := c.observeSchedules(ctx, schedule)
	if err != nil {
		return err
	}
	request.Warn = p.warn
	objects, err := recovery.Manifests(ctx, c.env, schedules[0], request)
	if err != nil {
		return err
	}
	if p.outputFormat == formatJSON {
		return p.printJSON(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	}
	for _, object := range objects {
		if _, err := io.WriteString(p.rawStdout, "---\n"); err != nil {
			return err
		}
		if err := p.printYAML(object); err != nil {
			return err
		}
	}
	return nil
}
