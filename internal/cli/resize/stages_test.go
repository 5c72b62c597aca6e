package resize

import (
	"testing"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/policy"
)

func TestACommandWaitsForAStageAsLongAsUpkeepMay(t *testing.T) {
	for name, c := range map[string]struct {
		timeouts      []v1alpha1.Duration
		someAreHidden bool
		want          time.Duration
	}{
		"the default":               {timeouts: []v1alpha1.Duration{""}, want: 5 * time.Minute},
		"the longest":               {timeouts: []v1alpha1.Duration{"30m", "", "10s"}, want: 30 * time.Minute},
		"one that is invalid":       {timeouts: []v1alpha1.Duration{"9d"}, want: time.Hour},
		"a policy that is not seen": {timeouts: []v1alpha1.Duration{"10s"}, someAreHidden: true, want: time.Hour},
	} {
		policies := Policies{SomeAreHidden: c.someAreHidden}
		for _, timeout := range c.timeouts {
			p := &policy.Scale{}
			p.Spec.StageTimeout = timeout
			policies.Visible = append(policies.Visible, policy.Stored[policy.Scale]{Object: p})
		}
		if got := policies.longestStageTimeout(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
