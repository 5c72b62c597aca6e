package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/migrate"
	"upkeep.dev/upkeep/internal/cli/overview"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

func (p *program) importCommand() *cobra.Command {
	var files []string
	var zone string
	cmd := &cobra.Command{
		Use:   "import -f FILE --time-zone ZONE",
		Short: "Print policies for CronHPA, NebulaCronBackup and Velero Schedule objects",
		Example: "  kubectl get cronhpa -A -o yaml | upkeep import -f - --time-zone Asia/Shanghai > policies.yaml\n" +
			"  upkeep import -f velero/ --time-zone UTC | upkeep plan -f -",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return p.importFiles(files, zone)
		},
	}
	addFilenameFlag(cmd, &files)
	cmd.Flags().StringVar(&zone, "time-zone", "",
		"the zone that the old controller runs in; CronHPA ships with Asia/Shanghai")
	requireFlags(cmd, "filename", "time-zone")
	return cmd
}

// importFiles prints all that it can convert, even if it has to leave some files or objects out.
func (p *program) importFiles(files []string, zone string) error {
	if _, err := schedule.Zone(zone); err != nil || zone == "" {
		return usageError("--time-zone %q is unknown; give the old controller's, such as UTC or Asia/Shanghai", zone)
	}
	objects, readErr := manifest.Read(files, p.stdin)
	policies, convertErr := p.convertAll(objects, zone)
	nothingToImport := len(policies) == 0 && readErr == nil && convertErr == nil
	if nothingToImport {
		p.warn("there is no CronHorizontalPodAutoscaler, NebulaCronBackup or Velero Schedule among %s",
			wording.Count(len(objects), "object"))
	}
	printErr := p.printManifests(policies)
	return errors.Join(readErr, convertErr, printErr)
}

func (p *program) convertAll(sources []*manifest.Object, zone string) ([]unstructured.Unstructured, error) {
	var policies []unstructured.Unstructured
	var errs []error
	sourceOf := map[overview.ID]*manifest.Object{}
	for _, source := range sources {
		converted, warnings, err := migrate.Convert(source, zone, time.Now())
		for _, warning := range warnings {
			p.warn("%s: %s", source, warning)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s is left out: %w", source, err))
			continue
		}
		if converted == nil {
			continue
		}
		id := idOfObject(converted)
		if earlier, taken := sourceOf[id]; taken {
			err := fmt.Errorf("%s is left out: its policy would replace that of %s; rename one", source, earlier)
			errs = append(errs, err)
			continue
		}
		sourceOf[id] = source
		policies = append(policies, converted.Unstructured)
	}
	return policies, errors.Join(errs...)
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
