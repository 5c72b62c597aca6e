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
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/schedule"
	"upkeep.dev/upkeep/internal/wording"
)

func (s *session) validateCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check policies without a cluster",
		Example: "  upkeep validate -f policies/\n  kustomize build . | upkeep validate -f -",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			objects, readErr := manifest.Read(files, s.stdin)
			faults, checked := s.findFaults(objects)
			err := s.print(faults, func() {
				for _, f := range faults {
					s.out.Line("%s", f.text)
				}
				if len(faults) == 0 && readErr == nil {
					s.out.Line("checked %s, and found no fault", wording.Count(checked, "Upkeep object"))
				}
			})
			if len(faults) > 0 {
				err = fmt.Errorf("found %s", wording.Count(len(faults), "fault"))
			}
			return errors.Join(readErr, err)
		},
	}
	fileFlag(cmd, &files)
	_ = cmd.MarkFlagRequired("filename")
	return cmd
}

type fault struct {
	File string `json:"file"`
	Line int    `json:"line"`
	named
	Message string `json:"message"`
	text    string
}

func (s *session) findFaults(objects []*manifest.Object) (faults []fault, checked int) {
	faults, seen := []fault{}, map[named]*manifest.Object{}
	for _, o := range objects {
		if !validate.IsForUpkeep(o) {
			continue
		}
		id := named{o.GetKind(), o.GetNamespace(), o.GetName()}
		if seen[id] != nil {
			s.warn("%s would replace %s", o, seen[id])
		}
		seen[id], checked = o, checked+1
		for _, message := range validate.Faults(o) {
			faults = append(faults, fault{o.File, o.Line, id, message, fmt.Sprintf("%s: %s", o, message)})
		}
	}
	if checked == 0 && len(objects) > 0 {
		s.warn("nothing is for Upkeep among %s", wording.Count(len(objects), "object"))
	}
	return faults, checked
}

func (s *session) importCommand() *cobra.Command {
	var files []string
	var zone string
	cmd := &cobra.Command{
		Use:   "import -f FILE --time-zone ZONE",
		Short: "Print policies for CronHPA, NebulaCronBackup and Velero Schedule objects",
		Example: "  kubectl get cronhpa -A -o yaml | upkeep import -f - --time-zone Asia/Shanghai > policies.yaml\n" +
			"  upkeep import -f velero/ --time-zone UTC | upkeep plan -f -",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if _, err := schedule.Zone(zone); err != nil || zone == "" {
				return usage("--time-zone %q is unknown; give the old controller's, such as UTC or Asia/Shanghai", zone)
			}
			objects, err := manifest.Read(files, s.stdin)
			policies, convertErr := s.convert(objects, zone)
			if err = errors.Join(err, convertErr); err == nil && len(policies) == 0 {
				s.warn("there is no CronHorizontalPodAutoscaler, NebulaCronBackup or Velero Schedule among %s", wording.Count(len(objects), "object"))
			}
			return errors.Join(err, s.printObjects(policies))
		},
	}
	fileFlag(cmd, &files)
	cmd.Flags().StringVar(&zone, "time-zone", "", "the zone that the old controller runs in; CronHPA ships with Asia/Shanghai")
	_ = cmd.MarkFlagRequired("filename")
	_ = cmd.MarkFlagRequired("time-zone")
	return cmd
}

// convert goes on past an object that it cannot convert.
func (s *session) convert(objects []*manifest.Object, zone string) (policies []unstructured.Unstructured, err error) {
	taken := map[named]*manifest.Object{}
	for _, o := range objects {
		p, warnings, fault := migrate.Convert(o, zone, time.Now())
		for _, w := range warnings {
			s.warn("%s: %s", o, w)
		}
		if p != nil {
			id := named{p.GetKind(), p.GetNamespace(), p.GetName()}
			if taken[id] == nil {
				taken[id], policies = o, append(policies, p.Unstructured)
			} else {
				fault = fmt.Errorf("its policy would replace that of %s; rename one", taken[id])
			}
		}
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("%s is left out: %w", o, fault))
		}
	}
	return policies, err
}

func (s *session) printObjects(objects []unstructured.Unstructured) error {
	if s.output == "json" {
		list := &unstructured.UnstructuredList{Items: objects}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("List"))
		return s.print(list, nil)
	}
	s.output = "yaml"
	for i, o := range objects {
		if i > 0 {
			s.out.Line("---")
		}
		if err := s.print(o.Object, nil); err != nil {
			return err
		}
	}
	return nil
}
