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

// termPattern matches a number and its unit, such as the "1h" of "1h30m".
var termPattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h|d|w)`)

// hoursPerUnit has the units that Go does not know.
var hoursPerUnit = map[string]int64{"d": 24, "w": 7 * 24}

// Parse reads a duration such as "90m" or "1w2d". It refuses negative ones.
func Parse(text string) (time.Duration, error) {
	rest := strings.TrimSpace(text)
	if rest == "0" {
		return 0, nil
	}
	var total time.Duration
	for {
		match := termPattern.FindStringSubmatch(rest)
		if match == nil {
			return 0, fmt.Errorf("%q is not a duration; write it like 90s, 15m, 1h30m, 7d or 2w", text)
		}
		term, number, unit := match[0], match[1], match[2]
		length, fits := termLength(number, unit)
		if !fits || length > math.MaxInt64-total {
			return 0, fmt.Errorf("duration %q is too long; the limit is 292 years", text)
		}
		total += length
		rest = strings.TrimPrefix(rest, term)
		if rest == "" {
			return total, nil
		}
	}
}

// termLength returns the length of a well-formed term, and whether that fits in a time.Duration.
func termLength(number, unit string) (length time.Duration, fits bool) {
	factor := int64(1)
	if hours, ok := hoursPerUnit[unit]; ok {
		unit = "h"
		factor = hours
	}
	length, err := time.ParseDuration(number + unit)
	if err != nil || int64(length) > math.MaxInt64/factor {
		return 0, false
	}
	return time.Duration(int64(length) * factor), true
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

// formatUnits are the units that Format writes, largest first.
var formatUnits = []struct {
	length time.Duration
	symbol string
}{
	{length: Day, symbol: "d"},
	{length: time.Hour, symbol: "h"},
	{length: time.Minute, symbol: "m"},
	{length: time.Second, symbol: "s"},
}

// Format writes whole seconds in the shortest form that Parse reads back.
func Format(d time.Duration) string {
	var out strings.Builder
	for _, unit := range formatUnits {
		if d >= unit.length {
			fmt.Fprintf(&out, "%d%s", d/unit.length, unit.symbol)
			d %= unit.length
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

// Type names the flag's value in a command's help.
func (f *Flag) Type() string { return "duration" }

// Set reads the value of a flag or a variable.
func (f *Flag) Set(text string) error {
	d, err := Parse(text)
	*f = Flag(d)
	return err
}
