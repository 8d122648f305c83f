package cmd

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
)

func TestAFolderIsUploadedWithoutItsResults(t *testing.T) {
	folder, path := t.TempDir(), filepath.Join(t.TempDir(), "upload")
	err := os.CopyFS(folder, fstest.MapFS{
		"f9.csv": {Data: []byte("5,6.5")}, "f10.csv": {Data: []byte("7,8.5")}, "out/field.csv": {Data: []byte("1,2,3")}, ".cache/f1.csv": {},
	})
	if err != nil {
		t.Fatal(err)
	}
	name, content, err := openUpload(folder, filepath.Join(folder, "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	zipped, err := io.ReadAll(content)
	if err != nil || os.WriteFile(path, zipped, 0o600) != nil {
		t.Fatal(err)
	}
	d, err := dataset.Read(t.Context(), path, name, dataset.Meta{DT: new(1.0)})
	if err != nil || len(d.Video.Clips) != 1 || !slices.Equal(d.Video.Clips[0].Values, []float32{5, 6.5, 7, 8.5}) {
		t.Errorf("got %+v, %v", d, err)
	}
}
