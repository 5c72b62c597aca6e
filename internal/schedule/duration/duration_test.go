package duration

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	cases := map[string]time.Duration{
		"0":      0,
		"0s":     0,
		"90m":    90 * time.Minute,
		"1.5d":   36 * time.Hour,
		"7d":     7 * Day,
		"1w2d3h": 9*Day + 3*time.Hour,
		"250ms":  250 * time.Millisecond,
	}
	for text, want := range cases {
		got, err := Parse(text)
		if err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	cases := map[string]string{
		"":             "not a duration",
		"7":            "not a duration",
		"-1h":          "not a duration",
		"1 day":        "not a duration",
		"1y":           "not a duration",
		"99999999w":    "too long",
		"15000w15000w": "too long",
	}
	for text, want := range cases {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v; want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1h30m", "1.5d", "2w", "0", "9999999999h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		back, err := Parse(Format(d))
		if d < 0 || err != nil || back != d.Truncate(time.Second) {
			t.Errorf("%q is %v, written as %q, which reads as %v, %v", text, d, Format(d), back, err)
		}
		std, err := time.ParseDuration(text)
		if err == nil && std != d {
			t.Errorf("%q is %v, but Go reads %v", text, d, std)
		}
	})
}
