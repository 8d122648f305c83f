package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

var check = testbed.NoError

func eachStore(t *testing.T, test func(t *testing.T, s Store)) {
	need.EachStore(t, func(t *testing.T, location string) {
		t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "removed"))
		s, err := Open(t.Context(), location)
		check(t, err)
		test(t, s)
	})
}

func TestOneOfManyCreatesWins(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		// Few racers to a key, since SeaweedFS makes each loser wait a second.
		var outcomes [30][3]error
		var racers sync.WaitGroup
		key := func(race int) string { return fmt.Sprintf("race/%d/entry", race) }
		for race := range outcomes {
			for i := range outcomes[race] {
				racers.Go(func() { outcomes[race][i] = s.Create(t.Context(), key(race), Bytes([]byte{byte(i)})) })
			}
		}
		racers.Wait()
		for race := range outcomes {
			content, err := s.Read(t.Context(), key(race))
			check(t, err)
			for i, err := range outcomes[race] {
				if won := i == int(content[0]); won && err != nil || !won && !errors.Is(err, ErrExists) {
					t.Fatalf("the file is from %d, but the outcomes are %v", content[0], outcomes[race])
				}
			}
		}
	})
}

func TestLargeFileReadsBackFromAnyOffset(t *testing.T) {
	content := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	eachStore(t, func(t *testing.T, s Store) {
		check(t, s.Replace(t.Context(), "a/b", Bytes([]byte("old"))))
		check(t, s.Replace(t.Context(), "a/b", func(w io.Writer) error {
			_, err := io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{bytes.NewReader(content)}, make([]byte, 1000))
			return err
		}))
		file, err := s.Open(t.Context(), "a/b")
		check(t, err)
		defer file.Close()
		_, err = file.Seek(2<<20+7, io.SeekStart)
		check(t, err)
		tail, err := io.ReadAll(file)
		check(t, err)
		piece := make([]byte, 100)
		_, err = file.ReadAt(piece, 12345)
		check(t, err)
		if file.Size() != int64(len(content)) || !bytes.Equal(tail, content[2<<20+7:]) || !bytes.Equal(piece, content[12345:12445]) {
			t.Error("the content differs")
		}
	})
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		check(t, s.Create(t.Context(), "a/kept", Bytes([]byte("whole"))))
		runOutOfSpace := func(w io.Writer) error {
			_, _ = w.Write(make([]byte, 2<<20))
			return &os.PathError{Op: "write", Path: "somewhere", Err: syscall.ENOSPC}
		}
		for _, err := range []error{s.Create(t.Context(), "a/new", runOutOfSpace), s.Replace(t.Context(), "a/kept", runOutOfSpace)} {
			if !errors.Is(err, ErrFull) {
				t.Errorf("got %v, want ErrFull", err)
			}
		}
		stopped, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Create(stopped, "a/new", Bytes([]byte("late"))); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled write gave %v", err)
		}
		names, _ := s.List(t.Context(), "a", "", 0)
		kept, _ := s.Read(t.Context(), "a/kept")
		temporaries, _ := os.ReadDir(s.TempDir())
		if !slices.Equal(names, []string{"kept"}) || string(kept) != "whole" || len(temporaries) > 0 {
			t.Errorf("left %q, with %q, and %d temporary files", names, kept, len(temporaries))
		}
	})
}

func TestMissingAndUnsafeKeysAreNotFound(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		check(t, s.Create(t.Context(), "a/b", Bytes(nil)))
		for _, key := range []string{"a/c", "x/../a/b", "/a/b", "", "."} {
			_, readErr := s.Read(t.Context(), key)
			_, openErr := s.Open(t.Context(), key)
			if !errors.Is(readErr, ErrNotFound) || !errors.Is(openErr, ErrNotFound) {
				t.Errorf("%q gave %v and %v", key, readErr, openErr)
			}
		}
		check(t, s.Delete(t.Context(), "a/c"))
		check(t, s.DeleteFolder(t.Context(), "nothing/here"))
	})
}

func TestDeleteFolderSparesItsNeighbours(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		for _, key := range []string{"f/a/1", "f/a/deep/2", "f/ab/3", "f/z"} {
			check(t, s.Create(t.Context(), key, Bytes([]byte(key))))
		}
		check(t, s.DeleteFolder(t.Context(), "f/a"))
		if names, err := s.List(t.Context(), "f", "", 0); err != nil || !slices.Equal(names, []string{"ab/3", "z"}) {
			t.Errorf("left %q, %v", names, err)
		}
	})
}

