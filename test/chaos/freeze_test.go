package chaos

import (
	"fmt"
	"net/http"
	"time"

	"k8s.io/utils/ptr"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
	"upkeep.dev/upkeep/internal/schedule/instant"
)

const (
	freezeLength = 8 * time.Second
	// freezeGrace is the promise's 2 s, and one for a proxy that shares its processors with three copies and three servers.
	freezeGrace = 3 * time.Second
)

// A freeze is the time in which no deletion or shrink may start.
type freeze struct{ from, until time.Time }

// freezeNowAndThen takes turns between the two kinds. The event for either may be lost.
func (s *simulation) freezeNowAndThen(tick int) {
	if tick%100 != 40 {
		return
	}
	name, until := fmt.Sprint(s.NS, "-", tick), time.Now().Add(freezeLength).Truncate(time.Second)
	kind, selector := policy.Overrides, ""
	if tick%200 > 100 {
		kind, selector = policy.ClusterOverrides, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "+s.NS+"}}"
	}
	s.Policy(kind.Kind, name, "effect: Freeze, until: %q, %s", instant.Format(until), selector)
	s.freeze.Store(&freeze{from: time.Now().Add(freezeGrace), until: until})
	s.count("user: freeze")
	if !kind.ClusterScoped {
		s.sendChangeEvent(kind, name)
	}
}

// isFrozen is for a request that is just starting.
func (s *simulation) isFrozen() bool {
	f := s.freeze.Load()
	return f != nil && time.Now().After(f.from) && time.Now().Before(f.until)
}

// judgeInFreeze adds to the other judges, for a write that has started in a freeze.
func (s *simulation) judgeInFreeze(method, resource, name string, send sendFunc) sendFunc {
	lost := map[string]kube.Resource{"jobs": kube.Jobs, "pods": kube.Pods, "configmaps": configMaps, "volumesnapshots": snapshots}
	return func() bool {
		if kind, canBeLost := lost[resource]; canBeLost && method == http.MethodDelete {
			before := find[kube.Metadata](s, s.Ref(kind, name))
			accepted := send()
			if accepted && before != nil && !policy.IsStep(before.Labels) {
				s.recordViolation("%s was deleted in a freeze", s.Ref(kind, name))
			}
			return accepted
		}
		if resource != "deployments" {
			return send()
		}
		size := func() int32 { return ptr.Deref(s.getDeployment(name).Spec.Replicas, 0) }
		before := size()
		accepted := send()
		if after := size(); after < before {
			s.recordViolation("%s shrank in a freeze, from %d to %d", name, before, after)
		}
		return accepted
	}
}
