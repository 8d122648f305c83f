package store

import (
	"bufio"
	"cmp"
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
	"time"
)

// disk writes to a temporary file, syncs it, and then gives it its name: by a
// hard link, which fails if the name is taken, or by a rename.
type disk struct {
	root string
	// landmark is there for as long as the store is. Without it, a folder that
	// was deleted or unmounted would pass for one in which nothing is found.
	landmark string
}

func openDisk(root string) (*disk, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	d := &disk{root, filepath.Join(root, "fieldtwin-store")}
	if err := makeFolder(root); err != nil {
		return nil, err
	}
	if os.WriteFile(d.landmark, nil, 0o600) != nil && d.present() != nil {
		d.landmark = root // A full store must still open.
	}
	return d, nil
}

func (d *disk) present() error {
	_, err := os.Stat(d.landmark)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: its folder has been removed, emptied or unmounted", ErrUnavailable)
	}
	return Failure(err)
}

// missing explains an error in reading a key.
func (d *disk) missing(key string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(d.present(), fmt.Errorf("%s: %w", key, ErrNotFound))
	}
	return Failure(err)
}

func (d *disk) TempDir() string { return filepath.Join(d.root, "tmp") }

func (d *disk) CreateTemp() (*os.File, error) {
	if err := d.present(); err != nil {
		return nil, err
	}
	file, err := createTemp(d.TempDir())
	return file, Failure(err)
}

func (d *disk) path(key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil || key == "." {
		return "", fmt.Errorf("%q: %w", key, ErrNotFound)
	}
	return filepath.Join(d.root, local), nil
}

func (d *disk) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return Failure(d.put(ctx, key, write, os.Link))
}

func (d *disk) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return Failure(d.put(ctx, key, write, os.Rename))
}

func (d *disk) put(ctx context.Context, key string, write func(io.Writer) error, name func(from, to string) error) error {
	temp, err := d.CreateTemp()
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := fill(ctx, temp, write); err != nil {
		return errors.Join(err, temp.Close())
	}
	return d.place(key, temp, name)
}

func (d *disk) Import(_ context.Context, key, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		err = d.place(key, file, os.Link)
	}
	return Failure(err)
}

func (d *disk) Export(_ context.Context, key string) (string, error) {
	name, err := d.path(key)
	if err != nil {
		return "", err
	}
	// A link shares its file's age, by which it would look abandoned.
	link := filepath.Join(d.TempDir(), tempPrefix+NewID())
	if err = os.Chtimes(name, time.Time{}, time.Now()); err == nil {
		err = cmp.Or(makeFolder(d.TempDir()), os.Link(name, link))
	}
	return link, d.missing(key, err)
}

// place syncs and closes a temporary file, and gives it a key.
func (d *disk) place(key string, temp *os.File, name func(from, to string) error) error {
	target, err := d.path(key)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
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
	defer f.Close()
	return unlessUnsupported(f.Sync())
}

// unlessUnsupported passes over file systems that cannot sync a folder, as is so of many network and FUSE mounts.
func unlessUnsupported(err error) error {
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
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
		return nil, d.missing(key, err)
	}
	info, err := f.Stat()
	if err != nil {
		return nil, Failure(errors.Join(err, f.Close()))
	}
	return diskFile{f, info.Size()}, nil
}

func (d *disk) Read(_ context.Context, key string) ([]byte, error) {
	name, err := d.path(key)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(name)
	return content, d.missing(key, err)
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
	if err := walk(""); err != nil || len(found) > 0 {
		return found, Failure(err)
	}
	return nil, d.present()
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
		return d.present()
	} else if err != nil {
		return Failure(err)
	}
	folder := path.Dir(key)
	for strings.Contains(folder, "/") && os.Remove(filepath.Join(d.root, folder)) == nil {
		folder = path.Dir(folder)
	}
	return Failure(syncFolder(filepath.Join(d.root, folder)))
}
