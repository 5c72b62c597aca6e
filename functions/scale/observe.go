package scale

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"upkeep.dev/upkeep/api/v1alpha1"
	"upkeep.dev/upkeep/functions/scale/kinds"
	"upkeep.dev/upkeep/functions/scale/rules"
	"upkeep.dev/upkeep/functions/scale/target"
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/override"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

// An observation is what the namespaces of a pass share.
type observation struct {
	ClusterWide []*rules.Policy
	Followed    policy.Followed

	policies  []*rules.Policy
	overrides override.All
	client    *kube.Client
	// within is the one namespace in which cluster-wide policies are observed, or "" for all.
	within          string
	namespaceLabels policy.NamespaceLabels
	// awakeUntil has that annotation of each Namespace with one.
	awakeUntil map[string]string
	// wakeRequests are by namespace.
	wakeRequests map[string][]policy.WakeRequest
	// wakeRequestsErr fails a pass, which could put a database to sleep under its backup. A command can do without them.
	wakeRequestsErr error
	// checksSleepPaths says that the client is the function's, whose rights show which paths the install declares.
	checksSleepPaths bool
	// unproven are the kinds of the policies that are new or failing. Only their paths are worth a request.
	unproven sets.Set[kinds.Key]
	// kinds has a function for each kind, which reads its objects the first time that it is called.
	kinds map[kinds.Key]func() kinds.Objects
}

// observe reads the objects of built-in kinds that the policies name. Other kinds
// are left to awaitKinds, since the server that has them may be slow, or down.
func observe(ctx context.Context, env reconcile.Env, policies []storedPolicy, within string) (*observation, error) {
	o := &observation{client: env.Kube, within: within, kinds: map[kinds.Key]func() kinds.Objects{}}
	for _, stored := range policies {
		o.policies = append(o.policies, rules.ParseTargets(stored, env.OwnNamespaces()))
	}
	// They are sorted so that the first policy of a target is the same in every pass.
	slices.SortFunc(o.policies, func(a, b *rules.Policy) int { return cmp.Compare(a.Name, b.Name) })
	acting := slices.DeleteFunc(slices.Clone(o.policies), func(p *rules.Policy) bool { return p.Spec.Suspend })

	var err error
	if o.overrides, err = override.Read(ctx, env, within); err != nil {
		return nil, err
	}
	if err := o.readNamespaces(ctx, acting); err != nil {
		return nil, err
	}
	if len(acting) > 0 {
		o.wakeRequests, o.wakeRequestsErr = policy.ListWakeRequests(ctx, env.Kube, kube.Query{Namespace: o.onlyNamespace(acting)})
	}
	var sources []policy.Source
	for _, p := range o.policies {
		sources = append(sources, policy.ScaleSources(p.Scale)...)
	}
	o.Followed, err = policy.ReadFollowed(ctx, env.Kube, sources)
	if err != nil {
		return nil, err
	}
	o.planReads(ctx, acting)
	return o, o.readBuiltIn()
}

// onlyNamespace returns the one in which the policies are observed, or "" if there are more.
func (o *observation) onlyNamespace(policies []*rules.Policy) string {
	name := cmp.Or(o.within, policies[0].Namespace)
	if o.within == "" && slices.ContainsFunc(policies, func(p *rules.Policy) bool { return p.Namespace != name }) {
		return ""
	}
	return name
}

// readNamespaces reads those in which the policies may act.
func (o *observation) readNamespaces(ctx context.Context, policies []*rules.Policy) error {
	if len(policies) == 0 {
		return nil
	}
	namespaces, err := kube.List(ctx, o.client, kube.Namespaces, kube.Query{Name: o.onlyNamespace(policies)}, keepMarks)
	// A policy of one namespace can do without, as it must where scale has been granted only that namespace.
	areOptional := !slices.ContainsFunc(policies, func(p *rules.Policy) bool { return policy.IsClusterWide(p) })
	if areOptional && apierrors.IsForbidden(err) {
		return nil
	}
	o.namespaceLabels, o.awakeUntil = policy.NamespaceLabels{}, map[string]string{}
	for _, namespace := range namespaces {
		o.namespaceLabels[namespace.name] = namespace.labels
		if until, isSet := namespace.annotations[v1alpha1.AnnotationAwakeUntil]; isSet {
			o.awakeUntil[namespace.name] = until
		}
	}
	return err
}

// namespaceMarks are all that is needed of a Namespace.
type namespaceMarks struct {
	name                string
	labels, annotations map[string]string
}

func keepMarks(n *corev1.Namespace) (namespaceMarks, bool) {
	return namespaceMarks{name: n.Name, labels: n.Labels, annotations: n.Annotations}, true
}

// planReads fills in o.kinds, so that each kind is read once for all namespaces.
func (o *observation) planReads(ctx context.Context, policies []*rules.Policy) {
	queries := map[kinds.Key][]kube.Query{}
	o.unproven = sets.New[kinds.Key]()
	for _, p := range policies {
		queries[kinds.HPAKey] = append(queries[kinds.HPAKey], p.WideQuery(o.within))
		isProven := p.Status.ObservedGeneration == p.Generation && reconcile.FaultOf(p).OK
		for _, s := range p.SelectorsToRead() {
			if !isProven {
				o.unproven.Insert(s.Key())
			}
			queries[s.Key()] = append(queries[s.Key()], p.QueryFor(s, o.within))
			for _, other := range s.RelatedKinds() {
				queries[other] = append(queries[other], p.WideQuery(o.within))
			}
		}
	}
	o.kinds[kinds.HPAKey] = o.readOnce(ctx, kinds.HPAKey, queries[kinds.HPAKey])

	// Where a policy names an autoscaler, only that can say which workload to read.
	for workload := range o.workloadsBehindHPAs(policies) {
		q := kube.Query{Namespace: workload.Namespace, Name: workload.Name}
		queries[workload.Key()] = append(queries[workload.Key()], q)
	}
	delete(queries, kinds.HPAKey)
	for kind, ofKind := range queries {
		o.kinds[kind] = o.readOnce(ctx, kind, ofKind)
	}
}

