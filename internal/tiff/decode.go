package tiff

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/fieldtwin/fieldtwin/internal/npz"
)

// Decode returns a page's samples as [row][column][Stride]. T must be the page's Type.
// Samples of fewer than 8 bits are stretched to 8, and all others keep their values.
func Decode[T uint8 | uint16 | float32](p *Page) ([]T, error) {
	d := p.directory
	offsets, lengths := d.all(tagTileOffsets), d.all(tagTileByteCounts)
	if len(offsets) == 0 {
		offsets, lengths = d.all(tagStripOffsets), d.all(tagStripByteCounts)
	}
	across, down := (p.Width-1)/p.chunkWidth+1, (p.Height-1)/p.chunkHeight+1
	samples, colours := p.chunkSamples(), d.all(tagColourMap)
	chunks := across * down * p.samples / samples
	if len(offsets) < chunks || p.photometric == palette && len(colours) < 3<<p.bits {
		return nil, cmp.Or(d.err, errors.New("it does not list all of a page's parts"))
	}
	out, r := make([]T, p.Width*p.Height*p.Stride), newRowReader(p)
	for i, offset := range offsets[:chunks] {
		left, top, plane := i%across*p.chunkWidth, i/across%down*p.chunkHeight, i/(across*down)
		length := d.file.in.Size()
		if i < len(lengths) && p.compression != uncompressed { // many writers get the length of plain strips wrong
			length = lengths[i]
		}
		if offset == 0 {
			return nil, errors.New("a part of a page was never written")
		}
		chunk := io.NewSectionReader(d.file.in, offset+p.shift, length)
		err := r.each(chunk, min(p.chunkHeight, p.Height-top), func(y int, values []float64) {
			place(p, out[((top+y)*p.Width+left)*p.Stride+plane:], values[:min(p.chunkWidth, p.Width-left)*samples], colours)
		})
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCut
		} else if err != nil {
			return nil, fmt.Errorf("it is damaged: %w", err)
		}
	}
	return out, nil
}

// chunkSamples counts the samples that a chunk has for each pixel.
func (p *Page) chunkSamples() int {
	if p.planar {
		return 1
	}
	return p.samples
}

// place puts a chunk's row at the start of out.
func place[T uint8 | uint16 | float32](p *Page, out []T, values []float64, colours []int64) {
	if p.photometric == palette {
		for i, index := range values {
			for c := range 3 {
				out[3*i+c] = T(colours[c<<p.bits+int(index)] >> 8)
			}
		}
		return
	}
	offset, scale, top := 0.0, 1.0, math.Ldexp(1, p.bits)-1
	switch file := p.directory.file; {
	case file.scale != 0:
		offset, scale = file.offset, file.scale
	case p.bits < 8:
		scale = math.Floor(math.MaxUint8 / top)
	}
	if p.photometric == whiteIsZero && p.Type != Float32 {
		offset, scale = scale*top, -scale
	}
	step := p.Stride / p.chunkSamples()
	for i, v := range values {
		out[i*step] = T(offset + scale*v)
	}
}

// rowReader turns a chunk's rows into numbers.
type rowReader struct {
	*Page
	raw, spare []byte
	values     []float64
	element    npz.Type
}

func newRowReader(p *Page) *rowReader {
	length := p.rowBytes(p.chunkWidth, p.chunkSamples())
	return &rowReader{
		Page: p, raw: make([]byte, length), spare: make([]byte, length), values: make([]float64, p.chunkWidth*p.chunkSamples()),
		element: npz.Type{Kind: " uif"[p.format], Size: p.bits / 8, BigEndian: p.directory.file.order == binary.BigEndian || p.predictor == floatingPoint},
	}
}

func (r *rowReader) each(chunk *io.SectionReader, rows int, visit func(y int, values []float64)) error {
	if r.compression == uncompressed {
		chunk = io.NewSectionReader(chunk, 0, int64(rows*len(r.raw)))
	}
	reversed := r.directory.one(tagFillOrder, 1) == 2 && r.compression == uncompressed
	in, err := codecs[r.compression](r.Page, chunk, rows)
	if err != nil {
		return err
	}
	defer in.Close()
	for y := range rows {
		if _, err := io.ReadFull(in, r.raw); err != nil {
			return err
		}
		for i := 0; reversed && i < len(r.raw); i++ {
			r.raw[i] = bits.Reverse8(r.raw[i])
		}
		if r.bits%8 == 0 {
			r.unpredict()
			r.element.Decode(r.values, r.raw)
		} else {
			r.unpack()
		}
		visit(y, r.values)
	}
	// Deflate's checksum is at its end, which the padding of a tile may come before.
	if r.compression == deflate || r.compression == oldDeflate {
		if _, err := in.Read(r.spare); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// unpack reads samples that do not fill whole bytes, highest bit first.
func (r *rowReader) unpack() {
	held, count, raw := 0, 0, r.raw
	for i := range r.values {
		for ; count < r.bits; count += 8 {
			held, raw = held<<8|int(raw[0]), raw[1:]
		}
		count -= r.bits
		r.values[i] = float64(held >> count & (1<<r.bits - 1))
	}
}

// unpredict adds each difference to the same sample of the pixel before.
func (r *rowReader) unpredict() {
	size, samples := r.element.Size, r.chunkSamples()
	switch r.predictor {
	case horizontal:
		lowest, higher := 0, 1
		if r.element.BigEndian {
			lowest, higher = size-1, -1
		}
		for at := size * samples; at < len(r.raw); at += size {
			sum := 0
			for k := range size {
				i := at + lowest + k*higher
				sum = sum>>8 + int(r.raw[i]) + int(r.raw[i-size*samples])
				r.raw[i] = byte(sum)
			}
		}
	case floatingPoint: // the differences are of bytes, with all the highest bytes first
		for i := samples; i < len(r.raw); i++ {
			r.raw[i] += r.raw[i-samples]
		}
		for k := range size {
			for i, b := range r.raw[k*len(r.values):][:len(r.values)] {
				r.spare[i*size+k] = b
			}
		}
		r.raw, r.spare = r.spare, r.raw
	}
}
