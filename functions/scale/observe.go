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
	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/reconcile"
)

var hpaKind = kindKey{GroupKind: kube.Autoscalers.GroupKind()}

// An Observation is what the namespaces of a pass share.
type Observation struct {
	// Now is the reading of the clock by which all of them decide.
	Now         time.Time
	ClusterWide []*Policy
	Followed    policy.Followed

	policies []*Policy
	client   *kube.Client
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
	unproven sets.Set[kindKey]
	// kinds has a function for each kind, which reads its objects the first time that it is called.
	kinds map[kindKey]func() objectsOfKind
}

type objectsOfKind struct {
	kube.Gathered[*Object]
	kind *Kind
	err  error // from discovery
}

// A Namespace is one in which some policy acts, or may have targets to restore.
type Namespace struct {
	// Own and ClusterWide are the policies that act here, each sorted by name.
	Own, ClusterWide []*Policy

	// outsiders are the active cluster-wide policies that do not select it, but may have until now.
	outsiders   []*Policy
	name        string
	observation *Observation
}

// observe reads the objects of built-in kinds that the policies name. Other kinds
// are left to awaitKinds, since the server that has them may be slow, or down.
func observe(ctx context.Context, env reconcile.Env, policies []storedPolicy, within string) (*Observation, error) {
	o := &Observation{client: env.Kube, within: within, kinds: map[kindKey]func() objectsOfKind{}}
	for _, stored := range policies {
		o.policies = append(o.policies, parseTargets(stored, env.OwnNamespaces()))
	}
	// They are sorted so that the first policy of a target is the same in every pass.
	slices.SortFunc(o.policies, func(a, b *Policy) int { return cmp.Compare(a.Name, b.Name) })
	acting := slices.DeleteFunc(slices.Clone(o.policies), func(p *Policy) bool { return p.Spec.Suspend })

	err := o.readNamespaces(ctx, acting)
	if err != nil {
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
func (o *Observation) onlyNamespace(policies []*Policy) string {
	name := cmp.Or(o.within, policies[0].Namespace)
	if o.within == "" && slices.ContainsFunc(policies, func(p *Policy) bool { return p.Namespace != name }) {
		return ""
	}
	return name
}

// readNamespaces reads those in which the policies may act.
func (o *Observation) readNamespaces(ctx context.Context, policies []*Policy) error {
	if len(policies) == 0 {
		return nil
	}
	namespaces, err := kube.List(ctx, o.client, kube.Namespaces, kube.Query{Name: o.onlyNamespace(policies)}, keepMarks)
	// A policy of one namespace can do without, as it must where scale has been granted only that namespace.
	areOptional := !slices.ContainsFunc(policies, func(p *Policy) bool { return policy.IsClusterWide(p) })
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

// queryFor selects what one entry of a policy's spec.targets names.
func (o *Observation) queryFor(p *Policy, s TargetSelector) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, o.within), Name: s.Name, Selector: s.Labels.String()}
}

// wideQueryFor selects all objects of a kind where the policy acts, such as the autoscalers that its targets could have.
func (o *Observation) wideQueryFor(p *Policy) kube.Query {
	return kube.Query{Namespace: cmp.Or(p.Namespace, o.within)}
}

// planReads fills in o.kinds, so that each kind is read once for all namespaces.
func (o *Observation) planReads(ctx context.Context, policies []*Policy) {
	queries := map[kindKey][]kube.Query{}
	o.unproven = sets.New[kindKey]()
	for _, p := range policies {
		queries[hpaKind] = append(queries[hpaKind], o.wideQueryFor(p))
		isProven := p.Status.ObservedGeneration == p.Generation && reconcile.FaultOf(p).OK
		for _, s := range p.selectorsToRead() {
			if !isProven {
				o.unproven.Insert(s.kindKey())
			}
			queries[s.kindKey()] = append(queries[s.kindKey()], o.queryFor(p, s))
			for _, other := range s.relatedKinds() {
				queries[other] = append(queries[other], o.wideQueryFor(p))
			}
		}
	}
	o.kinds[hpaKind] = o.readOnce(ctx, hpaKind, queries[hpaKind])

	// Where a policy names an autoscaler, only that can say which workload to read.
	for workload := range o.workloadsBehindHPAs(policies) {
		q := kube.Query{Namespace: workload.Namespace, Name: workload.Name}
		queries[workload.kindKey()] = append(queries[workload.kindKey()], q)
	}
	delete(queries, hpaKind)
	for kind, ofKind := range queries {
		o.kinds[kind] = o.readOnce(ctx, kind, ofKind)
	}
}

