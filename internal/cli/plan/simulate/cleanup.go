package simulate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/cleanup"
	"upkeep.dev/upkeep/functions/cleanup/kinds"
	"upkeep.dev/upkeep/functions/cleanup/verdict"
	"upkeep.dev/upkeep/internal/cli/cluster"
	"upkeep.dev/upkeep/internal/cli/plan/forecast"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/internal/schedule/duration"
	"upkeep.dev/upkeep/internal/schedule/instant"
	"upkeep.dev/upkeep/internal/wording"
)

type storedCleanup = policy.Stored[policy.Cleanup]

// Cleanup adds what becomes of the objects in a namespace, or in any, if no more of them finish or are created.
func Cleanup(ctx context.Context, env reconcile.Env, policies []storedCleanup, namespace string, out *forecast.Forecast) error {
	seen, err := cleanup.Observe(ctx, env, policies, namespace)
	if err != nil {
		return err
	}
	parts := map[*policy.Cleanup]*forecast.Policy{}
	for _, stored := range policies {
		p := verdict.Parse(stored, env.OwnNamespaces())
		parts[stored.Object] = out.Add(p, p.Spec.Switches, "", nil, p.Invalid)
		// Upkeep may lack a right that the user has. And one namespace may be within maxDeletions, when all together are not.
		if ready := reconcile.FaultOf(p); !ready.OK && p.Invalid == nil && (namespace != "" || ready.Reason != verdict.ReasonTooMany) {
			parts[stored.Object].Note("it is not ready: " + ready.Message)
		}
	}
	shortHistories := map[*policy.Cleanup][]verdict.ShortHistory{}
	for _, name := range seen.Namespaces() {
		decision := seen.Namespace(name, out.Now).Decide()
		for p, histories := range decision.ShortHistories {
			shortHistories[p.Cleanup] = append(shortHistories[p.Cleanup], histories...)
		}
		for p, advice := range decision.Advice {
			parts[p.Cleanup].Note(advice...)
		}
		for p, faults := range decision.Faults {
			for _, fault := range faults {
				parts[p.Cleanup].Note(fault.Error())
				parts[p.Cleanup].Faults = append(parts[p.Cleanup].Faults, fault)
			}
		}
		for _, v := range decision.Verdicts {
			if !v.IsOwn() {
				continue
			}
			fate := forecast.Fate{Object: v.String(), Ref: v.Ref(), Why: v.Why(), Blocked: v.Blocked(out.Now)}
			if v.Kept == nil {
				fate.Goes = v.GoesAt(out.Now)
			}
			part := parts[v.By.Policy.Cleanup]
			part.Fates = append(part.Fates, fate)
			if v.Kept != nil && v.Kept.Word == verdict.ReasonTooMany {
				part.Note(v.Kept.Text)
			}
		}
	}
	for p, histories := range shortHistories {
		if len(histories) > 0 {
			parts[p].Note(describeShortHistories(histories))
		}
	}
	return nil
}

// VisibleCleanup is Cleanup under the policies that the user may see, and then FollowNamespaces.
func VisibleCleanup(ctx context.Context, c *cluster.Cluster, out *forecast.Forecast) error {
	policies, err := cluster.ListPolicies[policy.Cleanup](ctx, c, cleanup.PolicyKinds...)
	if err != nil {
		return err
	}
	err = Cleanup(ctx, c.Env, policies, c.Namespace, out)
	FollowNamespaces(ctx, c, out)
	return err
}

// FollowNamespaces has objects go no later than their Namespace, even if only its announcement tells the user of that.
func FollowNamespaces(ctx context.Context, c *cluster.Cluster, out *forecast.Forecast) {
	if c.Forbidden.Has(policy.ClusterCleanupPolicies) && c.Namespace != "" {
		addAnnouncement(ctx, c, out)
	}
	out.FollowNamespaces()
}

// addAnnouncement adds the deletion that a cluster policy has put on the Namespace, unless an Override has put that off.
func addAnnouncement(ctx context.Context, c *cluster.Cluster, out *forecast.Forecast) {
	ref := kube.Namespaces.Ref("", c.Namespace)
	namespace, _ := kube.Find[kube.Metadata](ctx, c.Env.Kube, ref) // the user has been warned of what they cannot see
	if namespace == nil {
		return
	}
	all, _ := override.Read(ctx, c.Env, c.Namespace)
	overrides := all.In(c.Namespace, override.Cleanup)
	putOffUntil := instant.Latest(overrides.Last(v1alpha1.EffectKeep).End, overrides.FreezeEnd(out.Now))
	if at, isAnnounced := kinds.ParseExpires(namespace.Annotations[v1alpha1.AnnotationDeletingAt]); isAnnounced && !putOffUntil.After(at) {
		fate := forecast.Fate{Object: ref.String(), Ref: ref, Why: "its deletion has been announced", Goes: instant.Latest(at, out.From)}
		unknown := policy.ClusterCleanupPolicies.Ref("", "")
		out.Policies = append(out.Policies, &forecast.Policy{Ref: unknown, Zone: time.UTC, Fates: []forecast.Fate{fate}})
	}
}

// describeShortHistories gives one note for them all, since one for each would bury the deletions.
func describeShortHistories(histories []verdict.ShortHistory) string {
	if len(histories) == 1 {
		return histories[0].String()
	}
	names := sets.New[string]()
	for _, history := range histories {
		names.Insert(path.Join(history.CronJob.Namespace, history.CronJob.Name))
	}
	return fmt.Sprintf("%s can delete Jobs sooner than this policy would: %s; raise successfulJobsHistoryLimit or failedJobsHistoryLimit",
		wording.Count(names.Len(), "CronJob"), wording.FirstFew(sets.List(names), ", "))
}

// CleanupOffline can only put the policies into words, since their work depends on the objects.
func CleanupOffline(policies []storedCleanup, out *forecast.Forecast) {
	for _, stored := range policies {
		p := verdict.Parse(stored, nil)
		part := out.Add(p, p.Spec.Switches, "", nil, p.Invalid)
		for _, e := range p.Entries {
			if e.Age != nil {
				part.Note(describeAge(e))
				continue
			}
			for _, outcome := range kinds.Outcomes {
				part.Note(describeExpiry(e, outcome))
			}
		}
	}
}

func describeExpiry(e *verdict.Entry, outcome kinds.Outcome) string {
	objects := wording.Plural(e.Kind.Kind)
	expiry, namesOutcome := e.Expiries[outcome]
	if !namesOutcome {
		return fmt.Sprintf("it has no say on %s that %s", objects, outcome)
	}
	note := fmt.Sprintf("%s that %s go after %s", objects, outcome, duration.Format(expiry.TTL))
	if expiry.KeepLast > 0 {
		note += fmt.Sprintf(", but the last %d stay", expiry.KeepLast)
	}
	return note
}

func describeAge(e *verdict.Entry) string {
	note := wording.Plural(e.Kind.Kind)
	if e.Age.Annotated {
		note += " with an expiry annotation"
	}
	var limits []string
	if e.Age.MaxAge != nil {
		limits = append(limits, fmt.Sprintf("they are %s old", duration.Format(*e.Age.MaxAge)))
	}
	if e.Age.MaxIdle != nil {
		limits = append(limits, "they have had no deploy for "+duration.Format(*e.Age.MaxIdle))
	}
	note += " go when " + cmp.Or(strings.Join(limits, ", or when "), "that says")
	return fmt.Sprintf("%s, with %s of notice, unless more than %d are due", note, duration.Format(e.Age.Notice), e.Age.MaxDeletions)
}
