package policy

import (
	"cmp"
	"fmt"
	"strings"

	"upkeep.dev/upkeep/internal/kube"
)

// CheckPlural makes sure that admission checked the author's rights on the
// resource that we are about to write. Admission cannot ask discovery, so it
// takes the field resource, or guesses as this does.
func CheckPlural(r kube.Resource, declared string) error {
	guess := strings.ToLower(r.Kind)
	switch {
	case strings.HasSuffix(guess, "s"):
		guess += "es"
	case strings.HasSuffix(guess, "y"):
		guess = strings.TrimSuffix(guess, "y") + "ies"
	default:
		guess += "s"
	}
	if cmp.Or(declared, guess) != r.Plural {
		return fmt.Errorf("kind %s is served as %q; set resource: %[2]s beside it", r.Kind, r.Plural)
	}
	return nil
}
