package spread

import (
	"cmp"
	"hash/fnv"
	"slices"

	"k8s.io/utils/ptr"
)

// A portion is what the planner gives one member.
type portion struct {
	member                   string
	parallelism, completions int32
}

// distribute splits total as the Kubernetes Federation planner does. The key,
// a Job's namespace/name, breaks ties, so that not all Jobs favour one member.
func distribute(total int32, members []string, prefs preferences, key string) []portion {
	rank := func(member string) uint32 {
		h := fnv.New32()
		h.Write([]byte(member + key))
		return h.Sum32()
	}
	members = slices.SortedFunc(slices.Values(members), func(a, b string) int {
		return cmp.Or(cmp.Compare(prefs.of(b).Weight, prefs.of(a).Weight), cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
	portions, left := make([]portion, len(members)), total
	var inPlay []*portion
	for i, member := range members {
		portions[i] = portion{member: member, parallelism: min(prefs.of(member).MinReplicas, left)}
		left, inPlay = left-portions[i].parallelism, append(inPlay, &portions[i])
	}
	for left > 0 {
		var weights int64
		for _, p := range inPlay {
			weights += int64(prefs.of(p.member).Weight)
		}
		if weights == 0 {
			break
		}
		round := int64(left)
		inPlay = slices.DeleteFunc(inPlay, func(p *portion) bool {
			pref := prefs.of(p.member)
			wanted := min(int32((round*int64(pref.Weight)+weights-1)/weights), left)
			taken := min(wanted, ptr.Deref(pref.MaxReplicas, total)-p.parallelism)
			p.parallelism, left = p.parallelism+taken, left-taken
			return taken < wanted
		})
	}
	return portions
}

// split gives each member that gets any parallelism a part of the completions in proportion to it.
func split(parallelism int32, completions *int32, members []string, prefs preferences, key string) []portion {
	all := distribute(min(parallelism, ptr.Deref(completions, parallelism)), members, prefs, key)
	portions := slices.DeleteFunc(all, func(p portion) bool { return p.parallelism == 0 })
	if completions == nil {
		return portions
	}
	var sum int64
	for _, p := range portions {
		sum += int64(p.parallelism)
	}
	exact, left := func(p portion) int64 { return int64(*completions) * int64(p.parallelism) }, *completions
	for i, p := range portions {
		portions[i].completions = int32(exact(p) / sum)
		left -= portions[i].completions
	}
	// What rounding down has left over goes to those that it cost the most.
	slices.SortStableFunc(portions, func(a, b portion) int { return cmp.Compare(exact(b)%sum, exact(a)%sum) })
	for i := range min(int(left), len(portions)) {
		portions[i].completions++
	}
	return portions
}
