package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

const generated = "Code generated from internal/catalog by `make generate`. DO NOT EDIT."

// rightsOf has each function's column of the catalog.
var rightsOf = map[string]func(*catalog.Kind) catalog.Rights{
	"scale":   func(k *catalog.Kind) catalog.Rights { return k.Scale },
	"cleanup": func(k *catalog.Kind) catalog.Rights { return k.Cleanup },
	"backup":  func(k *catalog.Kind) catalog.Rights { return k.Backup },
}

// A rule grants some verbs on one resource.
type rule struct {
	kube.Resource
	verbs []string
}

// rulesByOptIn returns a function's rules. Those under the empty name are granted by every install.
func rulesByOptIn(function string) map[string][]rule {
	rules := map[string][]rule{}
	for _, k := range catalog.All {
		rights := rightsOf[function](k)
		if len(rights.Verbs) == 0 {
			continue
		}
		rules[rights.OptIn] = append(rules[rights.OptIn], rule{k.Resource, rights.Verbs})
		listed := slices.Clone(rights.AlsoLists)
		if rights.ListsBackups {
			for _, backup := range catalog.Backups() {
				listed = append(listed, backup.Resource)
			}
		}
		for _, r := range listed {
			rules[rights.OptIn] = append(rules[rights.OptIn], rule{r, []string{"list"}})
		}
	}
	return rules
}

func writeRights() error {
	stale, _ := filepath.Glob("config/kinds/*.yaml")
	var errs []error
	for _, name := range stale {
		errs = append(errs, os.Remove(name))
	}
	kustomization := "# " + generated + `
# The rights to all the kinds that an install may opt in to. Each file can be applied by itself too.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
`
	for _, function := range slices.Sorted(maps.Keys(rightsOf)) {
		rules := rulesByOptIn(function)
		errs = append(errs, write("functions/"+function+"/zz_generated.rbac.go", markers(function, rules[""])))
		delete(rules, "")
		names := slices.Sorted(maps.Keys(rules))
		for _, name := range names {
			file := fmt.Sprintf("%s-%s.yaml", function, name)
			kustomization += "- " + file + "\n"
			errs = append(errs, write("config/kinds/"+file, role(function, name, rules[name])))
		}
		errs = append(errs, writeNamesInChart(function, names))
	}
	return errors.Join(append(errs, write("config/kinds/kustomization.yaml", kustomization))...)
}

// markers returns a Go file, from which controller-gen adds the rules to the function's role.
func markers(function string, rules []rule) string {
	text := fmt.Sprintf("// %s\n\npackage %s\n\n", generated, function)
	for _, r := range rules {
		text += fmt.Sprintf("// +kubebuilder:rbac:groups=%q,resources=%s,verbs=%s\n", r.Group, r.Plural, strings.Join(r.verbs, ";"))
	}
	return text
}

func role(function, name string, rules []rule) string {
	text := fmt.Sprintf(`# %s
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upkeep-%s-%s
  labels: {upkeep.dev/aggregate-to-%[2]s: "true"}
rules:
`, generated, function, name)
	for _, r := range rules {
		group, verbs := cmp.Or(r.Group, `""`), strings.Join(r.verbs, ", ")
		text += fmt.Sprintf("- {apiGroups: [%s], resources: [%s], verbs: [%s]}\n", group, r.Plural, verbs)
	}
	return text
}

// writeNamesInChart writes the comment that lists them. The chart itself goes by its copies of the roles.
func writeNamesInChart(function string, names []string) error {
	line := regexp.MustCompile(`(?m)^` + function + `:\n  kinds: \[\].*$`)
	comment := ""
	if len(names) > 0 {
		comment = " # built in: " + strings.Join(names, ", ")
	}
	return edit("charts/upkeep/values.yaml", func(text string) (string, error) {
		if !line.MatchString(text) {
			return "", fmt.Errorf("it has no %s.kinds", function)
		}
		return line.ReplaceAllLiteralString(text, function+":\n  kinds: []"+comment), nil
	})
}
