package npz

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	chunk     = 1 << 14 // elements converted at a time
	maxHeader = 1 << 16
	maxRank   = 32
)

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"])?`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	errHeader    = errors.New("its NumPy header is cut short or damaged")
)

// Array is an open .npy file whose header agrees with its length. Its body can be read once.
type Array struct {
	Shape []int
	// Fortran is set when the first index varies fastest in the body.
	Fortran bool
	Type    Type
	count   int
	body    io.Reader
}

// Open reads the header of a .npy file of size bytes.
func Open(in io.Reader, size int64) (*Array, error) {
	text, used, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	descr, order, shape := descrField.FindStringSubmatch(text), fortranField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return nil, errHeader
	}
	array := &Array{Fortran: order[1] == "True", count: 1, body: in}
	if array.Type, err = parseType(descr[1]); err != nil {
		return nil, err
	}
	bytes := float64(array.Type.Size)
	for side := range strings.FieldsSeq(strings.NewReplacer(",", " ", "L", "").Replace(shape[1])) {
		n, err := strconv.Atoi(side)
		if err != nil || n < 0 || len(array.Shape) == maxRank {
			return nil, errHeader
		}
		array.Shape = append(array.Shape, n)
		array.count *= n
		bytes *= float64(n)
	}
	if body := size - used; bytes > float64(body) || bytes > 1<<52 || math.IsNaN(bytes) {
		return nil, fmt.Errorf("it is cut short: shape %v needs %.0f bytes, and %d are there", array.Shape, bytes, body)
	}
	return array, nil
}

func readHeader(in io.Reader) (text string, used int64, err error) {
	var preamble [12]byte
	if _, err := io.ReadFull(in, preamble[:10]); err != nil || string(preamble[:6]) != magic {
		return "", 0, errHeader
	}
	used = 10
	if preamble[6] > 1 { // later versions count the header in four bytes
		if _, err := io.ReadFull(in, preamble[10:]); err != nil {
			return "", 0, errHeader
		}
		used = 12
	}
	length := binary.LittleEndian.Uint32(preamble[8:])
	if length > maxHeader {
		return "", 0, errHeader
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(in, header); err != nil {
		return "", 0, errHeader
	}
	return string(header), used + int64(length), nil
}

// Len is the number of elements.
func (a *Array) Len() int { return a.count }

// Raw is the undecoded body.
func (a *Array) Raw() io.Reader { return a.body }

// Each passes the elements to visit in pieces, in the order in which they are stored.
func (a *Array) Each(visit func(values []float64) error) error {
	raw, values := make([]byte, min(a.count, chunk)*a.Type.Size), make([]float64, min(a.count, chunk))
	for left := a.count; left > 0; left -= chunk {
		n := min(left, chunk)
		if _, err := io.ReadFull(a.body, raw[:n*a.Type.Size]); err != nil {
			return fmt.Errorf("it is cut short or damaged: %w", err)
		}
		a.Type.Decode(values[:n], raw)
		if err := visit(values[:n]); err != nil {
			return err
		}
	}
	return a.Finish()
}

// Finish reads to the end of a body whose elements have been read, which is where a zip checks its sum.
func (a *Array) Finish() error {
	if _, err := io.CopyN(io.Discard, a.body, 1); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

// Floats reads the elements in row-major order. The caller first checks Len against its own limit.
func (a *Array) Floats() ([]float64, error) {
	all, next := make([]float64, a.count), a.Positions()
	return all, a.Each(func(values []float64) error {
		for _, v := range values {
			all[next()] = v
		}
		return nil
	})
}

// Positions returns a function that gives the row-major position of each stored element in turn.
func (a *Array) Positions() func() int {
	at := 0
	if !a.Fortran {
		return func() int { at++; return at - 1 }
	}
	index, strides := make([]int, len(a.Shape)), make([]int, len(a.Shape))
	for axis, stride := len(a.Shape)-1, 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= a.Shape[axis]
	}
	return func() int {
		current := at
		for axis, side := range a.Shape {
			at += strides[axis]
			if index[axis]++; index[axis] < side {
				break
			}
			index[axis] = 0
			at -= side * strides[axis]
		}
		return current
	}
}

// Archive is an open .npz file: its members by array name.
type Archive map[string]*zip.File

// NewArchive finds the arrays in a zip file.
func NewArchive(archive *zip.Reader) Archive {
	members := Archive{}
	for _, file := range archive.File {
		if name, ok := strings.CutSuffix(file.Name, ".npy"); ok {
			members[name] = file
		}
	}
	return members
}

// OpenArchive opens a .npz file of size bytes.
func OpenArchive(in io.ReaderAt, size int64) (Archive, error) {
	archive, err := zip.NewReader(in, size)
	if err != nil {
		return nil, err
	}
	return NewArchive(archive), nil
}

// Open starts reading the named array.
func (a Archive) Open(name string) (*Array, error) {
	file, ok := a[name]
	if !ok {
		return nil, errors.New("there is no such array")
	}
	// Deflate shrinks by a factor of 1032 at best, so a larger claim is false.
	if file.UncompressedSize64/1040 > file.CompressedSize64 {
		return nil, errors.New("its stated size cannot be true")
	}
	in, err := file.Open()
	if err != nil {
		return nil, err
	}
	return Open(in, int64(file.UncompressedSize64))
}
