package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// IsUnread reports whether an error may hide targets. Upkeep has resized none of a kind that is not installed, or not granted.
func IsUnread(err error) bool {
	return err != nil && !errors.Is(err, kube.ErrNotInstalled) && !errors.As(err, new(NotGranted))
}

// RequireDeclared returns an error unless the install lets scale set that field of the resource.
func RequireDeclared(ctx context.Context, c *kube.Client, r kube.Resource, sleep SleepField) error {
	isDeclared, err := c.May(ctx, SleepVerb(sleep.Path), r)
	if err != nil || isDeclared {
		return err
	}
	return NotGranted{fmt.Errorf("the install does not declare sleep.path %s for %s; correct it, or %s",
		sleep.Path, r.Plural, HowToGrant(Of(r), sleep.Path))}
}

// NotGranted is the error for a kind that the install has not opted in to. It has the fix.
type NotGranted struct{ error }

// WithHowToGrant adds the fix to an error that comes from the lack of a right on a kind.
func WithHowToGrant(err error, kind *Kind, sleep SleepField) error {
	if !apierrors.IsForbidden(err) || slices.Contains(BuiltIn, kind) {
		return err
	}
	return NotGranted{fmt.Errorf("%w; %s", err, HowToGrant(kind, sleep.Path))}
}

// HowToGrant says how to give scale the rights to a kind and, unless that is empty, to the path of its sleep.
func HowToGrant(kind *Kind, sleepPath string) string {
	if name := catalog.Of(kind.Resource.GroupKind()).Scale.OptIn; name != "" {
		return fmt.Sprintf("add %s to the chart's scale.kinds, or apply config/kinds/scale-%[1]s.yaml", name)
	}
	entry := fmt.Sprintf("group: %s, resource: %s", kind.Resource.Group, kind.Resource.Plural)
	if sleepPath != "" {
		entry += ", sleepPath: " + sleepPath
	}
	return fmt.Sprintf(`add {%s} to the chart's scale.kinds, or see "Custom resources" in docs/guides/further-kinds.md`, entry)
}
