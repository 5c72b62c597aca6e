package policy

import (
	"cmp"
	"fmt"
	"strings"

	"upkeep.dev/upkeep/internal/kube"
)

// CheckPlural makes sure that admission checked the author's rights on the resource that we are about
// to write. Admission cannot ask discovery, so it takes the field `resource`, or guesses as guessPlural does.
func CheckPlural(r kube.Resource, declared string) error {
	checked := cmp.Or(declared, guessPlural(r.Kind))
	if checked != r.Plural {
		return fmt.Errorf("kind %s is served as %q; set resource: %[2]s beside it", r.Kind, r.Plural)
	}
	return nil
}

func guessPlural(kind string) string {
	singular := strings.ToLower(kind)
	if strings.HasSuffix(singular, "s") {
		return singular + "es"
	}
	if stem, ok := strings.CutSuffix(singular, "y"); ok {
		return stem + "ies"
	}
	return singular + "s"
}
