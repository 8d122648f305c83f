// Package store keeps files that appear whole or not at all, in a folder or in
// an S3 bucket. Its exclusive Create is the only lock that processes share.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	ErrFull     = errors.New("the data store is full: delete datasets, models or jobs, or give it more space")
	// ErrUnavailable marks a failure that may pass, such as a bucket out of reach.
	ErrUnavailable = errors.New("the data store is unavailable")
)

// Store maps keys, which are relative paths with forward slashes, to files.
// A write is durable when it returns.
type Store interface {
	// Create stores what write produces, or returns ErrExists. Among racing
	// callers, in any processes, exactly one succeeds.
	Create(ctx context.Context, key string, write func(io.Writer) error) error
	// Replace stores what write produces. Readers see the old file or the new one.
	Replace(ctx context.Context, key string, write func(io.Writer) error) error
	// Open returns ErrNotFound for a missing key.
	Open(ctx context.Context, key string) (File, error)
	// Read returns a whole file, or ErrNotFound.
	Read(ctx context.Context, key string) ([]byte, error)
	// List returns, in ascending order, the paths of the files at any depth
	// under folder that sort after `after`; both are relative to folder. It
	// returns at most limit paths, or all if limit is 0. On disk it reads only
	// the folders that hold the page, so spread long lists over subfolders.
	List(ctx context.Context, folder, after string, limit int) ([]string, error)
	// Delete removes a file, if it is there.
	Delete(ctx context.Context, key string) error
	// DeleteFolder removes everything under folder.
	DeleteFolder(ctx context.Context, folder string) error
	// TempDir is a local folder for work in progress. Names in it start with TempPrefix.
	TempDir() string
	Close() error
}

// File is a stored file, open for reading.
type File interface {
	io.ReadSeekCloser
	io.ReaderAt
	Size() int64
}

// Open opens the store at location: a folder, which is made if needed, or a
// URL of the form s3://bucket/prefix?endpoint=URL&region=NAME.
func Open(ctx context.Context, location string) (Store, error) {
	var s Store
	var err error
	switch {
	case strings.HasPrefix(location, "s3://"):
		s, err = openBucket(location)
	case strings.Contains(location, "://"):
		err = errors.New("give a folder or an s3:// URL")
	default:
		s, err = openDisk(location)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the data store: %w", err)
	}
	// A full store must still open, or nobody could delete anything from it.
	if err := checkExclusive(ctx, s); err != nil && !errors.Is(err, ErrFull) {
		s.Close()
		return nil, fmt.Errorf("checking the data store: %w", err)
	}
	return s, nil
}

// checkExclusive catches servers that accept a conditional write and ignore
// the condition, on which two workers could both finish one job.
func checkExclusive(ctx context.Context, s Store) error {
	key := "checks/" + NewID()
	if err := s.Create(ctx, key, Bytes([]byte("first"))); err != nil {
		return err
	}
	err := s.Create(ctx, key, Bytes([]byte("second")))
	switch {
	case err == nil:
		err = errors.New("it ignores conditional writes (If-None-Match), which keep each job to one result")
	case errors.Is(err, ErrExists):
		err = nil
	}
	return errors.Join(err, s.Delete(ctx, key))
}

// Bytes adapts content for Create and Replace.
func Bytes(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// Exists reports whether a file is stored under key.
func Exists(ctx context.Context, s Store, key string) (bool, error) {
	file, err := s.Open(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, file.Close()
}

// TempPrefix keeps RemoveTemporaries away from a user's own files, should the
// store have been opened on a folder that already had a tmp in it.
const TempPrefix = "fieldtwin-"

// RemoveTemporaries deletes the work in progress that nobody has written to for idle.
func RemoveTemporaries(s Store, idle time.Duration) error {
	entries, err := os.ReadDir(s.TempDir())
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone == nil && strings.HasPrefix(entry.Name(), TempPrefix) && time.Since(info.ModTime()) > idle {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.TempDir(), entry.Name())))
		}
	}
	return err
}
