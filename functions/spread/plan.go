package spread

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmeta"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/wording"
)

// A plan is the record of who runs what. It is stored as JSON in a condition of
// the parent, because `kubectl replace` rewrites metadata but leaves the status.
type plan struct {
	// Parallelism is the parent's, as it was when it was last shared out.
	Parallelism int32   `json:"parallelism"`
	Shares      []share `json:"shares"`
}

// A share is one member Job.
type share struct {
	Member      string `json:"member"`
	Job         string `json:"job"`
	Parallelism int32  `json:"parallelism"`
	Completions int32  `json:"completions,omitempty"`
	// UID is set once the Job has been seen, after which it is never created again.
	UID types.UID `json:"uid,omitempty"`
	End end       `json:"end,omitempty"`

	Active      int32 `json:"active,omitempty"`
	Ready       int32 `json:"ready,omitempty"`
	Terminating int32 `json:"terminating,omitempty"`
	Succeeded   int32 `json:"succeeded,omitempty"`
	Failed      int32 `json:"failed,omitempty"`
}

// An end is how a share ended. Nothing changes in it after that.
type end string

const (
	complete end = "Complete"
	failed   end = "Failed"
	stopped  end = "Stopped" // because the parent failed
	lost     end = "Lost"    // someone deleted it
	moved    end = "Moved"   // its member was removed
)

func (s *share) finish(how end) { s.End, s.Active, s.Ready, s.Terminating = how, 0, 0, 0 }

// is reports whether a Job in the share's member is the share itself.
func (s share) is(job, parent *batchv1.Job) bool {
	return job.Labels[v1alpha1.LabelSpread] == string(parent.UID) && job.Annotations[v1alpha1.AnnotationMember] == s.Member &&
		job.Name == s.Job && (job.UID == s.UID || s.UID == "" && s.End == "")
}

func readPlan(parent *batchv1.Job) (p plan, err error) {
	if c := condition(&parent.Status, v1alpha1.ConditionPlan); c != nil && json.Unmarshal([]byte(c.Message), &p) != nil {
		return plan{}, fmt.Errorf("condition %s has been damaged, so it is not known what runs where; delete the Job", v1alpha1.ConditionPlan)
	}
	return p, nil
}

// open returns the shares that have not ended.
func (p plan) open() (shares []*share) {
	for i := range p.Shares {
		if p.Shares[i].End == "" {
			shares = append(shares, &p.Shares[i])
		}
	}
	return shares
}

// unplaced returns the completions that no share covers, nil for a Job without completions, and whether there is such work.
func (p plan) unplaced(completions *int32) (*int32, bool) {
	if completions == nil {
		return nil, !slices.ContainsFunc(p.Shares, func(s share) bool { return s.End != moved })
	}
	left := *completions
	for _, s := range p.Shares {
		if s.End == moved {
			left -= min(s.Succeeded, s.Completions)
		} else {
			left -= s.Completions
		}
	}
	return &left, left > 0
}

// nextName names a member's next share. Completions cannot be edited, so moved work takes a Job of its own.
func (p plan) nextName(parent, member string) string {
	n := 1
	for _, s := range p.Shares {
		if s.Member == member {
			n++
		}
	}
	if n == 1 {
		return parent
	}
	return kmeta.ChildName(parent, fmt.Sprint("-share-", n))
}

// unbalanced reports whether the parallelism must be shared out again: it has changed, or a share waits for some that is free.
func (p plan) unbalanced(parallelism int32) bool {
	free, starved := parallelism, false
	for _, s := range p.open() {
		free, starved = free-s.Parallelism, starved || s.Parallelism == 0
	}
	return parallelism != p.Parallelism || starved && free > 0
}

// balance shares the parallelism out among the open shares. With fewer pods than shares, some wait their turn.
func (p *plan) balance(parallelism int32, prefs preferences, key string) {
	byMember, limited := map[string][]*share{}, preferences{}
	for _, s := range p.open() {
		byMember[s.Member] = append(byMember[s.Member], s)
	}
	for member, shares := range byMember {
		pref, room := prefs.of(member), int32(0)
		for _, s := range shares {
			room += cmp.Or(s.Completions, parallelism)
		}
		room = min(room, ptr.Deref(pref.MaxReplicas, room))
		limited[member] = preference{pref.Weight, min(pref.MinReplicas, room), &room}
	}
	free := parallelism
	for _, portion := range distribute(parallelism, slices.Collect(maps.Keys(byMember)), limited, key) {
		names, each := []string{}, preferences{}
		for _, s := range byMember[portion.member] {
			names, each[s.Job] = append(names, s.Job), preference{Weight: 1, MaxReplicas: new(cmp.Or(s.Completions, parallelism))}
		}
		for _, part := range distribute(portion.parallelism, names, each, key) {
			byMember[portion.member][slices.Index(names, part.member)].Parallelism = part.parallelism
			free -= part.parallelism
		}
	}
	// Completions that were given out must be able to run, whatever the preferences say now.
	for _, s := range p.open() {
		if s.Parallelism == 0 && free > 0 {
			s.Parallelism, free = 1, free-1
		}
	}
	p.Parallelism = parallelism
}

func (p plan) String() string {
	var parts []string
	for _, s := range p.Shares {
		size := fmt.Sprintf("%d at once", s.Parallelism)
		if s.Completions > 0 {
			size = fmt.Sprintf("%s, %s", wording.Count(s.Completions, "completion"), size)
		}
		parts = append(parts, fmt.Sprintf("%s: %s", s.Member, cmp.Or(string(s.End), size)))
	}
	return strings.Join(parts, "; ")
}
