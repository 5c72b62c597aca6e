package planner

import (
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
	example              = `{"clusters": {"eu": {"weight": 3, "maxReplicas": 8}, "*": {"weight": 1}}}`
)

// Preferences are by member; "*" stands for those without an entry.
type Preferences map[string]Preference

// A Preference says how much of a Job one member should get.
type Preference struct {
	Weight      int32  `json:"weight"`
	MinReplicas int32  `json:"minReplicas"`
	MaxReplicas *int32 `json:"maxReplicas"`
}

// Of returns a member's preference. One that has none takes no work.
func (p Preferences) Of(member string) Preference {
	if own, ok := p[member]; ok {
		return own
	}
	return p["*"]
}

// TakesWork reports whether the member can get anything at all.
func (p Preference) TakesWork() bool {
	wantsSome := p.Weight > 0 || p.MinReplicas > 0
	return wantsSome && ptr.Deref(p.MaxReplicas, 1) > 0
}

// ReadPreferences reads those in a Job's annotations. Without any, all members have the same weight.
func ReadPreferences(annotations map[string]string) (Preferences, error) {
	for _, key := range []string{v1alpha1.AnnotationJobPreferences, federationAnnotation} {
		text, isSet := annotations[key]
		if !isSet {
			continue
		}
		prefs, err := parsePreferences(text)
		if err != nil {
			return nil, fmt.Errorf("annotation %s %w; write it like %s", key, err, example)
		}
		return prefs, nil
	}
	return Preferences{"*": {Weight: 1}}, nil
}

func parsePreferences(text string) (Preferences, error) {
	if len(text) > maxPreferences {
		return nil, errors.New("is over 16 KiB")
	}
	var parsed struct {
		Clusters Preferences `json:"clusters"`
		// Rebalance is Federation's. It is accepted and ignored, since work that has begun cannot be moved.
		Rebalance bool `json:"rebalance"`
	}
	strictErrs, err := sigsjson.UnmarshalStrict([]byte(text), &parsed)
	if len(strictErrs) > 0 {
		err = strictErrs[0]
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}

	givesWork := false
	for _, name := range slices.Sorted(maps.Keys(parsed.Clusters)) {
		p := parsed.Clusters[name]
		if min(p.Weight, p.MinReplicas, ptr.Deref(p.MaxReplicas, 0)) < 0 {
			return nil, fmt.Errorf("has a negative number for %q", name)
		}
		if p.MaxReplicas != nil && p.MinReplicas > *p.MaxReplicas {
			return nil, fmt.Errorf("has minReplicas above maxReplicas for %q", name)
		}
		givesWork = givesWork || p.TakesWork()
	}
	if !givesWork {
		return nil, errors.New("gives work to no cluster")
	}
	return parsed.Clusters, nil
}
