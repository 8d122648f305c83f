package dataset

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimitsRefuseWithoutTheAllocation(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "frames.npy", UncompressedSize64: 1 << 40}); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	vast := animation(1, 1, 1, 1)
	copy(vast[6:], "\xff\xff\xff\xff")
	for word, c := range map[string]struct {
		file []byte
		meta string
	}{
		"unpacks":      {file: bomb.Bytes()},
		"65535×65535":  {file: vast},
		"smaller size": {npy("|u1", "5000, 1, 1", counting(5000)), `{"dt": 1, "size": 1024}`},
		"frames":       {npy("|u1", fmt.Sprint(MaxFrames+1, ", 1, 1"), make([]uint8, MaxFrames+1)), `{"dt": 1}`},
		"side":         {vast, `{"size": 100000}`},
		"lines":        {file: bytes.Repeat([]byte{'\n'}, MaxRows+1)},
		"longer":       {file: bytes.Repeat([]byte{'1'}, 2*MaxLine)},
		"columns":      {file: []byte(strings.Repeat("1,", MaxColumns+1))},
		"cells":        {[]byte(strings.Repeat("1,", 1000) + strings.Repeat("\n", MaxCells/1000+1)), `{"dt": 1}`},
		"nodes":        {file: []byte(strings.Replace(mesh41, "2 6 10 50", "2 9000000000 10 50", 1))},
	} {
		t.Run(word, func(t *testing.T) {
			var err error
			if used := allocatedBy(func() { _, err = readBytes(c.file, c.meta) }); used > 32<<20 {
				t.Errorf("%d bytes were allocated", used)
			}
			if !wantRefusal(t, err, word).TooLarge {
				t.Errorf("%v is not marked as past a limit", err)
			}
		})
	}
}

func TestLoadingTakesLittleMoreThanTheFrames(t *testing.T) {
	const size = 200 * 40 * 32 * 32
	var stored bytes.Buffer
	if err := mustRead(t, npy("|u1", "200, 40, 32, 32", counting(size)), `{"dt": 1}`).Save(&stored); err != nil {
		t.Fatal(err)
	}
	var err error
	if used := allocatedBy(func() { _, err = Load(&stored) }); err != nil || used > size*103/100 {
		t.Errorf("%d bytes were allocated for %d of frames (%v)", used, size, err)
	}
}

func TestCancelStopsEachReader(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, file := range [][]byte{[]byte(cleanTable), []byte(mesh22), animation(1, 1, 1, 1), twoClips().zipped()} {
		if _, err := (&upload{ctx: ctx, content: bytes.NewReader(file), length: int64(len(file))}).read(); !errors.Is(err, context.Canceled) {
			t.Errorf("%.8q: %v", file, err)
		}
	}
}
