package testbed

import (
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a program has used since its start.
type Usage struct {
	// PeakMemory is the most bytes that it has had resident, its own code included.
	PeakMemory int
	// BytesRead is nearly all from the network, since Upkeep reads few files.
	BytesRead int
	CPU       time.Duration
}

// Usage works on Linux only.
func (p *Process) Usage() (Usage, error) {
	process, err := procfs.NewProc(p.PID())
	if err != nil {
		return Usage{}, err
	}
	status, statusErr := process.NewStatus()
	io, ioErr := process.IO()
	stat, statErr := process.Stat()
	if err := errors.Join(statusErr, ioErr, statErr); err != nil {
		return Usage{}, fmt.Errorf("reading what the process has used: %w", err)
	}
	cpu := time.Duration(stat.CPUTime() * float64(time.Second))
	return Usage{PeakMemory: int(status.VmHWM), BytesRead: int(io.RChar), CPU: cpu}, nil
}
