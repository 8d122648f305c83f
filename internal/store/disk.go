package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// disk writes to a temporary file, syncs it, and then gives it its name: by a
// hard link, which fails if the name is taken, or by a rename.
type disk struct{ root string }

func openDisk(root string) (*disk, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	d := &disk{root}
	return d, makeFolder(d.TempDir())
}

func (d *disk) TempDir() string { return filepath.Join(d.root, "tmp") }
func (d *disk) Close() error    { return nil }

func (d *disk) path(key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil || key == "." {
		return "", fmt.Errorf("%q: %w", key, ErrNotFound)
	}
	return filepath.Join(d.root, local), nil
}

func (d *disk) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return Explain(d.put(ctx, key, write, os.Link))
}

func (d *disk) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return Explain(d.put(ctx, key, write, os.Rename))
}

func (d *disk) put(ctx context.Context, key string, write func(io.Writer) error, name func(from, to string) error) error {
	target, err := d.path(key)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(d.TempDir(), TempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	err = fill(ctx, temp, write)
	if err == nil {
		err = temp.Sync()
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	// Deletes remove folders as they empty, so one may vanish as it is made.
	for range 20 {
		if err = makeFolder(filepath.Dir(target)); err == nil {
			err = name(temp.Name(), target)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w", key, ErrExists)
	}
	if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(target))
}

// fill runs write into w through a buffer, and stops it when ctx ends.
func fill(ctx context.Context, w io.Writer, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(stoppable{ctx, w}, 64<<10)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

type stoppable struct {
	ctx context.Context
	w   io.Writer
}

func (s stoppable) Write(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.w.Write(p)
}

// Explain turns the system's errors for a full disk into ErrFull, for callers
// that write under TempDir themselves. Other errors, and nil, pass through.
func Explain(err error) error {
	const windowsHandleDiskFull, windowsDiskFull = 39, 112
	code, _ := errors.AsType[syscall.Errno](err)
	if code == syscall.ENOSPC || code == syscall.EDQUOT ||
		runtime.GOOS == "windows" && (code == windowsHandleDiskFull || code == windowsDiskFull) {
		return ErrFull
	}
	return err
}

// makeFolder is os.MkdirAll, made durable.
func makeFolder(folder string) error {
	err := os.Mkdir(folder, 0o700)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		if err = makeFolder(parent); err == nil {
			err = os.Mkdir(folder, 0o700)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(folder))
}

func syncFolder(folder string) error {
	if runtime.GOOS == "windows" {
		return nil // NTFS journals names itself, and cannot sync a folder.
	}
	f, err := os.Open(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Emptied and removed meanwhile.
	}
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

type diskFile struct {
	*os.File
	size int64
}

func (f diskFile) Size() int64 { return f.size }

func (d *disk) Open(_ context.Context, key string) (File, error) {
	name, err := d.path(key)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, missing(key, err)
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return diskFile{f, info.Size()}, nil
}

func (d *disk) Read(_ context.Context, key string) ([]byte, error) {
	name, err := d.path(key)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(name)
	return content, missing(key, err)
}

func missing(key string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", key, ErrNotFound)
	}
	return err
}

func (d *disk) List(_ context.Context, folder, after string, limit int) ([]string, error) {
	top, err := d.path(folder)
	if err != nil {
		return nil, err
	}
	var found []string
	var walk func(prefix string) error
	walk = func(prefix string) error {
		names, err := sortedNames(filepath.Join(top, prefix))
		for _, name := range names {
			if err != nil || limit > 0 && len(found) == limit {
				break
			}
			name = prefix + name
			switch isFolder := strings.HasSuffix(name, "/"); {
			case isFolder && (name > after || strings.HasPrefix(after, name)):
				err = walk(name)
			case !isFolder && name > after:
				found = append(found, name)
			}
		}
		return err
	}
	return found, walk("")
}

// sortedNames lists a folder with a slash after each subfolder, so that a walk
// meets whole paths in the order that S3 gives them.
func sortedNames(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		if entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return names, err
}

func (d *disk) Delete(_ context.Context, key string) error { return d.remove(key, os.Remove) }

func (d *disk) DeleteFolder(_ context.Context, folder string) error {
	return d.remove(folder, func(name string) (err error) {
		for range 5 { // A writer may slip a file in between emptying and removing.
			if err = os.RemoveAll(name); !errors.Is(err, fs.ErrExist) {
				break
			}
		}
		return err
	})
}

func (d *disk) remove(key string, remove func(string) error) error {
	name, err := d.path(key)
	if err != nil {
		return err
	}
	if err := remove(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	folder := path.Dir(key)
	for strings.Contains(folder, "/") && os.Remove(filepath.Join(d.root, folder)) == nil {
		folder = path.Dir(folder)
	}
	return syncFolder(filepath.Join(d.root, folder))
}
