package cli

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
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

var (
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInLinks = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	checkout := os.DirFS("../..")
	hasHeading := func(page, anchor string) bool {
		text, _ := fs.ReadFile(checkout, page)
		return slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(h []string) bool {
			return strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
		})
	}
	links := 0
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, _ := fs.Glob(checkout, pattern)
		for _, page := range pages {
			text, _ := fs.ReadFile(checkout, page)
			for _, found := range link.FindAllStringSubmatch(string(text), -1) {
				links++
				target := path.Join(path.Dir(page), cmp.Or(found[1], path.Base(page)))
				if _, err := fs.Stat(checkout, target); err != nil || found[2] != "" && !hasHeading(target, found[2]) {
					t.Errorf("%s: %s leads nowhere", page, found[0][1:])
				}
			}
		}
	}
	if links < 100 {
		t.Errorf("found only %d links", links)
	}
}
