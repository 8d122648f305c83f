package dataset

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
)

// Read understands the file at path. The format is found from its content; name,
// the file's name as uploaded, only sharpens refusals.
func Read(ctx context.Context, path, name string, meta Meta) (*Dataset, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return (&upload{ctx: ctx, content: file, length: info.Size(), path: path, name: name, meta: meta}).read()
}

// upload is a file being read, and the notes made so far.
type upload struct {
	ctx        context.Context
	content    io.ReaderAt
	length     int64
	path, name string
	meta       Meta
	notes      []string
}

func (u *upload) stream() io.Reader { return io.NewSectionReader(u.content, 0, u.length) }

func (u *upload) note(format string, args ...any) {
	u.notes = append(u.notes, fmt.Sprintf(format, args...))
}

// reserve sets memory aside for what is about to be allocated.
func (u *upload) reserve(what string, bytes float64) (release func(), err error) {
	release, err = memory.Reserve(u.ctx, what, bytes)
	return release, fault.Within("file", err)
}

func refuse(format string, args ...any) error   { return fault.Invalid("file", format, args...) }
func tooLarge(format string, args ...any) error { return fault.Limit("file", format, args...) }

func (u *upload) read() (*Dataset, error) {
	if err := u.meta.validate(); err != nil {
		return nil, err
	}
	found, err := u.identify()
	if err != nil {
		return nil, err
	}
	if err := u.meta.suits(found.kind); err != nil {
		return nil, err
	}
	if read := found.read; found.kind == KindTable && u.meta.Frames != "" {
		found.kind, found.read = KindVideo, func() (*Dataset, error) { return u.readRows(read) }
	}
	d, err := found.read()
	if u.ctx.Err() != nil {
		return nil, u.ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	d.Summary.Kind, d.Summary.Format, d.Summary.Notes = found.kind, found.name, u.notes
	return d, nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// listed quotes the first few of some names for a message.
func listed(names []string) string {
	const most = 24
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.60q", names[i])
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
