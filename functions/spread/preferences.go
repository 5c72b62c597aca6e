package spread

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/utils/ptr"
	sigsjson "sigs.k8s.io/json"

	"upkeep.dev/upkeep/api/v1alpha1"
)

const (
	federationAnnotation = "federation.kubernetes.io/job-preferences"
	maxPreferences       = 16 << 10
)

// preferences are by member; "*" stands for those without an entry.
type preferences map[string]preference

type preference struct {
	Weight      int32  `json:"weight"`
	MinReplicas int32  `json:"minReplicas"`
	MaxReplicas *int32 `json:"maxReplicas"`
}

// of returns a preference that takes nothing for a member that has none.
func (p preferences) of(member string) preference {
	if own, ok := p[member]; ok {
		return own
	}
	return p["*"]
}

func (p preference) takesWork() bool {
	return max(p.Weight, p.MinReplicas) > 0 && ptr.Deref(p.MaxReplicas, 1) > 0
}

func readPreferences(annotations map[string]string) (preferences, error) {
	for _, key := range []string{v1alpha1.AnnotationJobPreferences, federationAnnotation} {
		if text, ok := annotations[key]; ok {
			p, err := parsePreferences(text)
			if err != nil {
				return nil, fmt.Errorf(`annotation %s %w; write it like {"clusters": {"eu": {"weight": 3, "maxReplicas": 8}, "*": {"weight": 1}}}`, key, err)
			}
			return p, nil
		}
	}
	return preferences{"*": {Weight: 1}}, nil
}

func parsePreferences(text string) (preferences, error) {
	if len(text) > maxPreferences {
		return nil, errors.New("is over 16 KiB")
	}
	var parsed struct {
		Clusters  preferences `json:"clusters"`
		Rebalance bool        `json:"rebalance"` // Federation's; work that has begun cannot be moved
	}
	strict, err := sigsjson.UnmarshalStrict([]byte(text), &parsed)
	if err = cmp.Or(append(strict, err)...); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Clusters)) {
		switch p := parsed.Clusters[name]; {
		case min(p.Weight, p.MinReplicas, ptr.Deref(p.MaxReplicas, 0)) < 0:
			return nil, fmt.Errorf("has a negative number for %q", name)
		case p.MaxReplicas != nil && p.MinReplicas > *p.MaxReplicas:
			return nil, fmt.Errorf("has minReplicas above maxReplicas for %q", name)
		}
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(parsed.Clusters)), preference.takesWork) {
		return nil, errors.New("gives work to no cluster")
	}
	return parsed.Clusters, nil
}
