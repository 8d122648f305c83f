package dataset

import (
	"bytes"
	"image"
	"image/png"
	"math"
)

const previewSide = 640

// previewFraming frames the whole upright picture at a modest size.
func (s source) previewFraming() framing {
	upright := s.upright()
	return s.framed(quadOf(image.Rectangle{Max: upright}), withLongerSide(upright, min(previewSide, max(upright.X, upright.Y))))
}

// preview encodes the whole upright picture as a PNG. A deep picture's contrast is stretched.
func (s source) preview(p picture) ([]byte, error) {
	whole, channels := s.previewFraming(), 1
	if p.colours() == 3 {
		channels = 3
	}
	values, line := make([]float32, whole.size.X*whole.size.Y*channels), new(sampler)
	for row := range whole.size.Y { // a sampler for all rows could be larger than the picture
		line.runs, line.ends = line.runs[:0], line.ends[:0]
		line.addRow(whole, row, nil)
		for c := range channels {
			p.sample(line, c, values[row*whole.size.X*channels+c:], channels)
		}
	}
	black, white := 0.0, float64(math.MaxUint8)
	if s.depth != eightBits {
		black, white = robustRange(values)
	}
	return encodePNG(paint(values, whole.size, black, white))
}

// paint makes a picture of grey or colour values. Missing pixels are transparent.
func paint(values []float32, size image.Point, black, white float64) *image.NRGBA {
	img, channels := image.NewNRGBA(image.Rectangle{Max: size}), len(values)/(size.X*size.Y)
	for i := range size.X * size.Y {
		img.Pix[4*i+3] = math.MaxUint8
		for c := range 3 {
			value := values[i*channels+c%channels]
			if img.Pix[4*i+c] = toByte(math.MaxUint8 * (float64(value) - black) / (white - black)); missing(value) {
				img.Pix[4*i+3] = 0
			}
		}
	}
	return img
}

func encodePNG(img image.Image) ([]byte, error) {
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, img)
	return encoded.Bytes(), err
}
