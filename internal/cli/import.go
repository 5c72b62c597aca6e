package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/cli/importer"
	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

func (p *program) importCommand() *cobra.Command {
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
				return usageError("--time-zone %q is unknown; give the old controller's, such as UTC or Asia/Shanghai", zone)
			}
			if fromCluster {
				return p.importCluster(cmd.Context(), zone)
			}
			return untilInterrupted(cmd.Context(), func() error { return p.importFiles(files, zone) })
		},
	}
	addFilenameFlag(cmd, &files)
	cmd.Flags().BoolVar(&fromCluster, "from-cluster", false, "read the cluster, or the namespace of -n, and end with the steps to switch")
	cmd.Flags().StringVar(&zone, "time-zone", "",
		"the zone of schedules that name none: that of the old controller. CronHPA needs it, and ships with Asia/Shanghai")
	cmd.MarkFlagsOneRequired("filename", "from-cluster")
	cmd.MarkFlagsMutuallyExclusive("filename", "from-cluster")
	return cmd
}

func (p *program) importFiles(files []string, zone string) error {
	found, readErr := manifest.Read(files, p.stdin, importer.Interest)
	result := importer.Convert(importer.Sources{Objects: found.Objects, Zone: zone, Now: time.Now()})
	err := errors.Join(readErr, p.printImported(result))
	p.reportSkipped(found.Skipped, result.Unused)
	if len(result.Policies) == 0 && err == nil {
		p.warn("there is nothing to convert among %s", wording.Count(len(found.Objects), "object"))
	}
	return err
}

func (p *program) importCluster(ctx context.Context, zone string) error {
	// The old tools work across a cluster, so the context's namespace does not narrow the search.
	p.connection.allNamespaces = p.connection.allNamespaces || p.connection.namespace() == ""
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	found, err := importer.ReadCluster(ctx, c.env.Kube, c.namespace)
	if err != nil {
		return err
	}
	now := c.env.Now()
	result := importer.Convert(importer.Sources{Objects: found.Objects, Cluster: found, Zone: zone, Now: now})
	result.Warnings = slices.Concat(found.Warnings, result.Warnings)
	result.LeftOut = slices.Concat(found.Unread, result.LeftOut)
	err = p.printImported(result)
	if len(result.Policies) == 0 {
		p.warn("found nothing to convert in %s", c.namespaceInWords())
		return err
	}
	if err != nil {
		// The steps come last, where they are seen.
		p.printError(err)
		err = errReported
	}
	p.printSteps(result.Steps(now))
	return err
}

// printImported prints all that was converted, and returns what was left out.
func (p *program) printImported(result importer.Result) error {
	for _, warning := range result.Warnings {
		p.warn("%s", warning)
	}
	var policies []unstructured.Unstructured
	for _, converted := range result.Policies {
		policies = append(policies, converted.Unstructured)
	}
	return errors.Join(append(result.LeftOut, p.printManifests(policies))...)
}

// printSteps writes a shell script, to standard error since the policies have standard output.
func (p *program) printSteps(steps []importer.Step) {
	// Pasted without these, the commands would act on another cluster.
	var sameCluster []string
	if p.connection.kubeconfig != "" {
		sameCluster = append(sameCluster, "--kubeconfig", p.connection.kubeconfig)
	}
	if name := p.connection.overrides.CurrentContext; name != "" {
		sameCluster = append(sameCluster, "--context", name)
	}
	p.stderr.Line("")
	p.stderr.Styled(terminal.Bold, "# The steps to switch")
	for i, step := range steps {
		p.stderr.Styled(terminal.Bold, "# %d. %s", i+1, step.Text)
		for _, command := range step.Commands {
			if command[0] == "kubectl" || command[0] == "upkeep" {
				command = slices.Insert(command, 2, sameCluster...)
			}
			p.stderr.Line("%s", command)
		}
	}
}

// printManifests writes objects as kubectl apply takes them: as YAML documents or, with -o json, as a List.
func (p *program) printManifests(objects []unstructured.Unstructured) error {
	if p.outputFormat == formatJSON {
		list := &unstructured.UnstructuredList{Items: objects}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("List"))
		return p.printJSON(list)
	}
	for i, object := range objects {
		if i > 0 {
			p.stdout.Line("---")
		}
		if err := p.printYAML(object.Object); err != nil {
			return err
		}
	}
	return nil
}
