package cli

import (
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// addFilenameFlag adds -f.
func addFilenameFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil,
		"a file, a folder, or - for standard input; may be repeated")
}

// requireFlags panics if the command has no such flag, which only a mistake in this package can cause.
func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		utilruntime.Must(cmd.MarkFlagRequired(name))
	}
}

// parseFor reads the value of --for.
func parseFor(text string) (time.Duration, error) {
	length, err := duration.Parse(text)
	if err != nil || length < time.Second {
		return 0, usageError("--for %q is not a duration like 90m, 4h or 7d", text)
	}
	return length, nil
}
