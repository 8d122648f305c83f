package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/tiff"
)

// openZip reads the list of members, which only reading it tells the size of.
func (u *upload) openZip() (*zip.Reader, error) {
	in := &listReader{upload: u, listing: true}
	archive, err := zip.NewReader(in, u.length)
	switch in.listing = false; {
	case in.refusal != nil:
		return nil, in.refusal
	case err != nil && !errors.Is(err, zip.ErrInsecurePath): // members' names are never used as paths
		return nil, refuse("%.100q is cut short or damaged (%v)", u.name, err)
	}
	return archive, nil
}

// listReader reserves memory for what it reads while listing is set.
type listReader struct {
	*upload
	listing bool
	refusal error
}

func (r *listReader) ReadAt(into []byte, at int64) (int, error) {
	// An entry of some 50 bytes becomes a zip.File of 200, and a key to sort it by.
	const bytesPerByte = 8
	if r.listing && r.refusal == nil {
		_, r.refusal = r.reserve("the zip file's list of members", bytesPerByte*float64(len(into)))
	}
	if r.refusal != nil {
		return 0, r.refusal
	}
	return r.content.ReadAt(into, at)
}

// maxHeldMember bounds a member of a zip file that is unpacked to memory. A larger one goes to the disk.
const maxHeldMember = 1 << 23

// pictureFile is a file of pictures that can be read in any order.
type pictureFile struct {
	*io.SectionReader
	name    string
	release func()
}

func (f pictureFile) close() { f.release() }

func (f pictureFile) stream() *io.SectionReader { return io.NewSectionReader(f, 0, f.Size()) }

func (f pictureFile) unreadable(cause error) error {
	return refuse("%.100q cannot be read: %v", f.name, cause)
}

func (u *upload) openMember(member *zip.File) (pages, error) {
	file, err := u.unpack(member)
	if err != nil {
		return nil, err
	}
	head := make([]byte, 4)
	_, _ = file.ReadAt(head, 0) // a shorter file is refused by its decoder
	switch {
	case slices.Contains(matrixSuffixes, suffixOf(member.Name)):
		return matrixPage{file, u}, nil
	case tiff.Is(head):
		return u.openTIFF(file)
	}
	return imagePage{file}, nil
}

func (u *upload) unpack(member *zip.File) (pictureFile, error) {
	file, size := pictureFile{name: member.Name}, int64(member.UncompressedSize64)
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return file, file.unreadable(errors.New("it has a password"))
	}
	in, err := member.Open()
	if err != nil {
		return file, file.unreadable(err)
	}
	defer in.Close()
	var content io.ReaderAt
	if size > maxHeldMember {
		content, file.release, err = u.spool(in)
	} else {
		if file.release, err = u.reserve("a file in the zip", float64(size)); err != nil {
			return file, err
		}
		held := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = held.ReadFrom(in)
		content = bytes.NewReader(held.Bytes())
	}
	if err != nil {
		file.close()
		if _, disk := errors.AsType[*fs.PathError](err); disk {
			return file, err
		}
		return file, file.unreadable(err)
	}
	file.SectionReader = io.NewSectionReader(content, 0, size)
	return file, nil
}

// spool copies to a file beside the upload, whose name starts with the upload's so that the same sweep finds it.
func (u *upload) spool(in io.Reader) (content io.ReaderAt, remove func(), err error) {
	file, err := os.CreateTemp(filepath.Split(u.path))
	if err != nil {
		return nil, func() {}, err
	}
	const piece = 1 << 24 // between looks at the context
	for err == nil {
		if _, err = io.CopyN(file, in, piece); err == nil {
			err = u.ctx.Err()
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return file, func() { file.Close(); os.Remove(file.Name()) }, err
}
