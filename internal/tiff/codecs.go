package tiff

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"io"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"
)

// The values of the tag for compression.
const (
	uncompressed, fax3, fax4, lzwCoded, jpegCoded, deflate = 1, 3, 4, 5, 7, 8
	packBits, oldDeflate, zstandard                        = 32773, 32946, 50000
)

// maxWindow bounds what Zstandard remembers.
const maxWindow = 1 << 25

// codec starts to decompress a chunk of so many rows.
type codec func(p *Page, in *io.SectionReader, rows int) (io.ReadCloser, error)

var codecs = map[int]codec{
	uncompressed: func(_ *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
		return io.NopCloser(buffered(in)), nil
	},
	lzwCoded: func(_ *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
		return lzw.NewReader(buffered(in), lzw.MSB, 8), nil
	},
	packBits: func(_ *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
		return io.NopCloser(&unpacker{in: buffered(in)}), nil
	},
	deflate: inflate, oldDeflate: inflate, zstandard: unzstd, fax3: unfax, fax4: unfax, jpegCoded: unjpeg,
}

func buffered(in *io.SectionReader) *bufio.Reader {
	return bufio.NewReaderSize(in, int(min(in.Size(), 1<<16)))
}

func inflate(_ *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
	return zlib.NewReader(buffered(in))
}

func unzstd(_ *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func unfax(p *Page, in *io.SectionReader, rows int) (io.ReadCloser, error) {
	order, group := ccitt.MSB, ccitt.Group4
	if p.directory.one(tagFillOrder, 1) == 2 {
		order = ccitt.LSB
	}
	if p.compression == fax3 {
		group = ccitt.Group3
	}
	// A fax's white is the sample 0.
	return io.NopCloser(ccitt.NewReader(buffered(in), order, group, p.chunkWidth, rows, &ccitt.Options{Invert: true})), nil
}

// unjpeg puts the page's shared tables before the chunk's own stream.
func unjpeg(p *Page, in *io.SectionReader, _ int) (io.ReadCloser, error) {
	const marker = 2 // the bytes that start or end a stream
	tables, _ := p.directory.value(tagJPEGTables)
	stream := func() io.Reader {
		if len(tables) < 2*marker {
			return io.NewSectionReader(in, 0, in.Size())
		}
		return io.MultiReader(bytes.NewReader(tables[:len(tables)-marker]), io.NewSectionReader(in, marker, in.Size()))
	}
	config, err := jpeg.DecodeConfig(stream())
	if err != nil {
		return nil, err
	}
	if config.Width != p.chunkWidth || config.Height > p.chunkHeight {
		return nil, errors.New("a JPEG in it has the wrong size")
	}
	img, err := jpeg.Decode(stream())
	if err != nil {
		return nil, err
	}
	var samples []byte
	for y := range config.Height {
		for x := range config.Width {
			c := color.RGBAModel.Convert(img.At(x, y)).(color.RGBA)
			if stored, ok := img.(*image.YCbCr); ok && p.photometric == rgb { // the decoder cannot tell that these are not luma and chroma
				raw := stored.YCbCrAt(x, y)
				c = color.RGBA{R: raw.Y, G: raw.Cb, B: raw.Cr}
			}
			samples = append(samples, []byte{c.R, c.G, c.B}[:min(p.chunkSamples(), 3)]...)
		}
	}
	return io.NopCloser(bytes.NewReader(samples)), nil
}

// unpacker decodes PackBits, which is runs of a repeated byte and of bytes as they are.
type unpacker struct {
	in      *bufio.Reader
	run     [128]byte
	pending []byte
}

func (u *unpacker) Read(into []byte) (int, error) {
	for len(u.pending) == 0 {
		head, err := u.in.ReadByte()
		switch count := int(int8(head)); {
		case err != nil || count == -128:
		case count >= 0:
			u.pending = u.run[:count+1]
			_, err = io.ReadFull(u.in, u.pending)
		default:
			u.pending = u.run[:1-count]
			head, err = u.in.ReadByte()
			for i := range u.pending {
				u.pending[i] = head
			}
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(into, u.pending)
	u.pending = u.pending[n:]
	return n, nil
}
