package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers its decoder, as do the two below
	"io"

	"github.com/bep/imagemeta"
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/webp"
)

// imagePage is a PNG, JPEG, GIF, BMP or WebP file.
type imagePage struct{ pictureFile }

func (f imagePage) page(_ int, use func(page) error) error {
	header := f.stream()
	config, format, err := image.DecodeConfig(header)
	if err != nil {
		return f.unreadable(err)
	}
	s := source{size: image.Pt(config.Width, config.Height), channels: 3, orientation: f.orientation(format), modest: modestFootage}
	switch config.ColorModel {
	case color.Gray16Model:
		s.depth, s.channels = counts, 1
	case color.RGBA64Model, color.NRGBA64Model:
		s.depth = counts
	}
	read, _ := header.Seek(0, io.SeekCurrent)
	need := f.bytesPerPixel(config, format, read) * float64(config.Width) * float64(config.Height)
	return use(page{name: fmt.Sprintf("%.100q", f.name), source: s, need: need, decode: func() (picture, error) {
		img, _, err := image.Decode(f.stream())
		if err == nil && img.Bounds().Size() != s.size {
			err = errors.New("it does not fill its stated size")
		}
		if err != nil {
			return nil, f.unreadable(err)
		}
		return flatten(img), nil
	}})
}

// bytesPerPixel is the memory that the decoder and flatten take together, going by a header of so many bytes.
func (f imagePage) bytesPerPixel(config image.Config, format string, headerLength int64) float64 {
	const usualHeader, longestHeader = 1 << 13, 1 << 20
	header := make([]byte, min(max(headerLength, usualHeader), longestHeader))
	_, _ = f.ReadAt(header, 0) // the file may be shorter
	// A grey PNG that has a transparent level is decoded in colour, which its configuration does not say.
	opaque := format != "png" || bytes.Contains(header, []byte("IDAT")) && !bytes.Contains(header, []byte("tRNS"))
	decoded, flattened := 4.0, 4.0
	switch _, paletted := config.ColorModel.(color.Palette); {
	case paletted:
		decoded = 1
	case config.ColorModel == color.GrayModel && opaque:
		decoded, flattened = 1, 0
	case config.ColorModel == color.Gray16Model && opaque:
		decoded, flattened = 2, 2
	case config.ColorModel == color.Gray16Model, config.ColorModel == color.RGBA64Model, config.ColorModel == color.NRGBA64Model:
		decoded, flattened = 8, 8
	case format == "png":
		flattened = 0
	}
	const interlaceAt, progressive = 28, "\xff\xc2"
	switch {
	case format == "png" && header[interlaceAt] != 0:
		decoded *= 2
	case format == "jpeg" && (headerLength > longestHeader || bytes.Contains(header, []byte(progressive))):
		decoded *= 5 // an int32 for each sample
	}
	return decoded + flattened
}

// orientation returns 1 unless sound EXIF data say otherwise, as viewers do.
func (f imagePage) orientation(format string) int {
	found := 1
	kind, known := map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP}[format]
	if !known {
		return found
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: f.stream(), ImageFormat: kind, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if number, ok := tag.Value.(uint16); ok && number >= 1 && number <= 8 {
				found = int(number)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return found
}
