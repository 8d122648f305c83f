package schedule

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"
)

// process names a worker.
type process struct {
	Host string `json:"host"`
	// Scope, on Linux, tells apart boots and containers that share a host name.
	Scope string `json:"scope,omitempty"`
	PID   int    `json:"pid"`
}

var thisProcess = sync.OnceValue(func() process {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return process{host, strings.TrimSpace(string(boot)) + namespace, os.Getpid()}
})

// gone reports whether the process is known to have ended, which can be known
// only on its own machine. It saves waiting for the lease after a restart.
func (p process) gone() bool {
	if here := thisProcess(); p.Host != here.Host || p.Scope != here.Scope {
		return false
	}
	found, err := os.FindProcess(p.PID)
	if err != nil {
		return false
	}
	defer func() { _ = found.Release() }()
	return errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
