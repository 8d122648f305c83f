package npz

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
)

func TestAnotherLibraryReadsWhatIsWritten(t *testing.T) {
	want := make([]float64, 3*chunk)
	for i := range want {
		want[i] = math.Sqrt(float64(i))
	}
	var file bytes.Buffer
	w := NewWriter(&file)
	stream, err := Begin[float64](w, "mean", 3, chunk)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(stream.Write(want[:5]), stream.Write(want[5:]), stream.Close(), Add(w, "count", []int{-7}), Add(w, "frames", []uint8{1, 255}, 2), w.Close()); err != nil {
		t.Fatal(err)
	}
	archive, err := OpenArchive(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	var mean []float64
	var count int64
	var frames []uint8
	for name, into := range map[string]any{"mean": &mean, "count": &count, "frames": &frames} {
		member, err := archive[name].Open()
		if err != nil {
			t.Fatal(err)
		}
		if err := npy.Read(member, into); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	if !slices.Equal(mean, want) || count != -7 || !slices.Equal(frames, []uint8{1, 255}) {
		t.Errorf("got %v…, %d and %v", mean[:3], count, frames)
	}
}

func TestReadsWhatAnotherLibraryWrote(t *testing.T) {
	for _, values := range []any{[]int8{-3, 100}, []int16{-3, 100}, []int32{-3, 100}, []int64{-3, 100}, []float32{-3, 100}, []float64{-3, 100}} {
		var file bytes.Buffer
		if err := npy.Write(&file, values); err != nil {
			t.Fatal(err)
		}
		for cut := range file.Len() {
			if _, err := Open(bytes.NewReader(file.Bytes()[:cut]), int64(cut)); err == nil {
				t.Fatalf("%T cut at %d was opened", values, cut)
			}
		}
		array, err := Open(&file, int64(file.Len()))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := array.Floats(); err != nil || !slices.Equal(got, []float64{-3, 100}) {
			t.Errorf("%T: got %v, %v", values, got, err)
		}
	}
}

func TestFortranPositions(t *testing.T) {
	next := (&Array{Shape: []int{2, 3, 4}, Fortran: true}).Positions()
	for k := range 4 {
		for j := range 3 {
			for i := range 2 {
				if got := next(); got != 12*i+4*j+k {
					t.Fatalf("[%d, %d, %d] is at %d", i, j, k, got)
				}
			}
		}
	}
}

func TestValuesMustFillTheShape(t *testing.T) {
	if Save(io.Discard, []float64{1, 2, 3}, 2) == nil || Save(io.Discard, []float64{1}, 2) == nil {
		t.Error("an array that does not fit its shape was written")
	}
}

func TestDamageIsCaughtByTheChecksum(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	if err := errors.Join(Add(w, "a", []uint8("pixels"), 6), w.Close()); err != nil {
		t.Fatal(err)
	}
	archive, err := OpenArchive(bytes.NewReader(bytes.Replace(file.Bytes(), []byte("pixels"), []byte("pixies"), 1)), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	array, err := archive.Open("a")
	if err == nil {
		_, err = array.Floats()
	}
	if err == nil {
		t.Error("a changed byte went unnoticed")
	}
}
