// Package savings is what `savings` shows: the sums of the accounts in the policies' status.
package savings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/savings"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/duration"
)

// Caveat goes with every figure.
const Caveat = "these are requests, not a bill: money is saved only if nodes go away"

// A Report is the result of savings. docs/reference/cli.md promises these fields, in this order.
type Report struct {
	Total    Amount    `json:"total"`
	From     time.Time `json:"from"`
	Until    time.Time `json:"until"`
	Days     []Day     `json:"days"`
	Policies []Policy  `json:"policies"`
	Note     string    `json:"note"`
}

// An Amount has a cost only if a price was given.
type Amount struct {
	v1alpha1.SavedHours
	Cost *float64 `json:"cost,omitempty"`
}

// A Day is the sum of all policies on one day in UTC.
type Day struct {
	Date string `json:"date"`
	Amount
}

// A Policy is the sum of all days for one.
type Policy struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Amount
}

// Prices are for one core, and one GiB, for an hour.
type Prices struct {
	CPU, Memory float64
}

// ParsePrice reads one, which may be empty.
func ParsePrice(text string) (float64, error) {
	price, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if isInRange := price >= 0 && price < 1e9; err != nil || !isInRange {
		return 0, fmt.Errorf("%q is not a price like 0.031", text)
	}
	return price, nil
}

// ParseSince returns the number of days in a duration like 7d. Part of a day counts as a whole one.
func ParseSince(text string) (days int, err error) {
	length, err := duration.Parse(text)
	if err != nil || length <= 0 || length > savings.KeptDays*duration.Day {
		return 0, fmt.Errorf("%q is not a duration from 1d to %dd, which is as far as a status goes back", text, savings.KeptDays)
	}
	return int((length + duration.Day - 1) / duration.Day), nil
}

func (p Prices) amount(hours v1alpha1.SavedHours) Amount {
	if p == (Prices{}) {
		return Amount{SavedHours: hours}
	}
	cost := hours.CPUHours*p.CPU + hours.MemoryGiBHours*p.Memory
	return Amount{SavedHours: hours, Cost: new(math.Round(cost*100) / 100)}
}

// New sums up the last days, of which today is one. The policies that have freed the most CPU come first.
func New(policies []*policy.Scale, days int, prices Prices, now time.Time) *Report {
	r := &Report{From: savings.FirstOfLast(days, now), Until: now.UTC().Truncate(time.Second), Policies: []Policy{}, Note: Caveat}
	byDate := map[string]v1alpha1.SavedHours{}
	var total v1alpha1.SavedHours
	for _, p := range policies {
		var own v1alpha1.SavedHours
		for _, day := range savings.DaysUpTo(p.Status.Savings, r.Until) {
			if day.Date >= savings.DateOf(r.From) {
				own = savings.Sum(own, day.SavedHours)
				byDate[day.Date] = savings.Sum(byDate[day.Date], day.SavedHours)
			}
		}
		total = savings.Sum(total, own)
		r.Policies = append(r.Policies, Policy{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name, Amount: prices.amount(own)})
	}
	r.Total = prices.amount(total)
	for day := r.From; !day.After(r.Until); day = day.Add(duration.Day) {
		date := savings.DateOf(day)
		r.Days = append(r.Days, Day{Date: date, Amount: prices.amount(byDate[date])})
	}
	slices.SortStableFunc(r.Policies, func(a, b Policy) int {
		return cmp.Or(cmp.Compare(b.CPUHours, a.CPUHours), cmp.Compare(b.ReplicaHours, a.ReplicaHours))
	})
	return r
}

// Describe puts hours into words.
func Describe(hours v1alpha1.SavedHours) string {
	verb, sign := "frees", 1.0
	if hours.ReplicaHours < 0 {
		verb, sign = "adds", -1
	}
	return fmt.Sprintf("it %s %s replica-hours, %s CPU hours and %s GiB hours",
		verb, Number(sign*hours.ReplicaHours), Number(sign*hours.CPUHours), Number(sign*hours.MemoryGiBHours))
}

// Number writes an amount with a decimal only where that says something, and with commas between thousands.
func Number(value float64) string {
	if math.Abs(value) < 100 {
		return strconv.FormatFloat(math.Round(value*10)/10+0, 'f', -1, 64)
	}
	text := strconv.FormatFloat(value, 'f', 0, 64)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Cells returns the figures of an amount, for a table whose heads are Heads.
func (a Amount) Cells() []string {
	cells := []string{Number(a.ReplicaHours), Number(a.CPUHours), Number(a.MemoryGiBHours)}
	if a.Cost != nil {
		cells = append(cells, fmt.Sprintf("%.2f", *a.Cost))
	}
	return cells
}

// Heads names the Cells.
func (a Amount) Heads() []string {
	return []string{"Replica-hours", "CPU hours", "GiB hours", "Saved"}[:len(a.Cells())]
}
