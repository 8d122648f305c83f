// Package store keeps files that appear whole or not at all, in a folder or in
// an S3 bucket. Its exclusive Create is the only lock that processes share.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	ErrFull     = errors.New("the data store is full: delete datasets, models or jobs, or give it more space")
	// ErrUnavailable marks a failure that may pass, such as a bucket out of reach.
	ErrUnavailable = errors.New("the data store is unavailable")
	// ErrRefused marks a failure that asking again will not mend, such as a key without the right.
	ErrRefused = errors.New("the data store refuses")
)

// Store maps keys, which are relative paths with forward slashes, to files.
// A write is durable when it returns.
type Store interface {
	// Create stores what write produces, or returns ErrExists. Among racing
	// callers, in any processes, exactly one succeeds.
	Create(ctx context.Context, key string, write func(io.Writer) error) error
	// Replace stores what write produces. Readers see the old file or the new one.
	Replace(ctx context.Context, key string, write func(io.Writer) error) error
	// Import stores a file from CreateTemp, which must not change afterwards. On disk it takes no more space.
	Import(ctx context.Context, key, path string) error
	// Export is the reverse. The caller must remove the file at path, and must not change it.
	Export(ctx context.Context, key string) (path string, err error)
	// Open returns ErrNotFound for a missing key.
	Open(ctx context.Context, key string) (File, error)
	// Read returns a whole file, or ErrNotFound.
	Read(ctx context.Context, key string) ([]byte, error)
	// List returns, in ascending order, the paths of the files at any depth
	// under folder that sort after `after`; both are relative to folder. It
	// returns at most limit paths, or all if limit is 0. On disk it reads only
	// the folders that hold the page, so spread long lists over subfolders.
	// Other programs leave files of their own, so most callers want Names.
	List(ctx context.Context, folder, after string, limit int) ([]string, error)
	// Delete removes a file, if it is there.
	Delete(ctx context.Context, key string) error
	// DeleteFolder removes everything under folder.
	DeleteFolder(ctx context.Context, folder string) error
	// CreateTemp makes a local file for work in progress.
	CreateTemp() (*os.File, error)
	// TempDir is the folder of such files.
	TempDir() string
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

// Names is List without the files that are not ours, such as a .DS_Store or a sync tool's copy.
func Names(ctx context.Context, s Store, folder, after string, limit int, ours func(name string) bool) ([]string, error) {
	var names []string
	for {
		page, err := s.List(ctx, folder, after, limit)
		for _, after = range page {
			if ours(after) && (limit == 0 || len(names) < limit) {
				names = append(names, after)
			}
		}
		if err != nil || limit == 0 || len(page) < limit || len(names) == limit {
			return names, err
		}
	}
}

// Probe reports whether the store takes a small file just now.
func Probe(ctx context.Context, s Store) error {
	key := "checks/" + NewID()
	if err := s.Create(ctx, key, Bytes(make([]byte, 64<<10))); err != nil {
		return err
	}
	return s.Delete(context.WithoutCancel(ctx), key)
}
