package harness

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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

// Want returns an error unless got equals want.
//
// Values of one type are compared by cmp.Diff, unexported fields included. Times are equal if they are the same
// instant, errors if they have the same text, and a nil slice or map equals an empty one.
//
// Values of different types are compared as fmt.Sprint prints them, so that want can be a
// literal: int32(3) equals 3, and []string{"a", "b"} equals "[a b]".
func Want(what string, got, want any) error {
	if reflect.TypeOf(got) == reflect.TypeOf(want) {
		return wantNoDiff(what, got, want)
	}
	gotText, wantText := fmt.Sprint(got), fmt.Sprint(want)
	if strings.Contains(gotText+wantText, "\n") {
		return wantNoDiff(what, gotText, wantText)
	}
	if gotText != wantText {
		return fmt.Errorf("%s: got %s, want %s", what, gotText, wantText)
	}
	return nil
}

func wantNoDiff(what string, got, want any) error {
	diff := cmp.Diff(want, got,
		cmpopts.EquateEmpty(),
		cmp.Exporter(func(reflect.Type) bool { return true }),
		cmp.Comparer(func(a, b error) bool { return fmt.Sprint(a) == fmt.Sprint(b) }),
	)
	if diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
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
