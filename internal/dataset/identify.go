package dataset

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/tiff"
)

// format is one kind of file and its reader.
type format struct {
	name string
	kind Kind
	read func() (*Dataset, error)
}

const singlePicture = "is a single picture: put the frames in a zip file"

// foreign lists the starts of files that users bring but that cannot be read, with the remedy.
var foreign = []struct{ start, advice string }{
	{"\x89PNG", singlePicture},
	{"\xff\xd8\xff", singlePicture},
	{"\xd0\xcf\x11\xe0", "is an Office document: save the sheet as CSV"},
	{"\x1f\x8b", "is compressed with gzip: unpack it first"},
	{"\x89HDF", "is an HDF5 file: save the arrays with numpy.savez, or the table as CSV"},
	{"MATLAB ", "is a MATLAB file: save the arrays with numpy.savez, or the table as CSV"},
	{"PAR1", "is a Parquet file: save the table as CSV"},
}

func (u *upload) identify() (format, error) {
	head := make([]byte, min(u.length, 512))
	if len(head) == 0 {
		return format{}, refuse("%.100q is empty", u.name)
	}
	if _, err := io.ReadFull(u.stream(), head); err != nil {
		return format{}, err
	}
	starts := func(text string) bool { return bytes.HasPrefix(head, []byte(text)) }
	switch container := ffmpeg.Container(head); {
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return u.identifyZip()
	case starts("\x93NUMPY"):
		return format{"npy", KindVideo, u.readNPY}, nil
	case starts("GIF87a"), starts("GIF89a"):
		return format{"gif", KindVideo, u.readGIF}, nil
	case tiff.Is(head):
		return format{"tiff", KindVideo, u.readTIFF}, nil
	case container != "":
		return format{container, KindVideo, func() (*Dataset, error) { return u.readFootage(container) }}, nil
	}
	for _, other := range foreign {
		if starts(other.start) {
			return format{}, refuse("%.100q %s", u.name, other.advice)
		}
	}
	text, _ := io.ReadAll(decodeText(bytes.NewReader(head)))
	switch {
	case bytes.Contains(text, []byte("$MeshFormat")), strings.HasSuffix(strings.ToLower(u.name), ".msh"):
		return format{"gmsh", KindMesh, u.readGmsh}, nil
	case bytes.IndexByte(text, 0) >= 0:
		return format{}, refuse("%.100q is not in a known format: upload .npz, .npy, TIFF, GIF, MP4, MOV, WebM, AVI, a zip of images, a UTF-8 text table or a Gmsh mesh", u.name)
	case slices.Contains([]string{".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"}, suffixOf(u.name)):
		return format{}, refuse("%.100q is no video, but text that starts %.40q: a download may have saved a page or a link in its place", u.name, text)
	case u.meta.Frames == framesAreColumns:
		return format{"text", KindVideo, u.readColumns}, nil
	}
	return format{"text", KindTable, u.readTable}, nil
}

func (u *upload) identifyZip() (format, error) {
	archive, err := u.openZip()
	if err != nil {
		return format{}, err
	}
	if len(archive.File) > MaxImages {
		return format{}, tooLarge("a zip file may have at most %d members, and this one has %d", MaxImages, len(archive.File))
	}
	if isWorkbook(archive) {
		return format{"xlsx", KindTable, func() (*Dataset, error) { return u.readWorkbook(archive) }}, nil
	}
	archive.File = slices.DeleteFunc(archive.File, isClutter)
	unpacked := 0.0
	for _, file := range archive.File {
		if file.Name == "[Content_Types].xml" || file.Name == "content.xml" {
			return format{}, refuse("%.100q is a spreadsheet or document: save the sheet as CSV", u.name)
		}
		unpacked += float64(file.UncompressedSize64)
	}
	if unpacked > MaxUnpacked {
		return format{}, tooLarge("it unpacks to %s, and the limit is %s", fault.Bytes(unpacked), fault.Bytes(MaxUnpacked))
	}
	if arrays := npz.NewArchive(archive); len(arrays) > 0 {
		return format{"npz", KindVideo, func() (*Dataset, error) { return u.readNPZ(arrays) }}, nil
	}
	return format{"images", KindVideo, func() (*Dataset, error) { return u.readImages(archive.File) }}, nil
}

// isClutter recognises folders, and what file managers add to an archive.
func isClutter(file *zip.File) bool {
	for part := range strings.SplitSeq(strings.ReplaceAll(file.Name, `\`, "/"), "/") {
		hidden := strings.HasPrefix(part, ".") && part != "." && part != ".."
		if hidden || part == "__MACOSX" || part == "Thumbs.db" || part == "desktop.ini" {
			return true
		}
	}
	return file.FileInfo().IsDir()
}
