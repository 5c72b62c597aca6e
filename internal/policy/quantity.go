package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
)

// hugeQuantity matches one in JSON that has over 64 digits, or an exponent of over 3. The schema
// lets those through, but parsing 1e-999999999 takes Kubernetes' library minutes and gigabytes.
var hugeQuantity = regexp.MustCompile(`"(value|averageValue|tolerance)":\s*"[-+]?([0-9.]{65}|[0-9.]+[eE][-+]?[0-9]{4})`)

// CheckQuantities must come before a policy's JSON is decoded. Only spec.autoscaler has quantities.
func CheckQuantities(data []byte) error {
	if !bytes.Contains(data, []byte(`"autoscaler"`)) {
		return nil
	}
	var p struct {
		Spec struct {
			Autoscaler json.RawMessage `json:"autoscaler"`
		} `json:"spec"`
	}
	if json.Unmarshal(data, &p) == nil && hugeQuantity.Match(p.Spec.Autoscaler) {
		return errors.New("spec.autoscaler has a quantity with over 64 digits, or an exponent over 999")
	}
	return nil
}
