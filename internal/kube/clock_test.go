package kube

import (
	"testing"
	"time"
)

func TestClockYieldsOnlyWhenWellAhead(t *testing.T) {
	const s = time.Second
	date := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name                         string
		before, sent, received, want time.Duration
	}{
		{"in step", 0, 0, s, 0},
		{"a little ahead", 0, 4 * s, 4 * s, 0},
		{"behind", 0, -60 * s, -60 * s, 0},
		{"a slow reply is no skew", 0, 0, 9 * s, 0},
		{"well ahead", 0, 60 * s, 61 * s, 61 * s},
		{"a slow reply keeps the estimate", 61 * s, 60 * s, 69 * s, 61 * s},
		{"or corrects it", 8 * s, 4 * s, 7 * s, 7 * s},
		{"set right again", 61 * s, 0, 0, 0},
	} {
		var k clock
		k.lead.Store(int64(c.before))
		k.observe(date.Add(c.sent), date.Add(c.received), date)
		if got := time.Duration(k.lead.Load()); got != c.want {
			t.Errorf("%s: held back by %v, want %v", c.name, got, c.want)
		}
	}
}
