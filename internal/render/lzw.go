package render

import (
	"encoding/binary"
	"math/bits"
)

const (
	clearCode, endCode = 256, 257
	lastCode           = 4095
	tableBits          = 14
)

// compressor is GIF's LZW for 8-bit pixels. It finds the phrases that
// compress/lzw would, but steps over a run of one colour at once, not a pixel
// at a time. A frame's changes are nearly all runs, so it is several times faster.
type compressor struct {
	// table holds prefix<<20 | pixel<<12 | code, by open addressing.
	table [1 << tableBits]uint32
	// runs[c][n] is the code of n+2 pixels of colour c.
	runs [256][]uint16

	out            []byte
	pending        uint64
	filled, width  uint
	code, overflow uint32 // the latest code, and the first that needs another bit
}

func (c *compressor) emit(code uint32) {
	c.pending |= uint64(code) << c.filled
	for c.filled += c.width; c.filled >= 8; c.filled -= 8 {
		c.out, c.pending = append(c.out, byte(c.pending)), c.pending>>8
	}
}

func (c *compressor) restart() {
	c.emit(clearCode)
	c.width, c.code, c.overflow = 9, endCode, 512
	clear(c.table[:])
	for i := range c.runs {
		c.runs[i] = c.runs[i][:0]
	}
}

// advance takes the next code, and reports false if the table was full and has been cleared.
func (c *compressor) advance() bool {
	if c.code++; c.code == c.overflow {
		c.width, c.overflow = c.width+1, c.overflow<<1
	}
	if c.code == lastCode {
		c.restart()
		return false
	}
	return true
}

// compress returns memory that the next call reuses.
func (c *compressor) compress(pixels []uint8) []byte {
	c.out, c.pending, c.filled, c.width = c.out[:0], 0, 0, 9
	c.restart()
	for len(pixels) > 0 {
		colour := pixels[0]
		runs := c.runs[colour]
		code, length := uint32(colour), runLength(pixels[:min(len(pixels), len(runs)+2)])
		longer := length == len(runs)+2 // than any run that has a code
		if length = min(length, len(runs)+1); length > 1 {
			code = uint32(runs[length-2])
		}
		var slot uint32
		for !longer && length < len(pixels) {
			if slot = c.find(code<<8 | uint32(pixels[length])); c.table[slot] == 0 {
				break
			}
			code, length = c.table[slot]&lastCode, length+1
		}
		c.emit(code)
		switch pixels = pixels[length:]; {
		case !c.advance() || len(pixels) == 0:
		case longer:
			c.runs[colour] = append(runs, uint16(c.code))
		default:
			c.table[slot] = code<<20 | uint32(pixels[0])<<12 | c.code
		}
	}
	c.emit(endCode)
	if c.filled > 0 {
		c.out = append(c.out, byte(c.pending))
	}
	return c.out
}

// find returns the slot that holds a key, or the empty one where it belongs.
func (c *compressor) find(key uint32) uint32 {
	slot := key * 0x9e3779b1 >> (32 - tableBits)
	for c.table[slot] != 0 && c.table[slot]>>12 != key {
		slot = (slot + 1) % (1 << tableBits)
	}
	return slot
}

// runLength counts the leading pixels that equal the first.
func runLength(pixels []uint8) int {
	n, eight := 0, 0x0101010101010101*uint64(pixels[0])
	for ; n+8 <= len(pixels); n += 8 {
		if difference := binary.LittleEndian.Uint64(pixels[n:]) ^ eight; difference != 0 {
			return n + bits.TrailingZeros64(difference)/8
		}
	}
	for n < len(pixels) && pixels[n] == pixels[0] {
		n++
	}
	return n
}
