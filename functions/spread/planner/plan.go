package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/wording"
)

// A Plan is the record of who runs what. It is stored as JSON in a condition of
// the parent, because `kubectl replace` rewrites metadata but leaves the status.
type Plan struct {
	// Parallelism is the parent's, as it was when it was last shared out.
	Parallelism int32   `json:"parallelism"`
	Shares      []Share `json:"shares"`
}

// A Share is one member Job.
type Share struct {
	Member      string `json:"member"`
	Job         string `json:"job"`
	Parallelism int32  `json:"parallelism"`
	Completions int32  `json:"completions,omitempty"`
	// UID is set once the Job has been seen, after which it is never created again.
	UID types.UID `json:"uid,omitempty"`
	End End       `json:"end,omitempty"`
	// Suspended is as the Job was last seen. HeldUp says that it cannot be read or written now, so its counts may be old.
	Suspended bool `json:"suspended,omitempty"`
	HeldUp    bool `json:"heldUp,omitempty"`

	Active      int32 `json:"active,omitempty"`
	Ready       int32 `json:"ready,omitempty"`
	Terminating int32 `json:"terminating,omitempty"`
	Succeeded   int32 `json:"succeeded,omitempty"`
	Failed      int32 `json:"failed,omitempty"`
}

// An End is how a share ended. Nothing changes in it after that.
type End string

// The ends.
const (
	Complete End = "Complete"
	Failed   End = "Failed"
	Stopped  End = "Stopped" // because the parent failed
	Lost     End = "Lost"    // someone deleted it
	Moved    End = "Moved"   // its member was removed
)

// IsOpen reports whether the share has not ended.
func (s Share) IsOpen() bool {
	return s.End == ""
}

// Ended returns the share as it is when it has ended in that way.
func (s Share) Ended(how End) Share {
	s.End = how
	s.Suspended, s.HeldUp = false, false
	s.Active = 0
	s.Ready = 0
	s.Terminating = 0
	return s
}

// HasOpenShares reports whether any share has not ended.
func (p Plan) HasOpenShares() bool {
	return slices.ContainsFunc(p.Shares, Share.IsOpen)
}

// HasUnplacedWork reports whether the shares do not cover a Job with these completions, which may be nil.
func (p Plan) HasUnplacedWork(completions *int32) bool {
	if completions != nil {
		return *p.Unplaced(completions) > 0
	}
	return !slices.ContainsFunc(p.Shares, func(s Share) bool { return s.End != Moved })
}

// Unplaced returns the completions that no share covers, or nil for a Job without completions.
func (p Plan) Unplaced(completions *int32) *int32 {
	if completions == nil {
		return nil
	}
	left := *completions
	for _, s := range p.Shares {
		if s.End == Moved {
			left -= min(s.Succeeded, s.Completions)
		} else {
			left -= s.Completions
		}
	}
	return &left
}

// IsUnbalanced reports whether the parallelism must be shared out again:
// it has changed, or a share is waiting for some that is free.
func (p Plan) IsUnbalanced(parallelism int32) bool {
	free := parallelism
	someoneWaits := false
	for _, s := range p.Shares {
		if s.IsOpen() {
			free -= s.Parallelism
			someoneWaits = someoneWaits || s.Parallelism == 0
		}
	}
	return parallelism != p.Parallelism || someoneWaits && free > 0
}

// Balanced returns the plan with the parallelism shared out among the open shares.
// With fewer pods than shares, some wait their turn.
func (p Plan) Balanced(parallelism int32, prefs Preferences, key string) Plan {
	balanced := Plan{Parallelism: parallelism, Shares: slices.Clone(p.Shares)}
	var open []*Share
	byMember := map[string][]*Share{}
	for i, s := range balanced.Shares {
		if s.IsOpen() {
			open = append(open, &balanced.Shares[i])
			byMember[s.Member] = append(byMember[s.Member], &balanced.Shares[i])
		}
	}

	capped := Preferences{}
	for member, shares := range byMember {
		capped[member] = capAtShares(prefs.Of(member), shares, parallelism)
	}
	free := parallelism
	for _, portion := range distribute(parallelism, slices.Collect(maps.Keys(byMember)), capped, key) {
		free -= shareOutEvenly(portion.Parallelism, byMember[portion.Member], parallelism, key)
	}
	// Completions that were given out must be able to run, whatever the preferences say now.
	for _, s := range open {
		if s.Parallelism == 0 && free > 0 {
			s.Parallelism = 1
			free--
		}
	}
	return balanced
}

// mostPods is the parallelism beyond which a share has no use for more.
func (s Share) mostPods(parentParallelism int32) int32 {
	return cmp.Or(s.Completions, parentParallelism)
}

// capAtShares lowers a member's preference to what its shares can use.
func capAtShares(pref Preference, shares []*Share, parentParallelism int32) Preference {
	var room int32
	for _, s := range shares {
		room += s.mostPods(parentParallelism)
	}
	room = min(room, ptr.Deref(pref.MaxReplicas, room))
	return Preference{Weight: pref.Weight, MinReplicas: min(pref.MinReplicas, room), MaxReplicas: &room}
}

// shareOutEvenly splits one member's parallelism among its shares, and returns how much they took.
func shareOutEvenly(parallelism int32, shares []*Share, parentParallelism int32, key string) (taken int32) {
	byJob := map[string]*Share{}
	even := Preferences{}
	for _, s := range shares {
		byJob[s.Job] = s
		even[s.Job] = Preference{Weight: 1, MaxReplicas: new(s.mostPods(parentParallelism))}
	}
	for _, part := range distribute(parallelism, slices.Collect(maps.Keys(byJob)), even, key) {
		byJob[part.Member].Parallelism = part.Parallelism
		taken += part.Parallelism
	}
	return taken
}

// AsTheyAre returns preferences under which no member gets more than it has.
func (p Plan) AsTheyAre() Preferences {
	prefs := Preferences{}
	for _, s := range p.Shares {
		if s.IsOpen() {
			prefs[s.Member] = Preference{Weight: 1, MaxReplicas: new(s.Parallelism)}
		}
	}
	return prefs
}

func (p Plan) String() string {
	var parts []string
	for _, s := range p.Shares {
		parts = append(parts, s.Member+": "+s.describe())
	}
	return strings.Join(parts, "; ")
}

func (s Share) describe() string {
	if !s.IsOpen() {
		return string(s.End)
	}
	if s.Completions == 0 {
		return fmt.Sprintf("%d at once", s.Parallelism)
	}
	return fmt.Sprintf("%s, %d at once", wording.Count(s.Completions, "completion"), s.Parallelism)
}
