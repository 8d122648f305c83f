package dataset

import (
	"archive/zip"
	"cmp"
	"image"
	"image/color"
	_ "image/jpeg" // registers its decoder, as do the three below
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/fault"
)

var (
	imageSuffixes = []string{".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}
	digits        = regexp.MustCompile(`\d+`)
	lastNumber    = regexp.MustCompile(`^(.*?)(\d+)\D*$`)
)

// maxImageFile bounds one image file: the largest picture at 16 bits a channel, uncompressed.
const maxImageFile = 9 * MaxSourcePixels

// naturalKey sorts frame2 before frame10.
func naturalKey(name string) string {
	return digits.ReplaceAllStringFunc(strings.ToLower(name), func(number string) string {
		return strings.Repeat("0", max(0, 20-len(number))) + number
	})
}

// imageClips sorts the images, and makes a clip of each folder.
func (u *upload) imageClips(files []*zip.File) [][]*zip.File {
	type entry struct {
		folder, key string
		file        *zip.File
	}
	var entries []entry
	var others []string
	for _, file := range files {
		folder, name := path.Split(strings.ReplaceAll(file.Name, `\`, "/"))
		if slices.Contains(imageSuffixes, strings.ToLower(path.Ext(name))) {
			entries = append(entries, entry{naturalKey(folder) + "\x00" + folder, naturalKey(name), file})
		} else {
			others = append(others, file.Name)
		}
	}
	if others != nil {
		u.note("these are not images, and were left out: %s", listed(others))
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.folder, b.folder), cmp.Compare(a.key, b.key)) })
	var clips [][]*zip.File
	for i, e := range entries {
		if i == 0 || e.folder != entries[i-1].folder {
			clips = append(clips, nil)
		}
		clips[len(clips)-1] = append(clips[len(clips)-1], e.file)
	}
	return clips
}

// imageTimes spaces the images by dt. Where their names count in ones, a number that is skipped is a dropped frame.
func imageTimes(files []*zip.File, dt float64) []float64 {
	numbers, stem := make([]float64, len(files)), ""
	for i, file := range files {
		parts := lastNumber.FindStringSubmatch(file.Name)
		if parts == nil || i > 0 && parts[1] != stem {
			return evenTimes(len(files), dt)
		}
		stem = parts[1]
		numbers[i], _ = strconv.ParseFloat(parts[2], 64)
	}
	if firstNotIncreasing(numbers) >= 0 || describeTimes(numbers).Step != 1 {
		return evenTimes(len(files), dt)
	}
	return retimed(numbers, dt)
}

func decodeMember[T any](file *zip.File, decode func(io.Reader) (T, string, error)) (decoded T, err error) {
	if file.UncompressedSize64 > maxImageFile {
		return decoded, tooLarge("image %.100q unpacks to more than %s", file.Name, fault.Bytes(maxImageFile))
	}
	in, err := file.Open()
	if err == nil {
		defer in.Close()
		decoded, _, err = decode(in)
	}
	if err != nil {
		return decoded, refuse("image %.100q cannot be read (%v)", file.Name, err)
	}
	return decoded, nil
}

func (u *upload) readImages(files []*zip.File) (*Dataset, error) {
	clips := u.imageClips(files)
	if clips == nil {
		return nil, refuse("the zip file holds neither NumPy arrays nor images (%s)", strings.Join(imageSuffixes, ", "))
	}
	if err := u.needDT("images have no times"); err != nil {
		return nil, err
	}
	config, err := decodeMember(clips[0][0], image.DecodeConfig)
	if err != nil {
		return nil, err
	}
	f, err := u.newFilm(imageSource(config))
	if err != nil {
		return nil, err
	}
	times, count := make([][]float64, len(clips)), 0
	for i, clip := range clips {
		times[i] = imageTimes(clip, *u.meta.DT)
		count += len(clip)
	}
	if err := checkUnpacked(count, config.Width, config.Height); err != nil {
		return nil, err
	}
	if err := f.plan(times, false); err != nil {
		return nil, err
	}
	const batch = 8 // bounds the pictures held at once
	for c, clip := range clips {
		for first := 0; first < len(clip); first += batch {
			if err := cores.Each(min(batch, len(clip)-first), func(i int) error { return f.putImage(c, first+i, clip[first+i]) }); err != nil {
				return nil, err
			}
		}
	}
	return f.finish(0)
}

func (f *film) putImage(clip, index int, file *zip.File) error {
	if err := f.ctx.Err(); err != nil || !f.wants(clip, index) {
		return err
	}
	config, err := decodeMember(file, image.DecodeConfig)
	if err != nil {
		return err
	}
	if s := imageSource(config); s != f.source {
		return refuse("image %.100q has %d×%d pixels, but the first has %d×%d", file.Name, config.Width, config.Height, f.stored.X, f.stored.Y)
	}
	img, err := decodeMember(file, image.Decode)
	if err != nil {
		return err
	}
	if img.Bounds().Size() != f.stored {
		return refuse("image %.100q does not fill its stated size", file.Name)
	}
	return f.put(clip, index, flatten(img))
}

func imageSource(config image.Config) source {
	s := source{size: image.Pt(config.Width, config.Height), channels: 3, modest: modestFootage}
	switch config.ColorModel {
	case color.Gray16Model:
		s.depth, s.channels = counts, 1
	case color.RGBA64Model, color.NRGBA64Model:
		s.depth = counts
	}
	return s
}
