package extend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/cli/plan/simulate"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

// slack lets a user extend a Namespace, and then an object in it by the same length.
const slack = 10 * time.Minute

// cutShortByNamespace corrects the results for the objects whose Namespace goes before them, and then returns an error.
func cutShortByNamespace(ctx context.Context, c *cluster.Cluster, results []extendResult, length string) error {
	if !slices.ContainsFunc(results, func(result extendResult) bool { return result.Namespace != "" }) {
		return nil
	}
	now := c.Env.Now().Truncate(time.Second)
	plan := &forecast.Forecast{Now: now, From: now}
	_ = simulate.VisibleCleanup(ctx, c.Quiet(), plan) // few may see all the policies, and that must not fail an extension

	advice := fmt.Sprintf("to keep it: upkeep extend namespace/%s --for %s", c.Namespace, length)
	if goes := plan.NamespaceFate(c.Namespace).Goes; !goes.IsZero() {
		if cutShort(results, goes) {
			return fmt.Errorf("namespace %s is deleted at %s, with all in it; %s", c.Namespace, instant.Format(goes), advice)
		}
		return nil
	}
	if !c.Forbidden.Has(policy.ClusterCleanupPolicies) {
		return nil
	}
	all, _ := override.Read(ctx, c.Env, c.Namespace)
	keptUntil := all.In(c.Namespace, override.Cleanup).Last(v1alpha1.EffectKeep).End
	mayGoSooner := true
	if keptUntil.After(now) {
		mayGoSooner = cutShort(results, keptUntil)
	}
	if mayGoSooner {
		c.Warn("a cluster policy that you may not see could delete namespace %s sooner than you have asked; %s", c.Namespace, advice)
	}
	return nil
}

// cutShort lowers the expiry of each namespaced result to latest. It reports whether any has lost more than slack.
func cutShort(results []extendResult, latest time.Time) (isShorter bool) {
	for i, result := range results {
		if result.Namespace != "" {
			isShorter = isShorter || result.Expires.Sub(latest) > slack
			results[i].Expires = instant.Earliest(result.Expires, latest)
		}
	}
	return isShorter
}
