package planner

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"
)

// The figures are those of the planner's tests in kubernetes-retired/federation, commit 804bb9f3599b (Apache-2.0).
func TestFederationsFigures(t *testing.T) {
	for _, c := range []struct {
		total int32
		prefs string
		want  map[string]int32
	}{
		{50, `{"*":{"weight":1}}`, map[string]int32{"A": 16, "B": 17, "C": 17}},
		{50, `{"*":{"weight":1}}`, map[string]int32{"A": 25, "B": 25}},
		{1, `{"*":{"weight":1}}`, map[string]int32{"A": 0, "B": 1}},
		{1, `{"*":{"weight":1}}`, map[string]int32{"A": 0, "B": 0, "C": 0, "D": 1}},
		{1, `{"*":{"weight":1}}`, map[string]int32{"A": 1}},
		{1, `{"*":{"weight":1}}`, map[string]int32{}},
		{50, `{"*":{"minReplicas":2,"weight":0}}`, map[string]int32{"A": 2, "B": 2, "C": 2}},
		{50, `{"*":{"minReplicas":20,"weight":0}}`, map[string]int32{"A": 10, "B": 20, "C": 20}},
		{50, `{"*":{"minReplicas":20,"weight":0},"A":{"minReplicas":100,"weight":1}}`, map[string]int32{"A": 50, "B": 0, "C": 0}},
		{50, `{"*":{"minReplicas":10,"weight":1,"maxReplicas":12}}`, map[string]int32{"A": 12, "B": 12, "C": 12}},
		{60, `{"A":{"weight":1},"B":{"weight":2}}`, map[string]int32{"A": 20, "B": 40, "C": 0}},
		{50, `{"A":{"weight":10000},"B":{"weight":1}}`, map[string]int32{"A": 50, "B": 0, "C": 0}},
		{50, `{"A":{"weight":10000},"B":{"weight":1}}`, map[string]int32{"B": 50, "C": 0}},
		{50, `{"A":{"weight":10000,"maxReplicas":10},"B":{"weight":1},"C":{"weight":1}}`, map[string]int32{"A": 10, "B": 20, "C": 20}},
		{50, `{"A":{"weight":10000,"maxReplicas":10},"B":{"weight":1},"C":{"weight":1,"maxReplicas":10}}`,
			map[string]int32{"A": 10, "B": 30, "C": 10}},
		{71, `{"A":{"weight":10000,"maxReplicas":10},"B":{"weight":1},"C":{"weight":1,"maxReplicas":21},"D":{"weight":1,"maxReplicas":10}}`,
			map[string]int32{"A": 10, "B": 30, "C": 21, "D": 10}},
		{91, `{"A":{"weight":10000,"maxReplicas":10},"B":{"weight":1},"C":{"weight":1,"maxReplicas":21},
			"D":{"weight":1,"maxReplicas":10},"E":{"weight":1}}`,
			map[string]int32{"A": 10, "B": 25, "C": 21, "D": 10, "E": 25}},
	} {
		prefs, err := parsePreferences(`{"clusters":` + c.prefs + `}`)
		got := map[string]int32{}
		for _, p := range distribute(c.total, slices.Collect(maps.Keys(c.want)), prefs, "") {
			got[p.Member] = p.Parallelism
		}
		if err != nil || !maps.Equal(got, c.want) {
			t.Errorf("%d by %s: got %v (%v), want %v", c.total, c.prefs, got, err, c.want)
		}
	}
}

func TestPlannerProperties(t *testing.T) {
	for seed := range uint64(5000) {
		r := rand.New(rand.NewPCG(seed, 0))
		members, prefs := []string{"a", "b", "c", "d", "e"}[:1+r.IntN(5)], Preferences{}
		for _, name := range append([]string{"*"}, members[r.IntN(len(members)):]...) {
			p := Preference{Weight: r.Int32N(1 << r.IntN(31)), MinReplicas: r.Int32N(4)}
			if r.IntN(3) == 0 {
				p.MaxReplicas = new(p.MinReplicas + r.Int32N(9))
			}
			prefs[name] = p
		}
		parallelism, completions, key := 1+r.Int32N(1<<r.IntN(30)), 1+r.Int32N(1<<r.IntN(30)), fmt.Sprint("ns/", seed)
		check := func(property string, holds bool) {
			if !holds {
				t.Fatalf("seed %d: it is not so that %s", seed, property)
			}
		}
		portions := Split(parallelism, &completions, members, prefs, key)
		var sum Portion
		var p Plan
		for _, part := range portions {
			sum.Parallelism += part.Parallelism
			sum.Completions += part.Completions
			check("each member has both", part.Parallelism > 0 && part.Completions >= part.Parallelism)
			check("maximums hold", part.Parallelism <= ptr.Deref(prefs.Of(part.Member).MaxReplicas, parallelism))
			p.Shares = append(p.Shares, Share{Member: part.Member, Job: "job", Completions: part.Completions})
		}
		someoneTakesWork := slices.ContainsFunc(members, func(m string) bool { return prefs.Of(m).TakesWork() })
		check("there is a plan if a member takes work", len(portions) > 0 == someoneTakesWork)
		check("completions add up", len(portions) == 0 || sum.Completions == completions)
		check("parallelism is not exceeded", sum.Parallelism <= parallelism)
		r.Shuffle(len(members), reflect.Swapper(members))
		check("order does not matter", slices.Equal(portions, Split(parallelism, &completions, members, prefs, key)))

		free := r.Int32N(20)
		p = p.Balanced(free, prefs, key)
		check("sharing out again comes to rest", !p.IsUnbalanced(free))
		for _, s := range p.Shares {
			free -= s.Parallelism
		}
		check("and stays within the new parallelism", free >= 0)
	}
}

func TestBadPreferencesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"clusters": {"eu": {"weight": -1}}}`:                       "negative",
		`{"clusters": {"eu": {"weight": 1, "maxReplicas": -1}}}`:     "negative",
		`{"clusters": {"eu": {"minReplicas": 3, "maxReplicas": 2}}}`: "above maxReplicas",
		`{"clusters": {"eu": {"weight": 1}, "eu": {"weight": 2}}}`:   "duplicate",
		`{"clusters": {"eu": {"wieght": 1}}}`:                        "wieght",
		`{"clusters": {"eu": {"weight": 1e12}}}`:                     "cannot be read",
		`{"clusters": {"eu": {}}}`:                                   "no cluster",
		`eu=3`:                                                       "cannot be read",
		strings.Repeat(" ", maxPreferences+1):                        "16 KiB",
	} {
		if _, err := ReadPreferences(map[string]string{federationAnnotation: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzPreferences(f *testing.F) {
	f.Add(`{"clusters": {"eu": {"weight": 3, "maxReplicas": 8}, "*": {"weight": 1, "minReplicas": 2}}}`, uint16(12), uint16(100))
	f.Fuzz(func(t *testing.T, text string, parallelism, completions uint16) {
		prefs, err := parsePreferences(text)
		if err != nil {
			return
		}
		left, portions := int32(completions), Split(int32(parallelism), new(int32(completions)), []string{"eu", "us"}, prefs, "")
		for _, p := range portions {
			left -= p.Completions
		}
		if len(portions) > 0 && left != 0 {
			t.Errorf("%d completions are left over by %v", left, portions)
		}
	})
}
