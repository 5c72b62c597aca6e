package chaos

import (
	"time"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/reconcile"
	"upkeep.dev/upkeep/test/testbed"
)

// sendPings sends a heartbeat once a second, and rings the alarms in between. The copies share those.
func (s *simulation) sendPings(tick int) {
	if tick%5 == 0 {
		s.sendUnreliably(testbed.Ping(""))
		return
	}
	for _, function := range []string{"scale", "cleanup", "backup", "spread"} {
		s.sendUnreliably(testbed.Ring(function))
	}
}

// sendUnreliably may drop an event, repeat it, or delay it so that later events overtake it.
func (s *simulation) sendUnreliably(event testbed.Event) {
	deliveries := 1
	var delay time.Duration
	switch s.intN(5) {
	case 0:
		deliveries = 0
		s.count("event: dropped")
	case 1:
		deliveries = 2
		s.count("event: repeated")
	case 2:
		delay = time.Duration(s.intN(3000)) * time.Millisecond
		s.count("event: delayed")
	}
	for range deliveries {
		time.AfterFunc(delay, func() { s.sendToRandomCopy(event) })
	}
}

// sendToRandomCopy never retries, so the event is lost if that copy is down or replies 503.
func (s *simulation) sendToRandomCopy(event testbed.Event) {
	index := s.intN(len(s.copies))
	process := s.copies[index].Load()
	if process != nil {
		_, _ = process.Send(s.Ctx, event)
	}
}

// sendChangeEvent sends what an ApiServerSource would send after a write to that object.
func (s *simulation) sendChangeEvent(resource kube.Resource, name string) {
	object := reconcile.Change{Kind: resource.GroupKind(), Namespace: s.NS, Name: name}
	s.sendUnreliably(testbed.Change("update", resource.TypeMeta().APIVersion, object))
}
