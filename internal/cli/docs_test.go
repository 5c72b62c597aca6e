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

	"sigs.k8s.io/yaml"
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

// mention is how a message or a comment names a page, and perhaps one of its headings.
var mention = regexp.MustCompile(`(?:"([^"]+)" in )?(docs/[\w/-]+\.md)`)

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	checkout := os.DirFS("../..")
	mentions := 0
	for _, root := range []string{"functions", "internal", "examples", "hack"} {
		err := fs.WalkDir(checkout, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(checkout, name)
			for _, found := range mention.FindAllStringSubmatch(string(text), -1) {
				mentions++
				if page, err := fs.ReadFile(checkout, found[2]); err != nil || !strings.Contains(string(page), "# "+found[1]) {
					t.Errorf("%s: there is no %s", name, found[0])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if mentions < 20 {
		t.Errorf("found only %d mentions", mentions)
	}
}

// A fieldSchema is as much of an OpenAPI schema as names its fields.
type fieldSchema struct {
	Items      *fieldSchema
	Properties map[string]fieldSchema
}

// fieldsOf returns the names in a schema, down to that depth. It leaves out the insides of Kubernetes' own types.
func fieldsOf(schema fieldSchema, depth int) (names []string) {
	if schema.Items != nil {
		schema = *schema.Items
	}
	for name, field := range schema.Properties {
		names = append(names, name)
		if depth > 1 && !strings.HasSuffix(strings.ToLower(name), "selector") && name != "metrics" && name != "behavior" {
			names = append(names, fieldsOf(field, depth-1)...)
		}
	}
	return names
}

func TestEveryFieldIsInItsKindsPage(t *testing.T) {
	checkout := os.DirFS("../..")
	read := func(name string) string {
		text, err := fs.ReadFile(checkout, name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	files, _ := fs.Glob(checkout, "config/crd/upkeep.dev_*.yaml")
	if len(files) == 0 {
		t.Fatal("found no CRD")
	}
	for _, file := range files {
		var crd struct {
			Spec struct {
				Names    struct{ Kind string }
				Versions []struct {
					Schema struct{ OpenAPIV3Schema fieldSchema }
				}
			}
		}
		if err := yaml.Unmarshal([]byte(read(file)), &crd); err != nil {
			t.Fatal(err)
		}
		// A cluster kind's page has only what it adds.
		kind := strings.ToLower(crd.Spec.Names.Kind)
		page := read("docs/kinds/"+kind+".md") + read("docs/kinds/"+strings.TrimPrefix(kind, "cluster")+".md")
		fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
		expect := func(text string, names []string) {
			for _, name := range names {
				if !regexp.MustCompile("[`.]" + name + "`|\\b" + name + ": ").MatchString(text) {
					t.Errorf("the page of %s lacks %s", crd.Spec.Names.Kind, name)
				}
			}
		}
		expect(page, fieldsOf(fields["spec"], 10))
		expect(page+read("docs/reference/policies.md"), fieldsOf(fields["status"], 1))
	}
}
