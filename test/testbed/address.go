package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// These ports lie below the range from which the kernel takes ports for outgoing
// connections, so no such connection can take one before its server listens on it.
const (
	firstPort = 12000
	portCount = 20000
)

var triedAddresses sync.Map

// FreeAddress returns a loopback address that nothing listens on, and never the same one twice.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		_, triedBefore := triedAddresses.LoadOrStore(address, true)
		if triedBefore {
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue
		}
		listener.Close()
		return address
	}
}
