// Package duration reads and writes lengths of time as Go does, with two more
// units: d is 24 hours and w is 7 days, whatever daylight saving does.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// Day is the unit d.
const Day = 24 * time.Hour

var term = regexp.MustCompile(`^([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h|d|w)`)

// Parse reads a duration such as "90m" or "1w2d". It refuses negative ones.
func Parse(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total time.Duration
	for {
		m := term.FindStringSubmatch(rest)
		if m == nil {
			return 0, fmt.Errorf("%q is not a duration; write it like 90s, 15m, 1h30m, 7d or 2w", text)
		}
		unit, times := m[2], int64(1)
		switch unit {
		case "d":
			unit, times = "h", 24
		case "w":
			unit, times = "h", 7*24
		}
		d, err := time.ParseDuration(m[1] + unit)
		if err != nil || int64(d) > int64(math.MaxInt64-total)/times {
			return 0, fmt.Errorf("duration %q is too long; the limit is 292 years", text)
		}
		total += time.Duration(int64(d) * times)
		if rest = rest[len(m[0]):]; rest == "" {
			return total, nil
		}
	}
}

// Field reads an optional field of a policy, and names it in the error.
func Field[T ~string](name string, text T, unset time.Duration) (time.Duration, error) {
	if text == "" {
		return unset, nil
	}
	d, err := Parse(string(text))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return d, nil
}

// Format writes whole seconds in the shortest form that Parse reads back.
func Format(d time.Duration) string {
	var out strings.Builder
	for i, unit := range []time.Duration{Day, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			fmt.Fprintf(&out, "%d%c", d/unit, "dhms"[i])
			d %= unit
		}
	}
	if out.Len() == 0 {
		return "0s"
	}
	return out.String()
}

// Flag is a duration that flags and variables read as policies do.
type Flag time.Duration

func (f *Flag) String() string { return Format(time.Duration(*f)) }

// Type names it in help.
func (f *Flag) Type() string { return "duration" }

// Set reads it.
func (f *Flag) Set(text string) error {
	d, err := Parse(text)
	*f = Flag(d)
	return err
}
