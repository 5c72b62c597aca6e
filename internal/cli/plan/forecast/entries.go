package forecast

import (
	"cmp"
	"slices"
	"time"
)

// An Entry is a step or a deletion, for programs. docs/reference/cli.md promises these fields.
type Entry struct {
	Time      time.Time `json:"time"`
	Kind      string    `json:"kind"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Rule      string    `json:"rule"`
	DryRun    bool      `json:"dryRun,omitempty"`
	Deletes   string    `json:"deletes,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Blocked   string    `json:"blocked,omitempty"`
}

// Entries returns all that happens, in order of time.
func (f *Forecast) Entries() []Entry {
	// The slice is never nil, so that JSON has an empty array in place of null.
	entries := []Entry{}
	for _, p := range f.Policies {
		for _, step := range p.Timeline() {
			entry := p.entryAt(step.Time)
			entry.Rule = step.Rule
			entries = append(entries, entry)
		}
		for _, fate := range p.Fates {
			if !f.Covers(fate.Goes) {
				continue
			}
			entry := p.entryAt(fate.Goes)
			entry.Deletes = fate.Object
			entry.Reason, entry.Blocked = fate.Why, fate.Blocked
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, compareEntries)
	return entries
}

func (p *Policy) entryAt(t time.Time) Entry {
	return Entry{Time: t.UTC(), Kind: p.Ref.Kind, Namespace: p.Ref.Namespace, Name: p.Ref.Name, DryRun: p.DryRun}
}

func compareEntries(a, b Entry) int {
	return cmp.Or(
		a.Time.Compare(b.Time),
		cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name),
	)
}
