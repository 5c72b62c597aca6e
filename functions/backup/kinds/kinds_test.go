package kinds

import (
	"testing"

	"upkeep.dev/upkeep/internal/catalog"
)

func TestTheCatalogHasEveryBuiltInKind(t *testing.T) {
	for name := range BuiltIn {
		if !catalog.Of(name).IsBackup {
			t.Errorf("the catalog does not have %s as a backup, so cleanup could delete a Namespace with one in it", name)
		}
	}
	if len(catalog.Backups()) != len(BuiltIn) {
		t.Error("the catalog has a kind of backup that kinds.go lacks")
	}
}
