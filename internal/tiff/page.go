package tiff

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Type is the smallest Go type that holds a page's samples.
type Type int

// The types, whose values are their sizes.
const (
	Uint8   Type = 1
	Uint16  Type = 2
	Float32 Type = 4
)

// The values of the tags for photometric interpretation, sample format and predictor.
const (
	whiteIsZero, blackIsZero, rgb, palette, yCbCr = 0, 1, 2, 3, 6
	unsigned, signed, floating                    = 1, 2, 3
	horizontal, floatingPoint                     = 2, 3
)

// maxSide and maxSamples keep sizes from overflowing.
const maxSide, maxSamples = 1 << 26, 64

// Page is one picture.
type Page struct {
	Width, Height int
	// Stride counts the samples that Decode gives for a pixel. The first Channels of them are measurements.
	Stride, Channels int
	// Alpha is set when a fourth sample is opacity.
	Alpha bool
	Type  Type
	// Orientation is EXIF's number for how to turn the picture upright.
	Orientation int
	// Aspect is a pixel's width over its height, or 0 if the file does not say.
	Aspect float64

	directory                                                  *directory
	samples, bits, format, photometric, compression, predictor int
	planar                                                     bool
	// A chunk is a strip or a tile.
	chunkWidth, chunkHeight int
	// shift is added to the chunks' offsets.
	shift int64
}

func newPage(d *directory) (*Page, error) {
	p := &Page{
		Width: d.one(tagWidth, 0), Height: d.one(tagHeight, 0), Orientation: d.one(tagOrientation, 1), directory: d,
		samples: d.one(tagSamples, 1), bits: d.one(tagBits, 1), format: d.one(tagSampleFormat, unsigned), planar: d.one(tagPlanar, 1) == 2,
		photometric: d.one(tagPhotometric, blackIsZero), compression: d.one(tagCompression, uncompressed), predictor: d.one(tagPredictor, 1),
	}
	p.chunkWidth, p.chunkHeight = d.one(tagTileWidth, p.Width), d.one(tagTileHeight, min(d.one(tagRowsPerStrip, p.Height), p.Height))
	if across, down := d.ratio(tagXResolution), d.ratio(tagYResolution); across > 0 {
		p.Aspect = down / across
	}
	if d.file.imageJ && (p.photometric == palette && isColourScale(d.all(tagColourMap)) || p.photometric == whiteIsZero) {
		p.photometric = blackIsZero
	}
	if p.compression == uncompressed || p.compression == jpegCoded {
		p.predictor = 1 // the tag is then without meaning
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	p.Stride, p.Channels = p.samples, p.samples
	extra := d.one(tagExtraSamples, 0)
	switch opacity := extra == 1 || extra == 2; {
	case p.photometric == palette:
		p.Stride, p.Channels = 3, 3
	case p.photometric == rgb || p.photometric == yCbCr:
		p.Channels, p.Alpha = 3, opacity && p.samples == 4
	case opacity && p.samples == 2:
		p.Channels = 1
	}
	switch {
	case p.format != unsigned || p.bits > 16 || d.file.scale != 0:
		p.Type = Float32
	case p.bits > 8:
		p.Type = Uint16
	default:
		p.Type = Uint8
	}
	return p, nil
}

// isColourScale tells a table that shows measurements from a photograph's palette. Each colour of
// a scale such as a rainbow rises and falls a few times, and a palette's jump about, dozens of times.
func isColourScale(colours []int64) bool {
	const mostSweeps = 3 * 5
	travel := int64(0)
	for i := 1; i < len(colours); i++ {
		travel += max(colours[i]-colours[i-1], colours[i-1]-colours[i])
	}
	return travel <= mostSweeps*math.MaxUint16
}

func (p *Page) check() error {
	const widestTile = 1 << 13 // where it is wider than the picture
	whole := p.bits == 8 || p.bits == 16 || p.bits == 32 || p.bits == 64
	switch {
	case min(p.Width, p.Height, p.chunkWidth, p.chunkHeight, p.samples, p.bits) < 1, max(p.Width, p.Height) > maxSide, p.samples > maxSamples,
		p.chunkWidth > max(2*p.Width, widestTile):
		return errors.New("its stated sizes cannot be true")
	case codecs[p.compression] == nil:
		return fmt.Errorf("its compression (number %d) cannot be read: save it with none, LZW or deflate", p.compression)
	case p.photometric > palette && (p.photometric != yCbCr || p.compression != jpegCoded),
		p.photometric == palette && (p.samples > 1 || p.bits > 8), (p.photometric == rgb || p.photometric == yCbCr) && p.samples < 3:
		return fmt.Errorf("its colour model (number %d) cannot be read: save it as grey or RGB", p.photometric)
	case p.format < unsigned || p.format > floating, !whole && (p.format != unsigned || p.bits > 16), p.format == floating && p.bits == 8,
		slices.ContainsFunc(p.directory.all(tagBits), func(bits int64) bool { return bits != int64(p.bits) }),
		p.compression == jpegCoded && p.bits != 8, (p.compression == fax3 || p.compression == fax4) && p.bits*p.samples != 1:
		return fmt.Errorf("its samples (format %d, of %d bits) cannot be read: save them as 8 or 16 bits, or as floats", p.format, p.bits)
	case p.predictor > floatingPoint, p.predictor > 1 && !whole:
		return fmt.Errorf("its predictor (number %d) cannot be read: save it without one", p.predictor)
	}
	return nil
}

func (p *Page) rowBytes(width, samples int) int { return (width*samples*p.bits + 7) / 8 }

// Need bounds the memory that Decode takes.
func (p *Page) Need() float64 {
	const codec = 1 << 17
	pixels, chunk := float64(p.Width)*float64(p.Height), float64(p.chunkWidth)*float64(p.chunkHeight)
	need := pixels*float64(p.Stride*int(p.Type)) + 24*float64(p.chunkWidth*p.samples) + 32*float64(p.samples)*pixels/chunk + codec
	switch p.compression {
	case jpegCoded:
		need += 20 * chunk
	case zstandard:
		need += maxWindow
	}
	return need
}