func TestCollectionPagesNewestFirstPastStrayFiles(t *testing.T) {
	eachStore(t, func(t *testing.T, s Store) {
		things, start := Collection[int]{s, "thing"}, time.Now()
		var want []string
		for i := range 40 {
			// The ages run from a millisecond to a year, to reach every level of folders.
			want = append(want, IDAt(start.Add(-time.Duration(math.Pow(1.85, float64(i))*1e6))))
			check(t, things.Create(t.Context(), want[i], i))
		}
		strays := []string{"things/.DS_Store", "things/0", "things/" + want[3] + ".json"}
		for _, id := range want[:10] {
			strays = append(strays, things.Key(id)+"~", path.Dir(things.Key(id))+"/._"+id+".json")
		}
		for _, stray := range strays {
			check(t, s.Create(t.Context(), stray, Bytes(nil)))
		}
		var got []string
		for after := ""; ; after = got[len(got)-1] {
			page, err := things.IDs(t.Context(), after, 7)
			check(t, err)
			if got = append(got, page...); len(page) < 7 {
				break
			}
			// A page may start after an item that has since been deleted.
			check(t, things.Delete(t.Context(), page[6]))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}

func TestIDsCountDownAndKeepTheirTime(t *testing.T) {
	before := time.Now().Truncate(time.Microsecond)
	first := NewID()
	time.Sleep(2 * time.Millisecond)
	if second := NewID(); second >= first || !ValidID(first) || IDTime(first).Before(before) || IDTime(first).After(time.Now()) {
		t.Errorf("%s, made at %v, came before %s", first, IDTime(first), second)
	}
	for _, id := range []string{"", first[1:], first[:9] + "/" + first[10:], strings.ToUpper(first)} {
		if ValidID(id) {
			t.Errorf("%q passes as an id", id)
		}
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	check(t, err)
	check(t, s.Create(t.Context(), "a/b", Bytes([]byte(`{"format": 99, "record": 5}`))))
	if _, err := ReadJSON[int](t.Context(), s, "a/b"); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyIdleTemporariesOfOurOwnAreRemoved(t *testing.T) {
	s, err := Open(t.Context(), t.TempDir())
	check(t, err)
	for name, age := range map[string]time.Duration{tempPrefix + "idle": 2 * time.Hour, tempPrefix + "busy": 0, "notes.txt": 2 * time.Hour} {
		path := filepath.Join(s.TempDir(), name)
		check(t, os.WriteFile(path, nil, 0o600))
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	check(t, RemoveTemporaries(s, time.Hour))
	if left, _ := sortedNames(s.TempDir()); !slices.Equal(left, []string{tempPrefix + "busy", "notes.txt"}) {
		t.Errorf("left %q", left)
	}
}

func mockBucket(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return "s3://bucket?region=us-east-1&endpoint=" + server.URL
}

func TestBucketThatIgnoresConditionsIsRefused(t *testing.T) {
	_, err := Open(t.Context(), mockBucket(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusNoContent)
		}
	}))
	if err == nil || !strings.Contains(err.Error(), "conditional writes") {
		t.Errorf("got %v", err)
	}
}

func TestCreateKnowsItsOwnObjectAfterALostAnswer(t *testing.T) {
	var writer string
	s, err := openBucket(mockBucket(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("X-Amz-Meta-Writer", writer)
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		case writer == "":
			writer = r.Header.Get("X-Amz-Meta-Writer")
			w.WriteHeader(http.StatusBadGateway)
		default:
			w.WriteHeader(http.StatusPreconditionFailed)
		}
	}))
	check(t, err)
	check(t, s.Create(t.Context(), "a/b", Bytes([]byte("first"))))
	if err := s.Create(t.Context(), "a/b", Bytes([]byte("second"))); !errors.Is(err, ErrExists) {
		t.Errorf("the second writer got %v", err)
	}
}

func TestBadLocationsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, location := range []string{"s3://key:hunter2@bucket", "s3://bucket?secret=hunter2", "s3://bucket?endpoint=nowhere", "s3:///x", "gs://bucket"} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", location, err)
		}
	}
}
