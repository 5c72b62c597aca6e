package reconcile

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A keyOrder is the workqueue's storage: first in, first out, but for the urgent keys, which go ahead.
type keyOrder struct {
	// urgent are the keys that go ahead when they are next pushed or touched. The Queue's lock guards it.
	urgent      sets.Set[string]
	ahead, rest []string
}

func newKeyOrder() *keyOrder {
	return &keyOrder{urgent: sets.New[string]()}
}

func (o *keyOrder) Push(key string) {
	if o.urgent.Has(key) {
		o.ahead = append(o.ahead, key)
	} else {
		o.rest = append(o.rest, key)
	}
	o.urgent.Delete(key)
}

// Touch is called for a key that is added while it is waiting.
func (o *keyOrder) Touch(key string) {
	if i := slices.Index(o.rest, key); i >= 0 && o.urgent.Has(key) {
		o.rest = slices.Delete(o.rest, i, i+1)
		o.Push(key)
	}
	o.urgent.Delete(key)
}

func (o *keyOrder) Len() int {
	return len(o.ahead) + len(o.rest)
}

func (o *keyOrder) Pop() (key string) {
	if len(o.ahead) > 0 {
		key, o.ahead = o.ahead[0], o.ahead[1:]
	} else {
		key, o.rest = o.rest[0], o.rest[1:]
	}
	return key
}
