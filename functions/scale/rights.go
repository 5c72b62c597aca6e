package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"upkeep.dev/upkeep/internal/catalog"
	"upkeep.dev/upkeep/internal/kube"
)

// Admission checks a policy's author against the objects that the policy names. It cannot see which workload is
// behind an autoscaler. For a rule to 0 it therefore checks Deployments and StatefulSets, and the rest is left to here.

// mayBeStartedBy reports whether a policy's author was checked for the right to take the workload from 0 and back.
func (t Target) mayBeStartedBy(p *Policy) bool {
	if !slices.Contains(t.onlyByHPA, p) {
		return true
	}
	return p.hasRuleToZero() && !t.isCustom()
}

// isCustom reports whether the workload is of a kind that not every install may resize.
func (t Target) isCustom() bool {
	return t.HasUnknownSize() || t.isOptIn() || t.Workload != nil && t.Workload.sleep.isSet()
}

func (t Target) isOptIn() bool {
	return t.Workload != nil && findKind(OptIn, t.UserFacingObject().Ref.GroupKind()) != nil
}

// exceedsRights returns an error if the rule would do what its author was not checked for.
func (t Target) exceedsRights(a ActiveRule) error {
	isCustomBehindHPA := t.isCustom() && slices.Contains(t.onlyByHPA, a.Policy)
	if isCustomBehindHPA && a.Goal().Sleeps() && a.Policy.hasStrictTargets() {
		return fmt.Errorf("the policy names only its autoscaler, which gives no right to take a %s to 0; "+
			"add it to spec.targets", t.Workload.Ref.Kind)
	}
	// When such a policy was stored, patch on /scale was enough, since nothing else was ever written.
	isBeyondScale := t.isOptIn() && (a.Goal().Sleeps() || !t.Workload.canHaveHPA())
	if isBeyondScale && !a.Policy.hasStrictTargets() {
		return errors.New("the policy is older than the check of its author's right to this; edit its targets or rules")
	}
	return nil
}

// requireDeclared returns an error unless the install lets scale set that field of the resource.
func requireDeclared(ctx context.Context, c *kube.Client, r kube.Resource, sleep sleepField) error {
	isDeclared, err := c.May(ctx, SleepVerb(sleep.path), r)
	if err != nil || isDeclared {
		return err
	}
	return notGranted{fmt.Errorf("the install does not declare sleep.path %s for %s; correct it, or %s",
		sleep.path, r.Plural, HowToGrant(KindOf(r), sleep.path))}
}

// notGranted is the error for a kind that the install has not opted in to. It has the mend.
type notGranted struct{ error }

// withHowToGrant adds the mend to an error that comes from the lack of a right on a kind.
func withHowToGrant(err error, kind *Kind, sleep sleepField) error {
	if !apierrors.IsForbidden(err) || slices.Contains(BuiltIn, kind) {
		return err
	}
	return notGranted{fmt.Errorf("%w; %s", err, HowToGrant(kind, sleep.path))}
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
	return fmt.Sprintf(`add {%s} to the chart's scale.kinds, or see "Custom resources" in docs/targets.md`, entry)
}
