package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"upkeep.dev/upkeep/internal/cli/manifest"
	"upkeep.dev/upkeep/internal/cli/status"
	"upkeep.dev/upkeep/internal/cli/terminal"
)

// These are the values of --output.
const (
	formatText = ""
	formatJSON = "json"
	formatYAML = "yaml"
)

var dataFormats = []string{formatJSON, formatYAML}

func (p *program) addOutputFlag(root *cobra.Command) {
	root.PersistentFlags().StringVarP(&p.outputFormat, "output", "o", formatText, "json or yaml, in place of text")
	complete := cobra.FixedCompletions(dataFormats, cobra.ShellCompDirectiveNoFileComp)
	utilruntime.Must(root.RegisterFlagCompletionFunc("output", complete))
}

func (p *program) checkOutputFormat() error {
	if p.outputFormat == formatText || slices.Contains(dataFormats, p.outputFormat) {
		return nil
	}
	return usageError("--output %q is not json or yaml", p.outputFormat)
}

// printResult writes result in the format that --output asks for, or else calls printText.
func (p *program) printResult(result any, printText func()) error {
	switch p.outputFormat {
	case formatJSON:
		return p.printJSON(result)
	case formatYAML:
		return p.printYAML(result)
	default:
		printText()
		return nil
	}
}

func (p *program) printJSON(value any) error {
	encoder := json.NewEncoder(p.rawStdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func (p *program) printYAML(value any) error {
	data, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	_, err = p.rawStdout.Write(data)
	return err
}

// warn prints a warning, unless the same one has been printed before.
func (p *program) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if p.warnings.Has(text) {
		return
	}
	p.warnings.Insert(text)
	p.stderr.Styled(terminal.Yellow, "warning: %s", text)
}

func (p *program) printError(err error) {
	message := strings.TrimSpace("upkeep: " + err.Error())
	for line := range strings.SplitSeq(message, "\n") {
		p.stderr.Styled(terminal.Red, "%s", line)
	}
}

func idOfObject(object *manifest.Object) status.ID {
	return status.ID{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}
