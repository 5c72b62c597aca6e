package scale

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// world is what a pass has seen.
type world struct {
	now     time.Time
	plans   []*plan // less the peers
	targets []*target
}

// A survey reads objects of many kinds, each kind in as few requests as it can.
type survey struct {
	asked map[schema.GroupKind][]kube.Query

	mu    sync.Mutex
	kinds map[schema.GroupKind]surveyed
}

type surveyed struct {
	resource kube.Resource
	err      error
	answers  answers
}

func newSurvey() *survey {
	return &survey{asked: map[schema.GroupKind][]kube.Query{}, kinds: map[schema.GroupKind]surveyed{}}
}

func (s *survey) ask(kind schema.GroupKind, q kube.Query) { s.asked[kind] = append(s.asked[kind], q) }

// run fails only if the server itself is unavailable: an extension's trouble stays with its targets.
func (s *survey) run(ctx context.Context, c *kube.Client) error {
	return kube.Each(c, slices.Collect(maps.Keys(s.asked)), func(kind schema.GroupKind) error {
		var k surveyed
		if k.resource, k.err = resolve(ctx, c, kind); k.err == nil {
			k.answers = gather(ctx, c, k.resource, s.asked[kind]...)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.kinds[kind] = k
		for _, found := range k.answers {
			if kube.IsUnavailable(found.Err) && slices.Contains(builtIn, k.resource) {
				return found.Err
			}
		}
		return nil
	})
}

func (s *survey) answer(kind schema.GroupKind, q kube.Query) ([]*object, error) {
	k := s.kinds[kind]
	return k.answers[q].Items, errors.Join(k.err, k.answers[q].Err)
}

// observe reads all that the policies name. Peers that are cluster-wide are read in that namespace only, if one is given.
func (f *Function) observe(ctx context.Context, policies, peers []*policy.Scale, namespace string) (*world, error) {
	c, a := f.env.Kube, &assembly{named: newSurvey(), scaled: newSurvey(), within: namespace}
	var timings []*policy.Timing
	for i, s := range slices.Concat(policies, peers) {
		p := newPlan(s, f.env.Home)
		p.peer = i >= len(policies)
		a.plans = append(a.plans, p)
		for _, r := range p.rules {
			timings = append(timings, r.slots)
		}
	}
	if slices.ContainsFunc(a.plans, func(p *plan) bool { return p.Namespace == "" && (p.active() || p.mayHold()) }) {
		var err error
		if a.namespaces, err = policy.ReadNamespaces(ctx, c, namespace); err != nil {
			return nil, err
		}
	}
	a.askForNamed()
	if err := errors.Join(policy.Resolve(ctx, c, timings), a.named.run(ctx, c)); err != nil {
		return nil, err
	}
	a.askForScaled()
	if err := a.scaled.run(ctx, c); err != nil {
		return nil, err
	}
	return a.build(f.env.Now()), nil
}
