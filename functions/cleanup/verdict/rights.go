package verdict

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// ReasonKindUnavailable is that of a policy which has an UnavailableKind.
const ReasonKindUnavailable = "KindUnavailable"

// An UnavailableKind is why an entry cannot do its work: its kind is not installed, not granted, or does not answer.
type UnavailableKind struct{ error }

func (u UnavailableKind) Unwrap() error { return u.error }

func unavailable(e *Entry, k *kinds.Kind, err error) error {
	return UnavailableKind{fmt.Errorf("%s: %w", e.name(), WithHowToGrant(err, e, k.Resource))}
}

// WithHowToGrant adds the fix to an error that comes from the lack of a right.
func WithHowToGrant(err error, e *Entry, r kube.Resource) error {
	if !apierrors.IsForbidden(err) || kube.IsRefusedByAdmissionPolicy(err) || e.prefix == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, e.HowToGrant(r))
}

// Verbs returns those that cleanup needs on the entry's kind.
func (e *Entry) Verbs() []string {
	if e.Age != nil {
		return []string{"get", "list", "patch", "delete"}
	}
	return []string{"get", "list", "delete"}
}

// HowToGrant says how to give cleanup what the entry needs, on the resource of its kind.
func (e *Entry) HowToGrant(r kube.Resource) string {
	rights := catalog.Of(e.Kind).Cleanup
	// The grants for finished work leave out patch, which only expiry by age needs.
	if rights.OptIn != "" && slices.Equal(rights.Verbs, e.Verbs()) {
		return fmt.Sprintf("add %s to the chart's cleanup.kinds, or apply config/kinds/cleanup-%[1]s.yaml", rights.OptIn)
	}
	return fmt.Sprintf(`add {group: %q, resource: %s} to the chart's cleanup.kinds, or see "Granting a kind" in docs/reference/rights.md`,
		r.Group, r.Plural)
}
