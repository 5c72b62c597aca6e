package harness

import (
	"fmt"
	"strings"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

// Must ends the test on an error.
func (b *Bed) Must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// Equal ends the test unless got and want are equal in the sense of Want.
func (b *Bed) Equal(what string, got, want any) {
	b.Helper()
	b.Must(Want(what, got, want))
}

// Want returns an error unless fmt.Sprint gives the same text for got and want.
// So their types may differ: int32(3) equals 3, and an empty slice equals "[]".
func Want(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// Contains ends the test unless text holds every part.
func (b *Bed) Contains(text string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// Eventually ends the test unless get returns want within a minute. It compares as Want does.
func (b *Bed) Eventually(what string, get func() any, want any) {
	b.Helper()
	err := testbed.Poll(b.Ctx, time.Minute, func() error {
		return Want(what, get(), want)
	})
	b.Must(err)
}
