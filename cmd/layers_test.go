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
	{"jobs/schedule", "jobs/report"},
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

// plumbing is what the numerical packages, from model down to fem, know nothing of.
var plumbing = []string{"os", "net", "internal/store", "internal/queue", "github.com/gin-gonic", "github.com/hibiken", "github.com/redis"}

func TestImportsGoOneWay(t *testing.T) {
	const module = "github.com/fieldtwin/fieldtwin/"
	top, _ := layerOf("model/twin")
	bottom, _ := layerOf("fem")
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
			case row >= top && row <= bottom && slices.ContainsFunc(plumbing, func(p string) bool { return within(imported, p) }):
				t.Errorf("%s is numerical, but imports %s", path, imported)
			}
		}
		return nil
	}))
	if packages < len(layers) {
		t.Errorf("only %d packages were found", packages)
	}
}
