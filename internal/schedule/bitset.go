package schedule

import "math/bits"

// A bitSet is a set of numbers from 0 to 62, such as the minutes of a cron expression.
type bitSet uint64

// between returns the numbers from first to last, both included.
func between(first, last int) bitSet {
	return bitSet(1)<<(last+1) - bitSet(1)<<first
}

func (s bitSet) has(n int) bool {
	return s&(1<<n) != 0
}

func (s *bitSet) add(n int) {
	*s |= 1 << n
}

// nearest returns n if it is in the set, and otherwise the nearest member in that direction.
func (s bitSet) nearest(n int, dir direction) (member int, found bool) {
	if dir == forward {
		atOrAbove := s & between(n, 62)
		return bits.TrailingZeros64(uint64(atOrAbove)), atOrAbove != 0
	}
	atOrBelow := s & between(0, n)
	return bits.Len64(uint64(atOrBelow)) - 1, atOrBelow != 0
}