// workloadsBehindHPAs returns those of the autoscalers that the policies name, or may select.
func (o *Observation) workloadsBehindHPAs(policies []*Policy) sets.Set[ID] {
	places := sets.New[kube.Query]()
	for _, p := range policies {
		for _, s := range p.Selectors {
			if s.kindKey() != hpaKind {
				continue
			}
			for _, namespace := range o.namespacesOf(p) {
				places.Insert(kube.Query{Namespace: namespace, Name: s.Name})
			}
		}
	}
	workloads := sets.New[ID]()
	for place := range places {
		for _, hpa := range o.kinds[hpaKind]().In(place.Namespace, place.Name) {
			workloads.Insert(*hpa.Scales)
		}
	}
	return workloads
}

// namespacesOf returns those in which a policy acts.
func (o *Observation) namespacesOf(p *Policy) []string {
	if !policy.IsClusterWide(p) {
		return []string{p.Namespace}
	}
	var names []string
	for name := range o.namespaceLabels {
		if p.reach.Includes(name, o.namespaceLabels) {
			names = append(names, name)
		}
	}
	return names
}

func (o *Observation) readOnce(ctx context.Context, key kindKey, queries []kube.Query) func() objectsOfKind {
	return sync.OnceValue(func() objectsOfKind {
		kind, err := discoverKind(ctx, o.client, key)
		if err == nil && key.sleep.isSet() && o.checksSleepPaths && o.unproven.Has(key) {
			err = requireDeclared(ctx, o.client, kind.Resource, key.sleep)
		}
		if err != nil {
			return objectsOfKind{err: err}
		}
		return objectsOfKind{kind: kind, Gathered: kind.Gather(ctx, o.client, queries...)}
	})
}

// readBuiltIn fails only if the API server is unavailable. Other errors stay with the policies that they concern.
func (o *Observation) readBuiltIn() error {
	return kube.Each(o.client, BuiltIn, func(kind *Kind) error {
		read, isWanted := o.kinds[kindKey{GroupKind: kind.Resource.GroupKind()}]
		if !isWanted {
			return nil
		}
		return read().Failure(kube.IsUnavailable)
	})
}

// split returns the namespaces, which decide by that reading of the clock.
func (o *Observation) split(now time.Time) (all []*Namespace) {
	o.Now = now
	byName := map[string]*Namespace{}
	namespace := func(name string) *Namespace {
		if byName[name] == nil {
			byName[name] = &Namespace{name: name, observation: o}
			all = append(all, byName[name])
		}
		return byName[name]
	}
	for _, p := range o.policies {
		if !policy.IsClusterWide(p) {
			namespace(p.Namespace).Own = append(namespace(p.Namespace).Own, p)
			continue
		}
		p.parseRules(o.Followed, o.Now) // once, for all of its namespaces
		o.ClusterWide = append(o.ClusterWide, p)
		if p.Spec.Suspend {
			continue
		}
		for _, name := range o.namespacesOf(p) {
			namespace(name).ClusterWide = append(namespace(name).ClusterWide, p)
		}
	}

	// A namespace that a policy no longer selects may still have resized targets, and autoscalers of its making.
	for _, p := range o.ClusterWide {
		for name := range o.namespaceLabels {
			if p.IsActive() && !p.reach.Includes(name, o.namespaceLabels) {
				namespace(name).outsiders = append(namespace(name).outsiders, p)
			}
		}
	}
	return all
}

// awaitKinds waits for the kinds that this namespace's policies need.
func (n *Namespace) awaitKinds() {
	o := n.observation
	kinds := sets.New[kindKey]()
	for _, p := range slices.Concat(n.Own, n.ClusterWide) {
		for _, s := range p.selectorsToRead() {
			kinds.Insert(s.kindKey()).Insert(s.relatedKinds()...)
		}
	}
	for _, p := range n.outsiders {
		for _, k := range n.resizedKindsOf(p) {
			kinds.Insert(k.kindKey()).Insert(k.relatedKinds()...)
		}
	}
	if kinds.Has(hpaKind) {
		for _, hpa := range o.kinds[hpaKind]().In(n.name, "") {
			kinds.Insert(hpa.Scales.kindKey())
		}
	}
	var reads []func() objectsOfKind
	for kind := range kinds {
		if read, isWanted := o.kinds[kind]; isWanted && builtInKind(kind.GroupKind) == nil {
			reads = append(reads, read)
		}
	}
	kube.Map(o.client, reads, func(read func() objectsOfKind) objectsOfKind { return read() })
}
