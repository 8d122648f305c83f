// Package tiff reads the TIFF stacks that instruments save: many pages, of integers
// or floats, classic or BigTIFF, with ImageJ's or OME's account of what the pages are.
// golang.org/x/image/tiff reads only a first page of integers, so only its codecs are used.
//
// Errors are clauses about the file, such as "it is cut short".
package tiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// The tags that are read.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBits            = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagDescription     = 270
	tagStripOffsets    = 273
	tagOrientation     = 274
	tagSamples         = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagXResolution     = 282
	tagYResolution     = 283
	tagPlanar          = 284
	tagPredictor       = 317
	tagColourMap       = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagExtraSamples    = 338
	tagSampleFormat    = 339
	tagJPEGTables      = 347
)

const (
	// MaxPages bounds a file's pages.
	MaxPages = 10_000_000
	// maxEntries bounds a page's tags, and maxValue the bytes of one of them.
	maxEntries, maxValue = 4096, 1 << 23
)

var errCut = errors.New("it is cut short")

// Is reports whether a file that starts so is a TIFF.
func Is(head []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) })
}

// File is an open TIFF. It is safe for concurrent use.
type File struct {
	// Frames and Channels count the pages: there is one for each channel of each frame.
	Frames, Channels int
	// Interval is the time between frames, or 0 if the file does not say. It is in seconds, unless Unit names another.
	Interval float64
	Unit     string

	in    *io.SectionReader
	order binary.ByteOrder
	// word is the size of an offset: 4, or 8 in a BigTIFF.
	word int
	// directories locates the pages, without thumbnails and masks.
	directories []int64
	stack
}

// Open finds the pages.
func Open(ctx context.Context, in *io.SectionReader) (*File, error) {
	f := &File{in: in, order: binary.LittleEndian, word: 4}
	head, err := f.read(0, 16)
	if err != nil {
		return nil, err
	}
	if head[0] == 'M' {
		f.order = binary.BigEndian
	}
	if f.order.Uint16(head[2:]) == '+' {
		f.word = 8
	}
	var first directory
	// A chain that loops comes back to a mark that is moved at each power of two.
	for at, mark, seen := f.number(head[f.word:][:f.word]), int64(0), 1; at != 0; seen++ {
		if at == mark || seen > MaxPages {
			return nil, fmt.Errorf("its pages run in a loop, or number over %d", MaxPages)
		}
		d, next, err := f.directory(at)
		if err != nil {
			return nil, fmt.Errorf("%w, after %d pages", err, len(f.directories))
		}
		const reduced, mask = 1, 4
		if d.one(tagSubfileType, 0)&(reduced|mask) == 0 {
			if f.directories = append(f.directories, at); len(f.directories) == 1 {
				first = d
			}
		}
		if seen&(seen-1) == 0 {
			mark = at
		}
		if at = next; ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if f.directories == nil {
		return nil, errors.New("it has no pages")
	}
	return f, f.describe(&first)
}

func (f *File) read(at, length int64) ([]byte, error) {
	if at < 0 || length < 0 || length > f.in.Size()-at {
		return nil, errCut
	}
	data := make([]byte, length)
	if _, err := f.in.ReadAt(data, at); err != nil && length > 0 {
		return nil, err
	}
	return data, nil
}

// number reads an unsigned number that fills raw.
func (f *File) number(raw []byte) int64 {
	switch len(raw) {
	case 1:
		return int64(raw[0])
	case 2:
		return int64(f.order.Uint16(raw))
	case 4:
		return int64(f.order.Uint32(raw))
	}
	return int64(min(f.order.Uint64(raw), math.MaxInt64/2))
}

// directory is a page's tags. It keeps its first error, after which tags are absent.
type directory struct {
	file    *File
	entries []byte
	err     error
}

func (f *File) entrySize() int { return 4 + 2*f.word }

func (f *File) directory(at int64) (d directory, next int64, err error) {
	countSize := int64(2)
	if f.word == 8 {
		countSize = 8
	}
	raw, err := f.read(at, countSize)
	if err != nil {
		return d, 0, err
	}
	if f.number(raw) > maxEntries {
		return d, 0, errors.New("it is damaged")
	}
	size := f.number(raw) * int64(f.entrySize())
	if raw, err = f.read(at+countSize, size+int64(f.word)); err != nil {
		return d, 0, err
	}
	return directory{file: f, entries: raw[:size]}, f.number(raw[size:]), nil
}

// sizeOfType gives the bytes of a number in each of TIFF's types. A rational is two numbers.
var sizeOfType = map[uint16]int{1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 1, 7: 1, 8: 2, 9: 4, 13: 4, 16: 8, 17: 8, 18: 8}

// value returns a tag's bytes, up to maxValue of them, and the size of its numbers.
func (d *directory) value(tag uint16) (raw []byte, size int) {
	f := d.file
	for entry := range slices.Chunk(d.entries, f.entrySize()) {
		if f.order.Uint16(entry) != tag || d.err != nil {
			continue
		}
		const rational = 5
		kind, count, place := f.order.Uint16(entry[2:]), f.number(entry[4:][:f.word]), entry[4+f.word:]
		if size = sizeOfType[kind]; kind == rational {
			count *= 2
		}
		length := min(min(count, maxValue)*int64(size), maxValue)
		if length <= int64(f.word) {
			return place[:length], max(size, 1)
		}
		raw, d.err = f.read(f.number(place), length)
		return raw, size
	}
	return nil, 1
}

func (d *directory) all(tag uint16) []int64 {
	raw, size := d.value(tag)
	numbers := make([]int64, 0, len(raw)/size)
	for number := range slices.Chunk(raw, size) {
		numbers = append(numbers, d.file.number(number))
	}
	return numbers
}

// one returns a tag's first number.
func (d *directory) one(tag uint16, absent int) int {
	if raw, size := d.value(tag); len(raw) > 0 {
		return int(min(d.file.number(raw[:size]), math.MaxInt32))
	}
	return absent
}

// ratio returns a rational tag, or 0.
func (d *directory) ratio(tag uint16) float64 {
	if parts := d.all(tag); len(parts) == 2 && parts[1] > 0 {
		return float64(parts[0]) / float64(parts[1])
	}
	return 0
}
