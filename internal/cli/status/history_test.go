package status

import (
	"testing"

	"upkeep.dev/upkeep/internal/cli/program"
)

func TestWhichActionsNameAnObject(t *testing.T) {
	web := program.ID{Kind: "Deployment", Namespace: "shop", Name: "web"}
	backup := program.ID{Kind: "Job", Namespace: "shop", Name: "db-20270104t020000"}
	scale := program.ID{Kind: "ClusterScaleSchedule", Name: "night"}
	schedule := program.ID{Kind: "BackupSchedule", Namespace: "shop", Name: "db"}
	for _, c := range []struct {
		message    string
		object, by program.ID
		want       bool
	}{
		{`rule "night": Deployment shop/api 2 -> 0, Deployment shop/web 3 -> 0`, web, scale, true},
		{`rule "night": Deployment shop/web-2 3 -> 0`, web, scale, false},
		{`rule "night": StatefulSet shop/web 3 -> 0`, web, scale, false},
		{`rule "night": Deployment workshop/web 3 -> 0`, web, scale, false},
		{"will delete 1 Namespace: Namespace shop at noon", program.ID{Kind: "Namespace", Name: "shop"}, scale, true},
		{"pruned db-20270103t020000, db-20270104t020000", backup, schedule, true},
		{"pruned db-20270104t020000", backup, program.ID{Kind: "BackupSchedule", Namespace: "other", Name: "db"}, false},
	} {
		if got := names(c.message, c.object, c.by); got != c.want {
			t.Errorf("whether %q names %s: got %t", c.message, c.object, got)
		}
	}
}
