package dataset

import (
	"encoding/binary"
	"image"
	"image/draw"
	"math"
	"slices"
)

// picture is a frame as the file stores it: a raster of any kind of sample.
type picture interface {
	colours() int
	sample(s *sampler, channel int, out []float32, step int)
	survey(s *sampler, channel int) extremes
}

type sample interface{ uint8 | uint16 | float32 }

// raster holds stride samples for each pixel, of which the first channels count.
type raster[T sample] struct {
	samples          []T
	stride, channels int
}

func (r raster[T]) colours() int { return r.channels }

// flatten lays a decoded image on white, where it is not opaque. It may reuse the image's memory.
func flatten(img image.Image) picture {
	size := img.Bounds().Size()
	switch img := img.(type) {
	case *image.Gray:
		for y := range size.Y { // a JPEG's rows are padded
			copy(img.Pix[y*size.X:][:size.X], img.Pix[y*img.Stride:])
		}
		return raster[uint8]{img.Pix[:size.X*size.Y], 1, 1}
	case *image.Gray16:
		return raster[uint16]{words(img.Pix), 1, 1}
	case *image.RGBA64: // decoders give this and the next for opaque pictures only
		return raster[uint16]{words(img.Pix), 4, 3}
	case *image.RGBA:
		return raster[uint8]{img.Pix, 4, 3}
	case *image.NRGBA64:
		return raster[uint16]{overWhite(words(img.Pix), math.MaxUint16), 4, 3}
	case *image.NRGBA:
		return raster[uint8]{overWhite(img.Pix, math.MaxUint8), 4, 3}
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(canvas, canvas.Rect, img, img.Bounds().Min, draw.Src)
	for i := 0; i < len(canvas.Pix); i += 4 {
		clear := 255 - canvas.Pix[i+3]
		canvas.Pix[i], canvas.Pix[i+1], canvas.Pix[i+2] = canvas.Pix[i]+clear, canvas.Pix[i+1]+clear, canvas.Pix[i+2]+clear
	}
	return raster[uint8]{canvas.Pix, 4, 3}
}

func words(bigEndian []byte) []uint16 {
	samples := make([]uint16, len(bigEndian)/2)
	for i := range samples {
		samples[i] = binary.BigEndian.Uint16(bigEndian[2*i:])
	}
	return samples
}

// overWhite lays RGBA pixels on white, in place.
func overWhite[T sample](pixels []T, white T) []T {
	for rgba := range slices.Chunk(pixels, 4) {
		if rgba[3] == white {
			continue
		}
		for c, v := range rgba[:3] {
			rgba[c] = white - T((float64(white)-float64(v))*float64(rgba[3])/float64(white))
		}
	}
	return pixels
}
