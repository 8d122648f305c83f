package store

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// everyUse returns the errors of each thing that a store can do with the key a/b.
func everyUse(t *testing.T, s Store) map[string]error {
	ctx, errs := t.Context(), map[string]error{}
	_, errs["read"] = s.Read(ctx, "a/b")
	_, errs["open"] = s.Open(ctx, "a/b")
	_, errs["list"] = s.List(ctx, "a", "", 0)
	_, errs["export"] = s.Export(ctx, "a/b")
	errs["replace"], errs["delete"], errs["probe"] = s.Replace(ctx, "a/b", Bytes(nil)), s.Delete(ctx, "a/b/c"), Probe(ctx, s)
	return errs
}

func TestVanishedOrBrokenFolderIsUnavailableAndNotNamed(t *testing.T) {
	for name, spoil := range map[string]func(root string) error{
		"removed":   func(string) error { return nil },
		"unmounted": func(root string) error { return os.Mkdir(root, 0o700) },
		"a file":    func(root string) error { return os.WriteFile(root, nil, 0o600) },
	} {
		root := filepath.Join(t.TempDir(), "secret")
		s, err := Open(t.Context(), root)
		check(t, err)
		check(t, s.Create(t.Context(), "a/b", Bytes(nil)))
		check(t, os.Rename(root, root+"-away"))
		check(t, spoil(root))
		for use, err := range everyUse(t, s) {
			if !errors.Is(err, ErrUnavailable) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s: %s gave %v", name, use, err)
			}
		}
		check(t, os.RemoveAll(root))
		check(t, os.Rename(root+"-away", root))
		check(t, os.RemoveAll(s.TempDir()))
		check(t, Probe(t.Context(), s))
	}
}

func TestFolderThatCannotBeSyncedIsUsed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's /proc, whose folders answer fsync with EINVAL")
	}
	check(t, syncFolder("/proc"))
	if unlessUnsupported(syscall.EIO) == nil {
		t.Error("a failed sync passes")
	}
}

func TestImportedFileIsExportedWhole(t *testing.T) {
	content := strings.Repeat("0123456789", smallFile/4)
	eachStore(t, func(t *testing.T, s Store) {
		path, err := Spool(s, strings.NewReader(content))
		check(t, err)
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
		check(t, errors.Join(s.Import(t.Context(), "a/b", path), os.Remove(path)))
		path, err = s.Export(t.Context(), "a/b")
		check(t, errors.Join(err, s.Delete(t.Context(), "a/b"), RemoveTemporaries(s, time.Hour)))
		if got, err := os.ReadFile(path); err != nil || string(got) != content {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	})
}

func TestHungBucketIsGivenUpOn(t *testing.T) {
	b, err := openBucket(mockBucket(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	check(t, err)
	b.patience = 20 * time.Millisecond
	for use, err := range everyUse(t, b) {
		if !errors.Is(err, errSilent) {
			t.Errorf("%s gave %v", use, err)
		}
	}
}

func TestBucketsAnswersAreToldApart(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		want   error
	}{{403, "AccessDenied", ErrRefused}, {400, "EntityTooLarge", ErrRefused}, {404, "NoSuchBucket", ErrUnavailable}, {403, "QuotaExceeded", ErrFull}} {
		b, err := openBucket(mockBucket(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", c.code)
		}))
		check(t, err)
		if err := Probe(t.Context(), b); !errors.Is(err, c.want) {
			t.Errorf("%s gave %v", c.code, err)
		}
	}
}
