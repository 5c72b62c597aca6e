package kinds

import (
	"encoding/json"
	"slices"

	"upkeep.dev/upkeep/functions/scale/sizing"
	"upkeep.dev/upkeep/internal/kube"
)

// This file has what the rows of kinds.go share, to read and write fields.

// switchIn reads a switch that is an entry of a map, such as an annotation. It is off while it has that value.
func switchIn(entries map[string]string, key, off string) sizing.Switch {
	text, isSet := entries[key]
	if !isSet {
		return sizing.Switch{}
	}
	value, _ := json.Marshal(text) // a string always marshals
	return sizing.Switch{Off: text == off, Value: string(value)}
}

// textOf is the reverse of switchIn, for a merge patch. It is nil for an entry that is to be absent.
func textOf(s sizing.Switch) *string {
	var text *string
	_ = json.Unmarshal([]byte(s.Value), &text) // an empty value leaves it nil
	return text
}

func annotationPath(key string) kube.FieldPath {
	return kube.FieldPath{"metadata", "annotations", key}
}

// boundOrNil returns a bound for a merge patch, in which nil makes it absent.
func boundOrNil(bound int32, isAbsent bool) *int32 {
	if isAbsent {
		return nil
	}
	return &bound
}

// nest returns the merge patch that has a value at that path.
func nest(path kube.FieldPath, value any) any {
	for _, name := range slices.Backward(path) {
		value = map[string]any{name: value}
	}
	return value
}

// conditions are those of any kind, as far as they say that something is so.
type conditions []struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

// statusOf returns "True", "False" or "Unknown", or "" if there is no condition of that type.
func (c conditions) statusOf(conditionType string) string {
	for _, condition := range c {
		if condition.Type == conditionType {
			return condition.Status
		}
	}
	return ""
}