// workloadsBehindHPAs returns those of the autoscalers that the policies name, or may select.
func (o *observation) workloadsBehindHPAs(policies []*rules.Policy) sets.Set[kinds.ID] {
	places := sets.New[kube.Query]()
	for _, p := range policies {
		for _, s := range p.Selectors {
			if s.Key() != kinds.HPAKey {
				continue
			}
			for _, namespace := range o.namespacesOf(p) {
				places.Insert(kube.Query{Namespace: namespace, Name: s.Name})
			}
		}
	}
	workloads := sets.New[kinds.ID]()
	for place := range places {
		for _, hpa := range o.kinds[kinds.HPAKey]().In(place.Namespace, place.Name) {
			workloads.Insert(*hpa.Scales)
		}
	}
	return workloads
}

// namespacesOf returns those in which a policy acts.
func (o *observation) namespacesOf(p *rules.Policy) []string {
	if !policy.IsClusterWide(p) {
		return []string{p.Namespace}
	}
	var names []string
	for name := range o.namespaceLabels {
		if p.Reach.Includes(name, o.namespaceLabels) {
			names = append(names, name)
		}
	}
	return names
}

func (o *observation) readOnce(ctx context.Context, key kinds.Key, queries []kube.Query) func() kinds.Objects {
	return sync.OnceValue(func() kinds.Objects {
		kind, err := kinds.Discover(ctx, o.client, key)
		if err == nil && key.Sleep.IsSet() && o.checksSleepPaths && o.unproven.Has(key) {
			err = kinds.RequireDeclared(ctx, o.client, kind.Resource, key.Sleep)
		}
		if err != nil {
			return kinds.Objects{KindErr: err}
		}
		return kinds.Objects{Kind: kind, Gathered: kind.Gather(ctx, o.client, queries...)}
	})
}

// readBuiltIn fails only if the API server is unavailable. Other errors stay with the policies that they concern.
func (o *observation) readBuiltIn() error {
	return kube.Each(o.client, kinds.BuiltIn, func(kind *kinds.Kind) error {
		read, isWanted := o.kinds[kinds.Key{GroupKind: kind.Resource.GroupKind()}]
		if !isWanted {
			return nil
		}
		return read().Failure(kube.IsUnavailable)
	})
}

// split returns the namespaces, which decide by that reading of the clock.
func (o *observation) split(now time.Time) (all []*target.Namespace) {
	byName := map[string]*target.Namespace{}
	namespace := func(name string) *target.Namespace {
		if byName[name] == nil {
			byName[name] = &target.Namespace{
				Name: name, Now: now, Followed: o.Followed, Within: o.within,
				AwakeUntil: o.awakeUntil[name], WakeRequests: o.wakeRequests[name], WritesNothing: o.client.DryRun,
				Overrides: o.overrides.In(name, override.Scale),
			}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, p := range o.policies {
		if !policy.IsClusterWide(p) {
			namespace(p.Namespace).Own = append(namespace(p.Namespace).Own, p)
			continue
		}
		p.ParseRules(o.Followed, now) // once, for all of its namespaces
		o.ClusterWide = append(o.ClusterWide, p)
		if p.Spec.Suspend {
			continue
		}
		for _, name := range o.namespacesOf(p) {
			namespace(name).ClusterWide = append(namespace(name).ClusterWide, p)
		}
	}

	for _, name := range o.overrides.Namespaces(override.Scale) {
		namespace(name)
	}

	// A namespace that a policy no longer selects may still have resized targets, and autoscalers of its making.
	for _, p := range o.ClusterWide {
		for name := range o.namespaceLabels {
			if p.IsActive() && !p.Reach.Includes(name, o.namespaceLabels) {
				namespace(name).Outsiders = append(namespace(name).Outsiders, p)
			}
		}
	}
	return all
}

// awaitKinds gives a namespace its objects, once it has those of the kinds that its policies need.
func (o *observation) awaitKinds(n *target.Namespace) {
	needed := sets.New[kinds.Key]()
	for _, p := range slices.Concat(n.Own, n.ClusterWide) {
		for _, s := range p.SelectorsToRead() {
			needed.Insert(s.Key()).Insert(s.RelatedKinds()...)
		}
	}
	for _, p := range n.Outsiders {
		for _, k := range n.ResizedKindsOf(p) {
			needed.Insert(k.Key()).Insert(k.RelatedKinds()...)
		}
	}
	if needed.Has(kinds.HPAKey) {
		for _, hpa := range o.kinds[kinds.HPAKey]().In(n.Name, "") {
			needed.Insert(hpa.Scales.Key())
		}
	}
	var wanted []kinds.Key
	for kind := range o.kinds {
		if needed.Has(kind) || kinds.BuiltInKind(kind.GroupKind) != nil {
			wanted = append(wanted, kind)
		}
	}
	n.Objects = map[kinds.Key]kinds.Objects{}
	for i, objects := range kube.Map(o.client, wanted, func(kind kinds.Key) kinds.Objects { return o.kinds[kind]() }) {
		n.Objects[wanted[i]] = objects
	}
}
