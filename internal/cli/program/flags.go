package program

import (
	"time"

	"github.com/spf13/cobra"

	"upkeep.dev/upkeep/internal/schedule/duration"
)

// AddFilenameFlag adds -f.
func AddFilenameFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "filename", "f", nil,
		"a file, a folder, or - for standard input; may be repeated")
}

// AddReasonFlag adds --reason, for a command that writes an Override.
func AddReasonFlag(cmd *cobra.Command, reason *string) {
	cmd.Flags().StringVar(reason, "reason", "", "why, for the people who come across the Override")
}

// ParseFor reads the value of --for.
func ParseFor(text string) (time.Duration, error) {
	length, err := duration.Parse(text)
	if err != nil || length < time.Second {
		return 0, UsageError("--for %q is not a duration like 90m, 4h or 7d", text)
	}
	return length, nil
}
