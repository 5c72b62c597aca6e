// Package spread tests the spread function on three real control planes, with the real Job controller in the members.
package spread

import (
	"context"
	"testing"

	"k8s.io/client-go/rest"

	"upkeep.dev/upkeep/test/harness"
	"upkeep.dev/upkeep/test/testbed"
)

var (
	hub            *testbed.Cluster
	members        = map[string]*testbed.Cluster{}
	memberAccounts = map[string]*rest.Config{}
)

func TestMain(m *testing.M) {
	harness.Main(m, &hub, func(ctx context.Context) error {
		for _, name := range []string{"east", "west"} {
			member, account, err := testbed.StartMember(ctx)
			if err != nil {
				return err
			}
			members[name] = member
			memberAccounts[name] = account
			hub.OnStop(member.Stop)
		}
		return harness.Install(ctx, hub, "base", "spread/base")
	})
}
