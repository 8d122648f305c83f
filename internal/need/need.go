// Package need finds the outside programs that some tests use. A test without
// its program is skipped on a developer's machine, but fails in CI, where a
// skip would hide that the test never runs.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the named program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Missing ends a test that lacks something it needs.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
