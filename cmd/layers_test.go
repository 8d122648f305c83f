package cmd

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// layers runs from the top down. A package imports only from its own folder's
// entry and from rows below. A folder belongs to the longest entry that holds it.
var layers = [][]string{
	{"examples"},
	{"cmd"},
	{"api"},
	{"jobs"},
	{"jobs/schedule", "jobs/report", "jobs/plot"},
	{"jobs/catalogue"},
	{"model/twin"},
	{"model/video"},
	{"model/mapping", "model/compare", "model/placement"},
	{"model/fit"},
	{"model/kvae"},
	{"model/camera"},
	{"model/sensor"},
	{"model/observe"},
	{"model/infer"},
	{"model/statfem"},
	{"pdes"},
	{"model/kalman", "model/nn"},
	{"fem"},
	{"internal", "docs"},
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func layerOf(path string) (row int, entry string) {
	for i, entries := range layers {
		for _, candidate := range entries {
			if within(path, candidate) && len(candidate) > len(entry) {
				row, entry = i, candidate
			}
		}
	}
	return row, entry
}

const module = "github.com/fieldtwin/fieldtwin/"

// plumbing is what the numerical packages, from model down to fem, know nothing of.
var plumbing = []string{"os", "net", "syscall", "io/ioutil", "plugin", "github.com/gin-gonic", "github.com/hibiken", "github.com/redis"}

// The libraries that they use are not looked into, as even fmt imports os.
func TestNumericalPackagesReachNoPlumbing(t *testing.T) {
	seen := map[string]bool{}
	var follow func(chain ...string)
	follow = func(chain ...string) {
		path := chain[len(chain)-1]
		if seen[path] {
			return
		}
		seen[path] = true
		found, _ := build.ImportDir(filepath.Join(testbed.Root(), path), 0)
		for _, imported := range found.Imports {
			if inner, ours := strings.CutPrefix(imported, module); ours {
				follow(append(slices.Clone(chain), inner)...)
			} else if path == "internal/kernel" && imported == "os" {
				continue // for the one variable of the environment that chooses the kernels
			} else if slices.ContainsFunc(plumbing, func(p string) bool { return within(imported, p) }) {
				t.Errorf("%s imports %s", strings.Join(chain, " → "), imported)
			}
		}
	}
	for _, folder := range []string{"model", "pdes", "fem"} {
		succeed(t, fs.WalkDir(os.DirFS(testbed.Root()), folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && !strings.HasSuffix(path, "test") && !strings.HasSuffix(path, "studio") { // only tests import these
				follow(path)
			}
			return err
		}))
	}
	if !seen["internal/kernel"] {
		t.Error("no import was followed")
	}
}

func TestImportsGoOneWay(t *testing.T) {
	packages := 0
	succeed(t, fs.WalkDir(os.DirFS(testbed.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		found, _ := build.ImportDir(filepath.Join(testbed.Root(), path), 0)
		row, own := layerOf(path)
		if packages += min(1, len(found.GoFiles)); len(found.GoFiles) > 0 && own == "" {
			t.Errorf("%s is in no layer", path)
		}
		for _, imported := range found.Imports {
			imported, ours := strings.CutPrefix(imported, module)
			switch itsRow, its := layerOf(imported); {
			case ours && its != own && itsRow <= row:
				t.Errorf("%s imports %s, which is not below it", path, imported)
			case within(imported, "gorgonia.org") && own != "model/nn":
				t.Errorf("%s imports gorgonia, which is for model/nn alone", path)
			}
		}
		return nil
	}))
	if packages < len(layers) {
		t.Errorf("only %d packages were found", packages)
	}
}
