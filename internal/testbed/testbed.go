// Package testbed runs fieldtwin as a process, for tests and benchmarks.
package testbed

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Must unwraps a call that should not fail: Must(os.ReadFile(path))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		NoError(t, err)
		return value
	}
}

// NoError ends the test if there is an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// UseCores limits the process to so many cores until the test ends.
func UseCores(t testing.TB, n int) {
	before := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// Root is the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Binary returns the path of an up-to-date fieldtwin, alone in its folder.
func Binary(t testing.TB) string {
	t.Helper()
	return Must(build())(t)
}

// build keeps the binary in the user's cache, so that all test packages share one link.
var build = sync.OnceValues(func() (string, error) {
	// Reading the folders makes `go test` run the test again when a source has changed.
	err := filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return nil
	})
	cache, cacheErr := os.UserCacheDir()
	folder := filepath.Join(cache, "fieldtwin-test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(Root()))))
	if err := errors.Join(err, cacheErr); err != nil {
		return "", err
	}
	binary, draft := filepath.Join(folder, "fieldtwin"), folder+"-"+rand.Text()
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	// Others may be running the binary, so it is replaced whole. Go leaves a draft that is current as it is.
	_ = os.Link(binary, draft)
	defer os.Remove(draft)
	command := exec.Command("go", "build", "-buildvcs=false", "-o", draft, "./cmd/fieldtwin")
	command.Dir = Root()
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building fieldtwin: %w\n%s", err, output)
	}
	return binary, errors.Join(os.MkdirAll(folder, 0o700), os.Rename(draft, binary))
})

// Address returns a loopback address on which nothing listens.
func Address(t testing.TB) string {
	t.Helper()
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	return listener.Addr().String()
}

// Await polls until a condition holds, and fails the test if it never does.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Command is exec.Command without the settings that the developer's environment may hold.
func Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "FIELDTWIN_") && !strings.HasPrefix(setting, "FIELDTWIN_KERNELS=")
	})
	return command
}

// Process is a running program.
type Process struct {
	*os.Process
	// URL is set for a server.
	URL     string
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

// Start runs a command until the test ends, and shows the end of its output if the test fails.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	log := Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{Process: command.Process, command: command, log: log.Name(), ended: make(chan struct{})}
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			output := p.Output()
			t.Logf("%q wrote:\n%s", command.Args[1:], output[max(0, len(output)-2000):])
		}
	})
	return p
}

// Serve starts `binary serve` on a free port and an empty folder, unless args
// give an --addr or a --data, and returns once it answers.
func Serve(t testing.TB, binary string, args ...string) *Process {
	t.Helper()
	if !slices.Contains(args, "--addr") {
		args = append(args, "--addr", Address(t))
	}
	if !slices.Contains(args, "--data") {
		args = append(args, "--data", t.TempDir())
	}
	p := Start(t, Command(binary, append([]string{"serve"}, args...)...))
	p.AwaitServer(t, args[slices.Index(args, "--addr")+1])
	return p
}

// AwaitServer returns once the process answers at an address, and sets its URL.
func (p *Process) AwaitServer(t testing.TB, address string) {
	t.Helper()
	p.URL = "http://" + address
	Await(t, "the server answers", func() bool {
		if p.Ended() {
			t.Fatal("the server has exited")
		}
		response, err := http.Get(p.URL + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
}

// Kill ends the process at once, as kill -9 does, and waits for that.
func (p *Process) Kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit code and its use of resources.
func (p *Process) Wait() *os.ProcessState {
	<-p.ended
	return p.command.ProcessState
}

// Output is all that the process has written so far.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}
