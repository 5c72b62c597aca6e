package compat

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const listFolder = "testdata/names"

var pin = flag.Bool("pin", false, "add new Go names, CRD fields, flags and metrics to the lists; none is removed")

// readList returns the lines of a list, without its comments.
func readList(t *testing.T, file string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(listFolder, file))
	must(t, err)
	for line := range strings.SplitSeq(string(text), "\n") {
		if line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 && !*pin {
		t.Fatalf("%s pins nothing", file)
	}
	return lines
}

// checkPinned fails for each line of the list that is not among the current ones. New ones are fine.
func checkPinned(t *testing.T, file string, current []string) {
	t.Helper()
	pinned := readList(t, file)
	for _, line := range pinned {
		if !slices.Contains(current, line) {
			t.Errorf("%s: this was released, and is now gone or changed: %s", file, line)
		}
	}
	if *pin {
		appendNewLines(t, file, pinned, current)
	}
}

func appendNewLines(t *testing.T, file string, pinned, current []string) {
	t.Helper()
	path := filepath.Join(listFolder, file)
	text, err := os.ReadFile(path)
	must(t, err)
	slices.Sort(current)
	for _, line := range slices.Compact(current) {
		if !slices.Contains(pinned, line) {
			text = append(text, line+"\n"...)
		}
	}
	must(t, os.WriteFile(path, text, 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
