// Package shell writes commands for people to paste.
package shell

import (
	"regexp"
	"slices"
	"strings"
)

// A Command is a program with its arguments.
type Command []string

var plainWord = regexp.MustCompile(`^[\w./:=,@-]+$`)

// String quotes for a POSIX shell, so that text from the cluster stays text.
func (c Command) String() string {
	words := slices.Clone(c)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// FieldManager is the flag for a kubectl command that edits an object. Flux removes what kubectl's own managers have written.
// It is not "upkeep", since a size that is owned by that manager is taken for one that Upkeep has set.
const FieldManager = "--field-manager=upkeep-cli"
