package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a child that cannot outlive this process.
type Process struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error // It may be read only after exited is closed.

	mu     sync.Mutex
	output bytes.Buffer
}

// Spawn starts a program with nothing in its environment but env, so that it cannot find the user's cluster.
func Spawn(path string, env []string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(path, args...), exited: make(chan struct{})}
	p.cmd.Env = append([]string{"HOME=/nonexistent"}, env...)
	p.cmd.Dir = os.TempDir()
	p.cmd.Stdout = p
	p.cmd.Stderr = p
	p.cmd.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so this goroutine holds on to that thread.
		runtime.LockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = p.cmd.Wait()
		}
	}()
	return p, <-started
}

// Write collects what the program prints.
func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns all that the program has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Exited returns a channel that is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Kill ends the program at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Stop sends SIGTERM, and returns an error unless the program then exits cleanly.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
		return p.exitErr
	case <-time.After(30 * time.Second):
		p.Kill()
		return errors.New("it was still running 30 s after SIGTERM")
	}
}

// waitUntilReady polls until checkReady returns nil. It fails early if the program exits.
func (p *Process) waitUntilReady(ctx context.Context, checkReady func() error) error {
	exited := false
	err := Poll(ctx, 90*time.Second, func() error {
		select {
		case <-p.exited:
			exited = true
			return nil
		default:
			return checkReady()
		}
	})
	if err == nil && !exited {
		return nil
	}
	program := filepath.Base(p.cmd.Path)
	cause := errors.Join(err, errors.New("its output ends"))
	return fmt.Errorf("%s did not start: %w\n%s", program, cause, lastLines(p.Output(), 15))
}

func lastLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	first := max(0, len(lines)-n)
	return strings.Join(lines[first:], "\n")
}
