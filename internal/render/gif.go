package render

import (
	"bytes"
	"encoding/binary"
	"image"
	"slices"
)

// The standard GIF encoder needs all frames at once and uses one core, so the
// frames are written here, one at a time.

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
	compressor compressor
}

// encode writes the pixels that differ from the frame before; the others are transparent.
func (g *gifFrame) encode(frame, before canvas, hundredths int) {
	box := changedBox(frame, before)
	g.changes = g.changes[:0]
	for y := box.Min.Y; y < box.Max.Y; y++ {
		g.changes = append(g.changes, frame.row(y, box.Min.X, box.Max.X)...)
		markUnchanged(g.changes[len(g.changes)-box.Dx():], before.row(y, box.Min.X, box.Max.X))
	}

	const keepAndTransparent = 1<<2 | 1
	g.encoded = append(appendWords(append(g.encoded[:0], '!', 0xf9, 4, keepAndTransparent), hundredths), unchanged, 0, ',')
	g.encoded = append(appendWords(g.encoded, box.Min.X, box.Min.Y, box.Dx(), box.Dy()), 0, 8)
	for block := range slices.Chunk(g.compressor.compress(g.changes), 255) {
		g.encoded = append(append(g.encoded, byte(len(block))), block...)
	}
	g.encoded = append(g.encoded, 0)
}

// markUnchanged makes each group of eight pixels transparent if it is as before.
func markUnchanged(now, before []uint8) {
	for ; len(now) >= 8 && len(before) >= 8; now, before = now[8:], before[8:] {
		if binary.LittleEndian.Uint64(now) == binary.LittleEndian.Uint64(before) {
			binary.LittleEndian.PutUint64(now, 0x0101010101010101*unchanged)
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
