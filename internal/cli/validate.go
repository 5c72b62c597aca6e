package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/overview"
	"upkeep.dev/upkeep/internal/cli/validate"
	"upkeep.dev/upkeep/internal/wording"
)

// A fault is one thing that is wrong with an object in a file.
type fault struct {
	File string `json:"file"`
	Line int    `json:"line"`
	overview.ID
	Message string `json:"message"`

	object *manifest.Object
}

func (f fault) String() string {
	return fmt.Sprintf("%s: %s", f.object, f.Message)
}

func (p *program) validateCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check policies without a cluster",
		Example: "  upkeep validate -f policies/\n  kustomize build . | upkeep validate -f -",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return p.validateFiles(files)
		},
	}
	addFilenameFlag(cmd, &files)
	requireFlags(cmd, "filename")
	return cmd
}

func (p *program) validateFiles(files []string) error {
	// A file that cannot be read does not keep the others from being checked.
	objects, readErr := manifest.Read(files, p.stdin)
	faults, checked := p.findFaults(objects)
	printErr := p.printResult(faults, func() {
		for _, f := range faults {
			p.stdout.Line("%s", f)
		}
		if len(faults) == 0 && readErr == nil {
			p.stdout.Line("checked %s, and found no fault", wording.Count(checked, "Upkeep object"))
		}
	})
	if len(faults) > 0 {
		return errors.Join(readErr, fmt.Errorf("found %s", wording.Count(len(faults), "fault")))
	}
	return errors.Join(readErr, printErr)
}

// findFaults checks the objects that are meant for Upkeep, and counts them.
func (p *program) findFaults(objects []*manifest.Object) (faults []fault, checked int) {
	// The slice is never nil, so that JSON has an empty array in place of null.
	faults = []fault{}
	seen := map[overview.ID]*manifest.Object{}
	for _, object := range objects {
		if !validate.IsForUpkeep(object) {
			continue
		}
		checked++
		id := idOfObject(object)
		if earlier, found := seen[id]; found {
			p.warn("%s would replace %s", object, earlier)
		}
		seen[id] = object
		for _, message := range validate.Faults(object) {
			faults = append(faults, fault{
				File:    object.File,
				Line:    object.Line,
				ID:      id,
				Message: message,
				object:  object,
			})
		}
	}
	if checked == 0 && len(objects) > 0 {
		p.warn("nothing is for Upkeep among %s", wording.Count(len(objects), "object"))
	}
	return faults, checked
}
