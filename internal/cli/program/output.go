package program

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/cli/terminal"
	"upkeep.dev/upkeep/internal/kube"
)

// These are the values of --output.
const (
	FormatText = ""
	FormatJSON = "json"
	FormatYAML = "yaml"
)

var dataFormats = []string{FormatJSON, FormatYAML}

// AddOutputFlag adds --output to all commands.
func (p *Program) AddOutputFlag(root *cobra.Command) {
	root.PersistentFlags().StringVarP(&p.OutputFormat, "output", "o", FormatText, "json or yaml, in place of text")
	complete := cobra.FixedCompletions(dataFormats, cobra.ShellCompDirectiveNoFileComp)
	utilruntime.Must(root.RegisterFlagCompletionFunc("output", complete))
}

func (p *Program) checkOutputFormat() error {
	if p.OutputFormat == FormatText || slices.Contains(dataFormats, p.OutputFormat) {
		return nil
	}
	return UsageError("--output %q is not json or yaml", p.OutputFormat)
}

// PrintResult writes result in the format that --output asks for, or else calls printText.
func (p *Program) PrintResult(result any, printText func()) error {
	switch p.OutputFormat {
	case FormatJSON:
		return p.PrintJSON(result)
	case FormatYAML:
		return p.PrintYAML(result)
	default:
		printText()
		return nil
	}
}

// PrintJSON writes a value as JSON.
func (p *Program) PrintJSON(value any) error {
	encoder := json.NewEncoder(p.RawStdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// PrintYAML writes a value as YAML.
func (p *Program) PrintYAML(value any) error {
	data, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	_, err = p.RawStdout.Write(data)
	return err
}

// Warn prints a warning, unless the same one has been printed before.
func (p *Program) Warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if p.warnings.Has(text) {
		return
	}
	p.warnings.Insert(text)
	p.Stderr.Styled(terminal.Yellow, "warning: %s", text)
}

// WarningCount returns how many warnings have been printed.
func (p *Program) WarningCount() int {
	return p.warnings.Len()
}

// PrintError writes an error to standard error.
func (p *Program) PrintError(err error) {
	message := strings.TrimSpace("upkeep: " + err.Error())
	for line := range strings.SplitSeq(message, "\n") {
		p.Stderr.Styled(terminal.Red, "%s", line)
	}
}

// An ID names an object in a command's output.
type ID struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// IDOf returns the ID of the object at that address.
func IDOf(ref kube.Ref) ID {
	return ID{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (id ID) String() string {
	return id.Kind + " " + path.Join(id.Namespace, id.Name)
}
