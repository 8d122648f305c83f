package dataset

import (
	"archive/zip"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	imageSuffixes  = []string{".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp"}
	matrixSuffixes = []string{".csv", ".tsv", ".txt", ".asc", ".dat"}
	digits         = regexp.MustCompile(`\d+`)
	lastNumber     = regexp.MustCompile(`^(.*?)(\d+)\D*$`)
)

func suffixOf(name string) string { return strings.ToLower(path.Ext(name)) }

// naturalKey sorts frame2 before frame10.
func naturalKey(name string) string {
	return digits.ReplaceAllStringFunc(strings.ToLower(name), func(number string) string {
		return strings.Repeat("0", max(0, 20-len(number))) + number
	})
}

// frameSuffixes tells the frames from the notes beside them. Frames are images or else, if
// there is at most one image such as a thumbnail, text files with the commonest suffix.
func frameSuffixes(files []*zip.File) []string {
	count, images := map[string]int{}, 0
	for _, file := range files {
		count[suffixOf(file.Name)]++
	}
	for _, suffix := range imageSuffixes {
		images += count[suffix]
	}
	text := slices.MaxFunc(matrixSuffixes, func(a, b string) int { return count[a] - count[b] })
	if stacks := count[".tif"] + count[".tiff"]; images > 1 || stacks > 0 || count[text] < 2 {
		return imageSuffixes
	}
	return []string{text}
}

// folders returns the files that hold frames, in natural order, folder by folder.
func (u *upload) folders(files []*zip.File) [][]*zip.File {
	type entry struct {
		folder, key string
		file        *zip.File
	}
	var entries []entry
	var others []string
	suffixes := frameSuffixes(files)
	for _, file := range files {
		folder, name := path.Split(strings.ReplaceAll(file.Name, `\`, "/"))
		if slices.Contains(suffixes, suffixOf(name)) {
			entries = append(entries, entry{naturalKey(folder) + "\x00" + folder, naturalKey(name), file})
		} else {
			others = append(others, file.Name)
		}
	}
	if others != nil {
		u.note("these are not frames, and were left out: %s", listed(others))
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.folder, b.folder), cmp.Compare(a.key, b.key)) })
	var folders [][]*zip.File
	for i, e := range entries {
		if i == 0 || e.folder != entries[i-1].folder {
			folders = append(folders, nil)
		}
		folders[len(folders)-1] = append(folders[len(folders)-1], e.file)
	}
	return folders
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
	return retimed(numbers, dt, 0)
}

// readImages makes a clip of each stack, and of the single pictures in each folder.
func (u *upload) readImages(files []*zip.File) (*Dataset, error) {
	var reels []reel
	for _, folder := range u.folders(files) {
		var singles []*zip.File
		for _, file := range folder {
			stack, err := u.zippedStack(file)
			switch {
			case err != nil:
				return nil, err
			case stack.times != nil:
				reels = append(reels, stack)
			default:
				singles = append(singles, file)
			}
		}
		if singles == nil {
			continue
		}
		if err := u.needDT("single pictures have no times"); err != nil {
			return nil, err
		}
		reels = append(reels, reel{times: imageTimes(singles, *u.meta.DT), open: func() (pages, error) { return memberPages{u, singles}, nil }})
	}
	if reels == nil {
		return nil, refuse("the zip file holds no NumPy arrays, images (%s) or text matrices (two or more of %s); a table or a video must be unpacked first",
			strings.Join(imageSuffixes, ", "), strings.Join(matrixSuffixes, ", "))
	}
	if len(reels) > 1 {
		u.note("each folder of pictures, and each stack, is a clip of its own: there are %d", len(reels))
	}
	return u.readReels(reels)
}

// zippedStack returns a member that is a TIFF of several frames as a clip, and any other as a reel with no times.
func (u *upload) zippedStack(file *zip.File) (reel, error) {
	if !strings.HasPrefix(suffixOf(file.Name), ".tif") {
		return reel{}, nil
	}
	open := func() (pages, error) { return u.openMember(file) }
	opened, err := open()
	if err != nil {
		return reel{}, err
	}
	defer opened.close()
	if stack, ok := opened.(*tiffPages); ok && stack.Frames > 1 {
		return u.stackReel(stack, open)
	}
	return reel{}, nil
}

// memberPages is a clip that has a file for each frame.
type memberPages struct {
	upload *upload
	files  []*zip.File
}

func (m memberPages) close() {}

func (m memberPages) page(index int, use func(page) error) error {
	opened, err := m.upload.openMember(m.files[index])
	if err != nil {
		return err
	}
	defer opened.close()
	return opened.page(0, func(p page) error {
		p.held += min(float64(m.files[index].UncompressedSize64), maxHeldMember)
		return use(p)
	})
}
