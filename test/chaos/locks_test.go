package chaos

import (
	"regexp"
	"sync"

	"upkeep.dev/upkeep/internal/kube"
	"upkeep.dev/upkeep/internal/policy"
)

// A judge looks at the cluster before and after a write, and nothing that it looks at may change meanwhile. So each
// group of objects that judges compare has a lock, which Upkeep's writes and the test's own both take.

// The groups, but for those of Jobs, and those that are all objects of one resource.
const (
	sizesGroup       = "sizes"
	environmentGroup = "environment"
)

// jobFamily finds in a Job's name the schedule that it is a backup or a step of, or else its prefix.
var jobFamily = regexp.MustCompile(`^(?:drill-|hook-)?(.+?)-\d`)

func groupOfJob(name string) string {
	if match := jobFamily.FindStringSubmatch(name); match != nil {
		return "Jobs of " + match[1]
	}
	return "Job " + name
}

// groupsOf returns none for a write that no judge looks at.
func groupsOf(resource, name string, isInEnvironment bool) []string {
	switch resource {
	case kube.Events.Plural, policy.ScaleSchedules.Plural, policy.CleanupPolicies.Plural:
		return nil
	case kube.Jobs.Plural:
		return []string{groupOfJob(name)}
	case kube.ConfigMaps.Plural, kube.Pods.Plural, snapshots.Plural, policy.BackupSchedules.Plural:
		return []string{resource}
	}
	if isInEnvironment {
		return []string{environmentGroup}
	}
	return []string{sizesGroup}
}

// locks are those of one simulation.
type locks struct {
	// server is locked for writing while the API server restarts.
	server sync.RWMutex
	groups sync.Map
}

// lock waits for the server and for those groups, in that order.
func (l *locks) lock(groups ...string) (unlock func()) {
	l.server.RLock()
	var held []*sync.Mutex
	for _, group := range groups {
		value, _ := l.groups.LoadOrStore(group, new(sync.Mutex))
		held = append(held, value.(*sync.Mutex))
		held[len(held)-1].Lock()
	}
	return func() {
		for _, one := range held {
			one.Unlock()
		}
		l.server.RUnlock()
	}
}

func (l *locks) with(group string, do func()) {
	defer l.lock(group)()
	do()
}
