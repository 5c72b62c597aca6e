package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/wording"
)

// A fault is one thing that is wrong with an object in a file.
type fault struct {
	File string `json:"file"`
	Line int    `json:"line"`
	status.ID
	Message string `json:"message"`

	object *manifest.Object
}

func (f fault) String() string {
	return fmt.Sprintf("%s: %s", f.object.At(f.Line), f.Message)
}

func (p *program) validateCommand() *cobra.Command {
	var files []string
	var strict bool
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check policies without a cluster",
		Example: "  upkeep validate -f policies/\n  kustomize build . | upkeep validate --strict -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return untilInterrupted(cmd.Context(), func() error { return p.validateFiles(files, strict) })
		},
	}
	addFilenameFlag(cmd, &files)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 for a warning too")
	requireFlags(cmd, "filename")
	return cmd
}

func (p *program) validateFiles(files []string, strict bool) error {
	// A file that cannot be read does not keep the others from being checked.
	found, readErr := manifest.Read(files, p.stdin, validate.Interest)
	checked := p.checkPolicies(found.Objects, time.Now())
	p.reportSkipped(found.Skipped, len(found.Objects)-checked.count)
	printErr := p.printResult(checked.faults, func() {
		for _, f := range checked.faults {
			p.stdout.Line("%s", f)
		}
		if len(checked.faults) == 0 && readErr == nil {
			p.stdout.Line("checked %s, and found no fault", wording.Count(checked.count, "Upkeep object"))
		}
	})
	switch {
	case len(checked.faults) > 0:
		return errors.Join(readErr, fmt.Errorf("found %s", wording.Count(len(checked.faults), "fault")))
	case strict && p.warnings.Len() > 0:
		return errors.Join(readErr, fmt.Errorf("found %s, which --strict does not allow", wording.Count(p.warnings.Len(), "warning")))
	}
	return errors.Join(readErr, printErr)
}

// checkedPolicies is what checkPolicies has found.
type checkedPolicies struct {
	count  int
	faults []fault
	// incomplete are those that have variables.
	incomplete []*manifest.Object
}

// checkPolicies checks the objects that are meant for Upkeep, and prints their warnings.
func (p *program) checkPolicies(objects []*manifest.Object, applied time.Time) checkedPolicies {
	// The slice is never nil, so that JSON has an empty array in place of null.
	checked := checkedPolicies{faults: []fault{}}
	seen := map[status.ID]*manifest.Object{}
	for _, object := range objects {
		if !validate.IsForUpkeep(object) {
			continue
		}
		checked.count++
		id := idOfObject(object)
		// A repository often has the same policy once in each cluster's folder.
		earlier := seen[id]
		if earlier != nil && (!object.InFolder || filepath.Dir(earlier.File) == filepath.Dir(object.File)) {
			p.warn("%s would replace %s", object, earlier)
		}
		seen[id] = object

		report := validate.Check(object, applied)
		for _, f := range report.Faults {
			checked.faults = append(checked.faults, fault{File: object.File, Line: f.Line, ID: id, Message: f.Message, object: object})
		}
		for _, warning := range report.Warnings {
			p.warn("%s: %s", object.At(warning.Line), warning.Message)
		}
		for _, note := range report.Notes {
			p.stderr.Line("note: %s: %s", object.At(note.Line), note.Message)
		}
		if report.IsIncomplete {
			checked.incomplete = append(checked.incomplete, object)
		}
	}
	if checked.count == 0 && len(objects) > 0 {
		p.warn("nothing is for Upkeep among %s", wording.Count(len(objects), "object"))
	}
	return checked
}
