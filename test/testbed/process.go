package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Root returns the top of the checkout that holds the working directory.
func Root() string {
	dir, _ := os.Getwd()
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, "func.yaml")); err == nil {
			return at
		}
	}
	return dir
}

// Tool finds a program that hack/tools.sh has installed, or one on PATH.
func Tool(name string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(Root(), ".tools", "bin", name)); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is missing; get it with: hack/tools.sh %[1]s", name)
	}
	return path, nil
}

// Process is a child that cannot outlive this process.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error

	mu     sync.Mutex
	output bytes.Buffer
}

// Spawn starts a program with nothing in its environment but env, so that it cannot find the user's cluster.
func Spawn(path string, env []string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(path, args...), exited: make(chan struct{})}
	p.cmd.Env = append([]string{"HOME=/nonexistent"}, env...)
	p.cmd.Dir = os.TempDir()
	p.cmd.Stdout, p.cmd.Stderr = p, p
	p.cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the kernel ties the child's life to this thread
		defer close(p.exited)
		err := p.cmd.Start()
		if started <- err; err == nil {
			p.err = p.cmd.Wait()
		}
	}()
	return p, <-started
}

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

// Exited is closed when the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// PeakMemory returns the most bytes that the program has had resident, its own code included.
func (p *Process) PeakMemory() (peak int, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if _, line, _ := strings.Cut(string(status), "VmHWM:"); err == nil {
		_, err = fmt.Sscan(line, &peak)
	}
	return peak << 10, err
}

// Kill ends the program at once.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Stop asks the program to end, and returns how it did.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
		return p.err
	case <-time.After(30 * time.Second):
		p.Kill()
		return errors.New("it was still running 30 s after SIGTERM")
	}
}

// await waits until ready returns nil, and fails early if the program exits.
func (p *Process) await(ctx context.Context, ready func() error) error {
	var exited bool
	err := Poll(ctx, 90*time.Second, func() error {
		select {
		case <-p.exited:
			exited = true
			return nil
		default:
			return ready()
		}
	})
	if err != nil || exited {
		lines := strings.Split(p.Output(), "\n")
		return fmt.Errorf("%s did not start: %w\n%s", filepath.Base(p.cmd.Path), errors.Join(err, errors.New("its output ends")), strings.Join(lines[max(0, len(lines)-15):], "\n"))
	}
	return nil
}

// Poll calls check until it returns nil, and returns its last error if that takes too long.
func Poll(ctx context.Context, limit time.Duration, check func() error) error {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(pause*5/4, 100*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

var handedOut sync.Map

// FreeAddress returns a loopback address that nothing listens on, and never the same one twice.
func FreeAddress() string {
	for {
		// Below the range from which the kernel takes ports for outgoing connections.
		address := fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(20000))
		if _, used := handedOut.LoadOrStore(address, true); used {
			continue
		}
		if l, err := net.Listen("tcp", address); err == nil {
			l.Close()
			return address
		}
	}
}
