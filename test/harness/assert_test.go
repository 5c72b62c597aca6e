package harness

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWant(t *testing.T) {
	type result struct {
		count int
		err   error
	}
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	noonElsewhere := noon.In(time.FixedZone("east", 3600))
	const diff = "(-want +got)"
	tests := map[string]struct {
		got, want any
		// failure is part of the error, or empty if the values are equal.
		failure string
	}{
		"nil":                      {nil, nil, ""},
		"an error against nil":     {errors.New("refused"), nil, "got refused, want <nil>"},
		"a literal number":         {int32(3), 3, ""},
		"a literal list":           {[]string{"a", "b"}, "[a b]", ""},
		"a wrong literal":          {int32(3), 4, "got 3, want 4"},
		"printed lines":            {errors.New("a\nb"), "a\nc", diff},
		"lists that print alike":   {[]string{"a b"}, []string{"a", "b"}, diff},
		"nil and empty":            {[]string(nil), []string{}, ""},
		"one instant in two zones": {metav1.NewTime(noon), metav1.NewTime(noonElsewhere), ""},
		"two instants":             {noon, noon.Add(time.Second), diff},
		"a missing time":           {(*metav1.Time)(nil), &metav1.Time{Time: noon}, diff},
		"an unexported field":      {result{count: 1}, result{count: 2}, diff},
		"errors with one text":     {result{err: errors.New("a b")}, result{err: fmt.Errorf("a %w", errors.New("b"))}, ""},
		"an error that is missing": {result{}, result{err: errors.New("a")}, diff},
	}
	for name, test := range tests {
		err := Want("value", test.got, test.want)
		if (err == nil) != (test.failure == "") || !strings.Contains(fmt.Sprint(err), test.failure) {
			t.Errorf("%s: got the error %v, want %q", name, err, test.failure)
		}
	}
}
