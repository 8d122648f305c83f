package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// tempPrefix keeps RemoveTemporaries away from the other files of a shared folder.
const tempPrefix = "fieldtwin-unfinished-"

// createTemp makes the folder again if a cleaner has removed it.
func createTemp(folder string) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(folder, tempPrefix)
}

// Spool copies content to a file from CreateTemp, which the caller must remove.
func Spool(s Store, content io.Reader) (path string, err error) {
	file, err := s.CreateTemp()
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
		return "", Failure(err)
	}
	return file.Name(), nil
}

// RemoveTemporaries deletes the work in progress, of any process, that nobody has written to for idle.
func RemoveTemporaries(s Store, idle time.Duration) (err error) {
	entries, _ := os.ReadDir(s.TempDir()) // Without the folder there is nothing to remove.
	for _, entry := range entries {
		info, gone := entry.Info()
		if gone != nil || !strings.HasPrefix(entry.Name(), tempPrefix) || time.Since(info.ModTime()) <= idle {
			continue
		}
		// Another user's files are for that user's processes to remove.
		if failed := os.Remove(filepath.Join(s.TempDir(), entry.Name())); !errors.Is(failed, fs.ErrPermission) {
			err = errors.Join(err, failed)
		}
	}
	return err
}

// Explain makes a file system's error fit to show a user: a full disk becomes
// ErrFull, and others lose the server's paths. Other errors, and nil, pass through.
func Explain(err error) error {
	const windowsHandleDiskFull, windowsDiskFull = 39, 112
	code, _ := errors.AsType[syscall.Errno](err)
	if code == syscall.ENOSPC || code == syscall.EDQUOT ||
		runtime.GOOS == "windows" && (code == windowsHandleDiskFull || code == windowsDiskFull) {
		return ErrFull
	}
	if cause := fileError(err); cause != nil {
		return cause
	}
	return err
}

// Failure is Explain for the store's own files, those from CreateTemp included: what befalls them is ErrUnavailable.
func Failure(err error) error {
	explained := Explain(err)
	if fileError(err) != nil && !errors.Is(explained, ErrFull) {
		return fmt.Errorf("%w: %s", ErrUnavailable, explained.Error())
	}
	return explained
}

// fileError returns the operation and the cause of a file system's error, or nil if err is not one.
func fileError(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", e.Op, e.Err)
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("%s: %w", e.Op, e.Err)
	}
	return nil
}
