package dataset

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

const (
	// defaultSide is the longer side that large pictures are scaled to.
	defaultSide = 64
	// Pictures with no side longer than these are kept as they are. An array's size is its maker's choice.
	modestFootage, modestArray = 128, 256
	previewSide                = 640
)

// picture is a frame at its source's size. With four channels, the last is ignored.
type picture struct {
	pixels                  []uint8
	width, height, channels int
}

// flatten lays a decoded image on white, where it is not opaque.
func flatten(img image.Image) picture {
	size := img.Bounds().Size()
	if grey, ok := img.(*image.Gray); ok && grey.Stride == size.X {
		return picture{grey.Pix, size.X, size.Y, 1}
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(canvas, canvas.Rect, img, img.Bounds().Min, draw.Src)
	for i := 0; i < len(canvas.Pix); i += 4 {
		clear := 255 - canvas.Pix[i+3]
		canvas.Pix[i], canvas.Pix[i+1], canvas.Pix[i+2] = canvas.Pix[i]+clear, canvas.Pix[i+1]+clear, canvas.Pix[i+2]+clear
	}
	return picture{canvas.Pix, size.X, size.Y, 4}
}

// framing is the part of the source that is kept, and the size that it is scaled to.
type framing struct {
	source, size  image.Point
	crop          image.Rectangle
	columns, rows []share
}

// share lists the source's columns or rows that make one kept column or row, and their weights.
type share struct {
	first   int
	weights []float32
}

func checkSource(width, height int) error {
	if width < 1 || height < 1 {
		return refuse("its frames of %d×%d pixels are empty", width, height)
	}
	if float64(width)*float64(height) > MaxSourcePixels {
		return tooLarge("a picture may have at most %d pixels, and these have %d×%d", MaxSourcePixels, width, height)
	}
	return nil
}

func (m Meta) framing(width, height, modest int) (framing, error) {
	if err := checkSource(width, height); err != nil {
		return framing{}, err
	}
	crop := image.Rect(0, 0, width, height)
	if c := m.Crop; c != nil {
		if c[2] > width-c[0] || c[3] > height-c[1] {
			return framing{}, fault.Invalid("meta.crop", "[left, top, width, height] = %v reaches outside the picture of %d×%d pixels", c, width, height)
		}
		crop = image.Rect(c[0], c[1], c[0]+c[2], c[1]+c[3])
	}
	size := crop.Size()
	switch {
	case len(m.Size) == 2:
		size = image.Pt(m.Size[0], m.Size[1])
	case len(m.Size) == 1:
		size = withLongerSide(size, m.Size[0])
	case max(size.X, size.Y) > modest:
		size = withLongerSide(size, defaultSide)
	}
	return newFraming(image.Pt(width, height), crop, size), nil
}

func withLongerSide(size image.Point, side int) image.Point {
	scale := float64(side) / float64(max(size.X, size.Y))
	return image.Pt(max(1, int(math.Round(float64(size.X)*scale))), max(1, int(math.Round(float64(size.Y)*scale))))
}

func newFraming(source image.Point, crop image.Rectangle, size image.Point) framing {
	return framing{source, size, crop, shares(crop.Min.X, crop.Dx(), size.X), shares(crop.Min.Y, crop.Dy(), size.Y)}
}

// shares divides length pixels into equal parts, weighting each pixel by its overlap.
func shares(start, length, parts int) []share {
	all := make([]share, parts)
	for i := range all {
		from, to := i*length, (i+1)*length // in units of 1/parts of a pixel
		all[i].first = start + from/parts
		for pixel := from / parts; pixel*parts < to; pixel++ {
			overlap := min(to, (pixel+1)*parts) - max(from, pixel*parts)
			all[i].weights = append(all[i].weights, float32(overlap)/float32(length))
		}
	}
	return all
}

// apply crops and area-averages a picture into out, whose length says whether it has one channel or three.
func (f framing) apply(out []uint8, p picture) {
	channels := len(out) / (f.size.X * f.size.Y)
	if f.size == f.source && f.crop.Size() == f.source && channels == p.channels {
		copy(out, p.pixels)
		return
	}
	sums := make([]float32, f.crop.Dx()*p.channels)
	for _, row := range f.rows {
		clear(sums)
		for i, weight := range row.weights {
			line := p.pixels[((row.first+i)*p.width+f.crop.Min.X)*p.channels:][:len(sums)]
			for j, v := range line {
				sums[j] += weight * float32(v)
			}
		}
		for _, column := range f.columns {
			for c := range channels {
				sum, at := float32(0.5), (column.first-f.crop.Min.X)*p.channels+min(c, p.channels-1)
				for i, weight := range column.weights {
					sum += weight * sums[at+i*p.channels]
				}
				out[c] = uint8(min(sum, 255))
			}
			out = out[channels:]
		}
	}
}

// preview encodes the whole picture as a PNG of modest size.
func (p picture) preview() ([]byte, error) {
	source := image.Pt(p.width, p.height)
	size := withLongerSide(source, min(previewSide, max(p.width, p.height)))
	colours := make([]uint8, 3*size.X*size.Y)
	newFraming(source, image.Rectangle{Max: source}, size).apply(colours, p)
	img := image.NewRGBA(image.Rectangle{Max: size})
	for i := range size.X * size.Y {
		copy(img.Pix[4*i:], colours[3*i:3*i+3])
		img.Pix[4*i+3] = 255
	}
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img)
	return encoded.Bytes(), err
}
