package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/memory"
)

func tiffFixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "tiff", "testdata", name+".tif"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestTIFFStacks(t *testing.T) {
	d := mustRead(t, tiffFixture(t, "imagej-contiguous"), "")
	wantNumbers(t, "times and counts", append(d.Video.Clips[0].Times, readFrame(d.Video, 1)[:2]...), []float64{0, 0.04, 257 * 100, 257 * 101})
	wantLimits(t, d.Video, 0, 65535)
	wantNumbers(t, "a channel", readFrame(mustRead(t, tiffFixture(t, "imagej-channels"), `{"channel": 2}`).Video, 1)[:1], []float64{160})
	wantNumbers(t, "a colour", readFrame(mustRead(t, tiffFixture(t, "16-rgb-planes"), `{"dt": 1, "channel": "green"}`).Video, 1)[:1], []float64{257 * 130})

	zipped := members{"b.tif": tiffFixture(t, "imagej-contiguous"), "a.TIFF": tiffFixture(t, "16-bigtiff-tiles"), "log.txt": nil, "more.txt": nil}
	if clips := mustRead(t, zipped.zipped(), `{"dt": 2}`).Video.Clips; len(clips) != 2 || fmt.Sprint(clips[0]) != fmt.Sprint(clips[1]) || clips[1].Times[1] != 2 {
		t.Errorf("two zipped stacks gave %v", clips)
	}
	for words, file := range map[string][]byte{
		"meta.channel 3":                   tiffFixture(t, "imagej-channels"),
		"meta.dt interval":                 tiffFixture(t, "signed"),
		"depths":                           tiffFixture(t, "imagej-depths"),
		"b.tif cut short (frame 1)":        members{"b.tif": zipped["b.tif"][:len(zipped["b.tif"])-9]}.zipped(),
		"no images text matrices unpacked": members{"table.csv": []byte("1,2\n3,4\n")}.zipped(),
	} {
		_, err := readBytes(file, "")
		wantRefusal(t, err, strings.Fields(words)...)
	}
}

// imageJStack is a contiguous stack of 16-bit frames, each of which is flat at its number.
func imageJStack(frames, side int) []byte {
	about := fmt.Sprintf("%-64s", fmt.Sprintf("ImageJ=1.54\nimages=%d\nfinterval=1\n", frames))
	entries := [][3]int{{256, 1, side}, {257, 1, side}, {258, 1, 16}, {270, 64, 8}, {273, 1, 72 + 2 + 5*12 + 4}}
	file := []byte("II*\x00\x48\x00\x00\x00" + about + "\x05\x00")
	for _, e := range entries {
		kind := map[bool]uint32{true: 2, false: 4}[e[0] == 270]
		file, _ = binary.Append(file, binary.LittleEndian, []uint32{uint32(e[0]) | kind<<16, uint32(e[1]), uint32(e[2])})
	}
	file = append(file, 0, 0, 0, 0)
	for i := range frames {
		file = append(file, bytes.Repeat([]byte{byte(i), byte(i >> 8)}, side*side)...)
	}
	return file
}

func readWithin(t *testing.T, limit int64, content []byte, metaText string) (*Dataset, error) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "upload"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, account := memory.NewBudget(limit).Open(t.Context())
	defer account.Close()
	meta, _ := parseMeta(metaText)
	d, err := Read(ctx, filepath.Join(folder, "upload"), "upload", meta)
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("these files were left: %v", left)
	}
	return d, err
}

func TestAZippedStackLargerThanMemoryIsStreamed(t *testing.T) {
	d, err := readWithin(t, 12<<20, members{"stack.tif": imageJStack(100, 256)}.zipped(), "")
	if err != nil {
		t.Fatal(err)
	}
	wantNumbers(t, "the last frame", readFrame(d.Video, 99)[:1], []float64{99})
}

func TestDecodersAskForTheirMemoryFirst(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	picture := encodedPNG(image.NewNRGBA(image.Rect(0, 0, 2000, 2000)))
	pictures, vast := members{"1.png": picture, "2.png": picture, "3.png": picture}.zipped(), animation(1, 1, 1, 1)
	copy(vast[6:], "\x00\x08\x00\x08")
	for what, file := range map[string][]byte{
		"decoding a picture": pictures, "decoding the GIF": vast, "the kept frames": npy("|u1", "400, 256, 256", make([]uint8, 400<<16)),
		"reading the array": npy("<u2F", "50, 400, 400", append([]uint16{999}, make([]uint16, 50*400*400)...)),
	} {
		var err error
		if used := allocatedBy(func() { _, err = readWithin(t, 28<<20, file, `{"dt": 1}`) }); used > 14<<20 {
			t.Errorf("%s: %d bytes were allocated", what, used)
		}
		wantRefusal(t, err, what, "memory")
	}
	many := members{}
	for i := range 300 {
		many[fmt.Sprintf("%01000d.png", i)] = nil
	}
	_, err := readWithin(t, 1<<20, many.zipped(), "")
	wantRefusal(t, err, "list of members")
	// There is room for one at a time.
	if _, err := readWithin(t, 48<<20, pictures, `{"dt": 1}`); err != nil {
		t.Error(err)
	}
}
