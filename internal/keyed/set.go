package keyed

import "sync"

// A Set is of keys that are taken, and is safe for concurrent use. It needs less memory than a sync.Map.
type Set[K comparable] struct {
	mu    sync.Mutex
	taken map[K]struct{}
}

// Take reports whether the key was free.
func (s *Set[K]) Take(key K) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[K]struct{}{}
	}
	_, wasTaken := s.taken[key]
	s.taken[key] = struct{}{}
	return !wasTaken
}

// Has reports whether the key is taken.
func (s *Set[K]) Has(key K) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, isTaken := s.taken[key]
	return isTaken
}

// Free gives a key back.
func (s *Set[K]) Free(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.taken, key)
	if len(s.taken) == 0 {
		s.taken = nil // a map never shrinks
	}
}
