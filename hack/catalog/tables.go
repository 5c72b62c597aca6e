package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"upkeep.dev/upkeep/internal/catalog"
)

// A table is a CEL map in an admission policy, from resource.group to one fact of a kind.
//
// In the policy's file, a comment with "Table NAME is generated." comes before it. The table
// lies between the next line that ends in "{", and the next one that starts with "}".
type table struct {
	file, name string
	// valueOf returns nothing for a kind that is not in the table.
	valueOf func(*catalog.Kind) string
}

var tables = []table{
	{"admission/scale-guard.yaml", "fields", ofResizing(func(r *catalog.Resizing) string { return list(r.Fields) })},
	{"admission/scale-guard.yaml", "annotations", ofResizing(func(r *catalog.Resizing) string {
		return list(slices.Concat(r.Annotations, below(r.Switch, "metadata", "annotations")))
	})},
	{"admission/scale-guard.yaml", "paths", ofResizing(func(r *catalog.Resizing) string { return list(below(r.Switch, "spec")) })},
	{"admission/scale-guard.yaml", "prefixes", ofResizing(func(r *catalog.Resizing) string { return quoted(r.MarksPrefix) })},
	{"admission/scale-author.yaml", "withoutReplicas", ofResizing(func(r *catalog.Resizing) string { return ifTrue(!r.HasReplicas) })},
	{"admission/scale-author.yaml", "sleepByAnnotation", ofResizing(func(r *catalog.Resizing) string { return ifTrue(r.SleepsByAnnotation) })},
	{"admission/scale-author.yaml", "parts", ofParts(func(parts *catalog.Kind) string { return parts.Plural })},
	{"admission/scale-author.yaml", "rightsToParts", ofParts(func(parts *catalog.Kind) string { return "patch on " + parts.Kind + "s" })},
	{"admission/backup-author.yaml", "leftToRun", func(k *catalog.Kind) string { return ifTrue(k.OverdueIsHarmless) }},
	{"gitops/v1/policy.yaml", "fields", ofResizing(func(r *catalog.Resizing) string { return list(r.Fields) })},
	{"gitops/v1/policy.yaml", "switches", ofResizing(func(r *catalog.Resizing) string { return list(r.Switch) })},
}

func writeTables() error {
	var errs []error
	for _, t := range tables {
		errs = append(errs, edit("config/"+t.file, t.fillIn))
	}
	return errors.Join(errs...)
}

func (t table) fillIn(text string) (string, error) {
	place := regexp.MustCompile(`(?s)Table ` + t.name + ` is generated\..*?\{\n(.*?) {6}\}`).FindStringSubmatchIndex(text)
	if place == nil {
		return "", fmt.Errorf("it has no table %s", t.name)
	}
	var entries []string
	for _, k := range catalog.All {
		if value := t.valueOf(k); value != "" {
			entries = append(entries, fmt.Sprintf("        '%s.%s': %s", k.Plural, k.Group, value))
		}
	}
	return text[:place[2]] + strings.Join(entries, ",\n") + "\n" + text[place[3]:], nil
}

func ofResizing(valueOf func(*catalog.Resizing) string) func(*catalog.Kind) string {
	return func(k *catalog.Kind) string {
		if k.Resizing == nil {
			return ""
		}
		return valueOf(k.Resizing)
	}
}

func ofParts(textOf func(parts *catalog.Kind) string) func(*catalog.Kind) string {
	return ofResizing(func(r *catalog.Resizing) string {
		if r.Parts == nil {
			return ""
		}
		return quoted(textOf(r.Parts))
	})
}

// below returns the rest of a path that starts with those names, and nil for any other.
func below(path []string, start ...string) []string {
	if len(path) < len(start) || !slices.Equal(path[:len(start)], start) {
		return nil
	}
	return path[len(start):]
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "'" + text + "'"
}

func list(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "['" + strings.Join(texts, "', '") + "']"
}

func ifTrue(isSo bool) string {
	if !isSo {
		return ""
	}
	return "true"
}
