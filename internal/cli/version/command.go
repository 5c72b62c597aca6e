// Package version is the command `version`.
package version

import (
	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/program"
)

type versionInfo struct {
	Version string `json:"version"`
	API     string `json:"api"`
}

// NewCommand returns `upkeep version`.
func NewCommand(p *program.Program) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  upkeep version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := versionInfo{Version: p.Version, API: v1alpha1.GroupVersion.String()}
			return p.PrintResult(info, func() {
				p.Stdout.Line("upkeep %s (%s)", info.Version, info.API)
			})
		},
	}
}
