package kinds

import (
	"fmt"
)

// A Reason says why an object stays: in a word, by which the status counts, and in full.
type Reason struct{ Word, Text string }

// Because returns a Reason.
func Because(word, format string, args ...any) *Reason {
	return &Reason{Word: word, Text: fmt.Sprintf(format, args...)}
}
