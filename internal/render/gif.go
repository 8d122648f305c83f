package render

import (
	"bytes"
	"compress/lzw"
	"encoding/binary"
	"image"
	"slices"
)

// The standard GIF encoder needs all frames at once and uses one core, so the
// container is written here, around the standard compressor.

const gifTrailer = ';'

func appendWords(data []byte, words ...int) []byte {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint16(data, uint16(word))
	}
	return data
}

// gifHeader has the size, the one table of 256 colours, and the request to loop.
func gifHeader(size image.Point, p *palette) []byte {
	header := append(appendWords([]byte("GIF89a"), size.X, size.Y), 0xf7, paper, 0)
	for _, c := range p.colours {
		header = append(header, c.R, c.G, c.B)
	}
	return append(header, "!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"...)
}

// gifFrame encodes one frame after another in the same memory.
type gifFrame struct {
	encoded    []byte
	changes    []uint8
	compressed bytes.Buffer
	compressor lzw.Writer
}

// encode writes the pixels that differ from the frame before; the others are transparent.
func (g *gifFrame) encode(frame, before canvas, hundredths int) {
	box := changedBox(frame, before)
	g.changes = slices.Grow(g.changes[:0], box.Dx())[:box.Dx()]
	g.compressed.Reset()
	g.compressor.Reset(&g.compressed, lzw.LSB, 8)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		markUnchanged(g.changes, frame.row(y, box.Min.X, box.Max.X), before.row(y, box.Min.X, box.Max.X))
		_, _ = g.compressor.Write(g.changes) // a bytes.Buffer does not fail
	}
	_ = g.compressor.Close()

	const keepAndTransparent = 1<<2 | 1
	g.encoded = append(appendWords(append(g.encoded[:0], '!', 0xf9, 4, keepAndTransparent), hundredths), unchanged, 0, ',')
	g.encoded = append(appendWords(g.encoded, box.Min.X, box.Min.Y, box.Dx(), box.Dy()), 0, 8)
	for block := range slices.Chunk(g.compressed.Bytes(), 255) {
		g.encoded = append(append(g.encoded, byte(len(block))), block...)
	}
	g.encoded = append(g.encoded, 0)
}

// markUnchanged copies a row, with each group of eight pixels that is as before made transparent.
func markUnchanged(out, now, before []uint8) {
	copy(out, now)
	for i := 0; i+8 <= len(now); i += 8 {
		if binary.LittleEndian.Uint64(now[i:]) == binary.LittleEndian.Uint64(before[i:]) {
			binary.LittleEndian.PutUint64(out[i:], 0x0101010101010101*unchanged)
		}
	}
}

// changedBox bounds the pixels that differ, and has at least one.
func changedBox(frame, before canvas) image.Rectangle {
	left, top, right, bottom := frame.size.X, -1, 0, 0
	for y := range frame.size.Y {
		now, then := frame.row(y, 0, frame.size.X), before.row(y, 0, frame.size.X)
		if bytes.Equal(now, then) {
			continue
		}
		if bottom = y + 1; top < 0 {
			top = y
		}
		for !bytes.Equal(now[:left], then[:left]) {
			left--
		}
		for !bytes.Equal(now[right:], then[right:]) {
			right++
		}
	}
	if top < 0 {
		return image.Rect(0, 0, 1, 1)
	}
	return image.Rect(left, top, right, bottom)
}
