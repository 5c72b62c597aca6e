package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// kubectlEdit finds a command that changes part of an object, with its arguments. A bare `kubectl patch` only names the verb.
var kubectlEdit = regexp.MustCompile("kubectl (?:-\\S+ (?:[^-\\s]\\S* )?)*(?:label|annotate|patch|set|edit) (?:\\\\\n|[^`\n])+")

// Flux removes the labels, annotations and fields that kubectl owns.
func TestEveryEditWithKubectlThatWeSuggestSetsItsFieldManager(t *testing.T) {
	checkout := os.DirFS("../..")
	commands := 0
	for _, root := range []string{"README.md", "docs", "examples", "charts", "config", "api", "functions", "internal"} {
		err := fs.WalkDir(checkout, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") || path.Ext(name) == ".png" {
				return err
			}
			text, err := fs.ReadFile(checkout, name)
			for _, command := range kubectlEdit.FindAllString(string(text), -1) {
				commands++
				if !strings.Contains(command, "--field-manager=upkeep-cli") {
					t.Errorf("%s: add --field-manager=upkeep-cli to: %s", name, command)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if commands == 0 {
		t.Error("found no command to check")
	}
}
