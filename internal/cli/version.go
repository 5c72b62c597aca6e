package cli

import (
	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/api/v1alpha1"
)

// version is set by the linker.
var version = "devel"

type versionInfo struct {
	Version string `json:"version"`
	API     string `json:"api"`
}

func (p *program) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  upkeep version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := versionInfo{Version: version, API: v1alpha1.GroupVersion.String()}
			return p.printResult(info, func() {
				p.stdout.Line("upkeep %s (%s)", info.Version, info.API)
			})
		},
	}
}
