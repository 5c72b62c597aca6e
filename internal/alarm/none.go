package alarm

import (
	"context"
	"time"
)

// None is the Alarm of a process that works only from the pings it gets.
type None struct{}

// Set implements Alarm.
func (None) Set(context.Context, time.Time) (bool, error) { return false, nil }

// Advance implements Alarm.
func (None) Advance(context.Context, time.Time) error { return nil }

// Repeat implements Alarm.
func (None) Repeat(context.Context, time.Time) error { return nil }
