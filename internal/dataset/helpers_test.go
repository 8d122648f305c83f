package dataset

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

var nan = math.NaN()

func parseMeta(text string) (meta Meta, err error) {
	if text != "" {
		err = json.Unmarshal([]byte(text), &meta)
	}
	return meta, err
}

func readBytes(content []byte, metaText string) (*Dataset, error) {
	meta, err := parseMeta(metaText)
	if err != nil {
		return nil, err
	}
	return (&upload{ctx: context.Background(), content: bytes.NewReader(content), length: int64(len(content)), name: "upload", meta: meta}).read()
}

// mustRead returns the dataset as it comes back from its stored form.
func mustRead(t testing.TB, content []byte, meta string) *Dataset {
	t.Helper()
	d, err := readBytes(content, meta)
	if err != nil {
		t.Fatal(err)
	}
	return roundTrip(t, d)
}

func roundTrip(t testing.TB, d *Dataset) *Dataset {
	t.Helper()
	var stored bytes.Buffer
	if err := d.Save(&stored); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(&stored)
	if err != nil || stored.Len() > 0 {
		t.Fatalf("loading: %v, with %d bytes left", err, stored.Len())
	}
	loaded.Preview = d.Preview
	return loaded
}

// wantRefusal checks that err is a fault whose text has each of the words.
func wantRefusal(t *testing.T, err error, words ...string) fault.Error {
	t.Helper()
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Fatalf("got %v, not a refusal with %q", err, words)
	}
	for _, word := range words {
		if !strings.Contains(refusal.Error(), word) {
			t.Errorf("%q lacks %q", refusal, word)
		}
	}
	return *refusal
}

func wantNumbers(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b) || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// npy writes an array's file by hand. The shape is Python's, and a descr that ends in F asks for Fortran order.
func npy(descr, shape string, values any) []byte {
	descr, fortran := strings.CutSuffix(descr, "F")
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, map[bool]string{true: "True", false: "False"}[fortran], shape)
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, err := binary.Append(fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s", len(header), header), order, values)
	if err != nil {
		panic(err)
	}
	return file
}

func floats(shape string, values ...float64) []byte { return npy("<f8", shape, values) }

type members map[string][]byte

func (m members) zipped() []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range sortedKeys(m) {
		out, _ := archive.Create(name)
		_, _ = out.Write(m[name])
	}
	_ = archive.Close()
	return file.Bytes()
}

func counting(n int) []uint8 {
	values := make([]uint8, n)
	for i := range values {
		values[i] = uint8(i)
	}
	return values
}
