package chaos

import (
	"strings"
	"time"

	"upkeep.dev/upkeep/test/testbed"
)

// fastClockCopy is the index of the copy whose clock is ahead of the API server's.
// Its proxy gives that impression by setting back the Date header of each reply.
const fastClockCopy = 2

// superviseCopy keeps one copy of Upkeep running, and restarts it whenever a fault has killed it.
func (s *simulation) superviseCopy(index int) {
	for !s.faultsStopped.Load() {
		if err := s.runCopy(index); err != nil {
			s.Error(err)
			return
		}
	}
}

// runCopy starts a copy behind a proxy of its own, and returns when the copy has ended.
func (s *simulation) runCopy(index int) error {
	injector := &faultInjector{simulation: s, cluster: hub}
	if index == fastClockCopy {
		injector.clockAhead = time.Duration(7+s.intN(10)) * time.Second
		s.countFault("clock ahead")
	}
	proxy, err := testbed.NewProxy(hub.Config)
	if err != nil {
		return err
	}
	proxy.SetHook(injector.handle)
	process, err := hub.StartUpkeep(s.Ctx, binary, "serve", proxy.Config)
	if err != nil {
		return err
	}
	injector.client.Store(process)
	s.copies[index].Store(process)

	s.waitForExitOrEndOfRun(process)
	process.Kill()
	proxy.Close()
	if strings.Contains(process.Output(), "panic") {
		s.recordViolation("a copy panicked:\n%s", process.Output())
	}
	return nil
}

func (s *simulation) waitForExitOrEndOfRun(process *testbed.Upkeep) {
	for !s.faultsStopped.Load() {
		select {
		case <-process.Exited():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *simulation) restartAPIServer() {
	s.server.Lock()
	defer s.server.Unlock()
	hub.StopServer()
	s.Must(hub.StartServer(s.Ctx))
	s.countFault("server restarted")
}
