package importer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

// NewCommand returns `upkeep import`.
func NewCommand(p *program.Program) *cobra.Command {
	var files []string
	var zone string
	var fromCluster bool
	cmd := &cobra.Command{
		Use:   "import (--from-cluster | -f FILE) [--time-zone ZONE]",
		Short: "Print policies that replace other tools' schedules and rules",
		Long: "Print policies that replace those of kube-green, kube-downscaler, GoKubeDownscaler, kube-janitor, snapscheduler, " +
			"CloudNativePG, Velero, NebulaGraph and CronHPA. It changes nothing, and warns of all that it cannot carry over.",
		Example: "  upkeep import --from-cluster > policies.yaml\n" +
			"  upkeep import -f clusters/prod/ | upkeep plan -f -",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := schedule.Zone(zone); err != nil {
				return program.UsageError(
					"--time-zone %q is unknown; give the old controller's, such as UTC or Asia/Shanghai", zone)
			}
			if fromCluster {
				return importCluster(cmd.Context(), p, zone)
			}
			return program.UntilInterrupted(cmd.Context(), func() error { return importFiles(p, files, zone) })
		},
	}
	program.AddFilenameFlag(cmd, &files)
	cmd.Flags().BoolVar(&fromCluster, "from-cluster", false, "read the cluster, or the namespace of -n, and end with the steps to switch")
	cmd.Flags().StringVar(&zone, "time-zone", "",
		"the zone of schedules that name none: that of the old controller. CronHPA needs it, and ships with Asia/Shanghai")
	cmd.MarkFlagsOneRequired("filename", "from-cluster")
	cmd.MarkFlagsMutuallyExclusive("filename", "from-cluster")
	return cmd
}

func importFiles(p *program.Program, files []string, zone string) error {
	found, readErr := manifest.Read(files, p.Stdin, Interest)
	result := Convert(Sources{Objects: found.Objects, Zone: zone, Now: time.Now()})
	err := errors.Join(readErr, printImported(p, result))
	p.ReportSkipped(found.Skipped, result.Unused)
	if len(result.Policies) == 0 && err == nil {
		p.Warn("there is nothing to convert among %s", wording.Count(len(found.Objects), "object"))
	}
	return err
}

func importCluster(ctx context.Context, p *program.Program, zone string) error {
	// The old tools work across a cluster, so the context's namespace does not narrow the search.
	p.Connection.AllNamespaces = p.Connection.AllNamespaces || p.Connection.Namespace() == ""
	c, err := p.Connect(ctx)
	if err != nil {
		return err
	}
	found, err := readCluster(ctx, c.Env.Kube, c.Namespace)
	if err != nil {
		return err
	}
	now := c.Env.Now()
	result := Convert(Sources{Objects: found.Objects, Cluster: found, Zone: zone, Now: now})
	result.Warnings = slices.Concat(found.Warnings, result.Warnings)
	result.LeftOut = slices.Concat(found.Unread, result.LeftOut)
	err = printImported(p, result)
	if len(result.Policies) == 0 {
		p.Warn("found nothing to convert in %s", c.NamespaceInWords())
		return err
	}
	if err != nil {
		// The steps come last, where they are seen.
		p.PrintError(err)
		err = program.ErrReported
	}
	printSteps(p, result.Steps(now))
	return err
}

// printImported prints all that was converted, and returns what was left out.
func printImported(p *program.Program, result Result) error {
	for _, warning := range result.Warnings {
		p.Warn("%s", warning)
	}
	for _, proof := range result.Proofs {
		p.Stderr.Line("checked: %s", proof)
	}
	var policies []unstructured.Unstructured
	for _, converted := range result.Policies {
		policies = append(policies, converted.Unstructured)
	}
	return errors.Join(append(result.LeftOut, printManifests(p, policies))...)
}

// printSteps writes a shell script, to standard error since the policies have standard output.
func printSteps(p *program.Program, steps []Step) {
	// Pasted without these, the commands would act on another cluster.
	var sameCluster []string
	if p.Connection.Kubeconfig != "" {
		sameCluster = append(sameCluster, "--kubeconfig", p.Connection.Kubeconfig)
	}
	if name := p.Connection.Overrides.CurrentContext; name != "" {
		sameCluster = append(sameCluster, "--context", name)
	}
	p.Stderr.Line("")
	p.Stderr.Styled(terminal.Bold, "# The steps to switch")
	for i, step := range steps {
		p.Stderr.Styled(terminal.Bold, "# %d. %s", i+1, step.Text)
		for _, command := range step.Commands {
			if command[0] == "kubectl" || command[0] == "upkeep" {
				command = slices.Insert(command, 2, sameCluster...)
			}
			p.Stderr.Line("%s", command)
		}
	}
}

// printManifests writes objects as kubectl apply takes them: as YAML documents or, with -o json, as a List.
func printManifests(p *program.Program, objects []unstructured.Unstructured) error {
	if p.OutputFormat == program.FormatJSON {
		list := &unstructured.UnstructuredList{Items: objects}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("List"))
		return p.PrintJSON(list)
	}
	for i, object := range objects {
		if i > 0 {
			p.Stdout.Line("---")
		}
		if err := p.PrintYAML(object.Object); err != nil {
			return err
		}
	}
	return nil
}
