package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const listFolder = "testdata/names"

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
	if len(lines) == 0 {
		t.Fatalf("%s pins nothing", file)
	}
	return lines
}

// checkPinned fails for each line of the list that is not among the current ones. New ones are fine.
func checkPinned(t *testing.T, file string, current []string) {
	t.Helper()
	for _, line := range readList(t, file) {
		if !slices.Contains(current, line) {
			t.Errorf("%s: this was released, and is now gone or changed: %s", file, line)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
