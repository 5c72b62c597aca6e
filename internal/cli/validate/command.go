package validate

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/program"
	"upkeep.dev/upkeep/internal/wording"
)

// A fault is one thing that is wrong with an object in a file.
type fault struct {
	File string `json:"file"`
	Line int    `json:"line"`
	program.ID
	Message string `json:"message"`

	object *manifest.Object
}

func (f fault) String() string {
	return fmt.Sprintf("%s: %s", f.object.At(f.Line), f.Message)
}

// NewCommand returns `upkeep validate`.
func NewCommand(p *program.Program) *cobra.Command {
	var files []string
	var strict bool
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check policies without a cluster",
		Example: "  upkeep validate -f policies/\n  kustomize build . | upkeep validate --strict -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return program.UntilInterrupted(cmd.Context(), func() error { return validateFiles(p, files, strict) })
		},
	}
	program.AddFilenameFlag(cmd, &files)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 for a warning too")
	utilruntime.Must(cmd.MarkFlagRequired("filename"))
	return cmd
}

func validateFiles(p *program.Program, files []string, strict bool) error {
	// A file that cannot be read does not keep the others from being checked.
	found, readErr := manifest.Read(files, p.Stdin, Interest)
	checked := CheckPolicies(p, found.Objects, time.Now())
	p.ReportSkipped(found.Skipped, len(found.Objects)-checked.count)
	printErr := p.PrintResult(checked.Faults, func() {
		for _, f := range checked.Faults {
			p.Stdout.Line("%s", f)
		}
		if len(checked.Faults) == 0 && readErr == nil {
			p.Stdout.Line("checked %s, and found no fault", wording.Count(checked.count, "Upkeep object"))
		}
	})
	switch {
	case len(checked.Faults) > 0:
		return errors.Join(readErr, fmt.Errorf("found %s", wording.Count(len(checked.Faults), "fault")))
	case strict && p.WarningCount() > 0:
		return errors.Join(readErr, fmt.Errorf("found %s, which --strict does not allow", wording.Count(p.WarningCount(), "warning")))
	}
	return errors.Join(readErr, printErr)
}

// Checked is what CheckPolicies has found.
type Checked struct {
	count  int
	Faults []fault
	// Incomplete are those that have variables.
	Incomplete []*manifest.Object
}

// CheckPolicies checks the objects that are meant for Upkeep, and prints their warnings.
func CheckPolicies(p *program.Program, objects []*manifest.Object, applied time.Time) Checked {
	// The slice is never nil, so that JSON has an empty array in place of null.
	checked := Checked{Faults: []fault{}}
	seen := map[program.ID]*manifest.Object{}
	for _, object := range objects {
		if !IsForUpkeep(object) {
			continue
		}
		checked.count++
		id := idOfObject(object)
		// A repository often has the same policy once in each cluster's folder.
		earlier := seen[id]
		if earlier != nil && (!object.InFolder || filepath.Dir(earlier.File) == filepath.Dir(object.File)) {
			p.Warn("%s would replace %s", object, earlier)
		}
		seen[id] = object

		report := Check(object, applied)
		for _, f := range report.Faults {
			checked.Faults = append(checked.Faults, fault{File: object.File, Line: f.Line, ID: id, Message: f.Message, object: object})
		}
		for _, warning := range report.Warnings {
			p.Warn("%s: %s", object.At(warning.Line), warning.Message)
		}
		for _, note := range report.Notes {
			p.Stderr.Line("note: %s: %s", object.At(note.Line), note.Message)
		}
		if report.IsIncomplete {
			checked.Incomplete = append(checked.Incomplete, object)
		}
	}
	if checked.count == 0 && len(objects) > 0 {
		p.Warn("nothing is for Upkeep among %s", wording.Count(len(objects), "object"))
	}
	return checked
}

func idOfObject(object *manifest.Object) program.ID {
	return program.ID{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}
