// Package npz reads and writes NumPy's .npy and .npz files as streams, so that
// an array need never be held twice, nor a header believed. npyio does both,
// and so serves only to check this package in the tests.
package npz

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
)

const magic = "\x93NUMPY"

// Number lists the element types that can be written.
type Number interface {
	float64 | float32 | int | uint8
}

// Stream takes one array's elements in row-major order, in pieces of any size.
type Stream[T Number] struct {
	out    io.Writer
	left   int
	buffer []byte
}

// NewStream starts a .npy file of the given shape.
func NewStream[T Number](out io.Writer, shape ...int) (*Stream[T], error) {
	descr := "<f8"
	switch any(T(0)).(type) {
	case float32:
		descr = "<f4"
	case int:
		descr = "<i8"
	case uint8:
		descr = "|u1"
	}
	count, sides := 1, ""
	for _, side := range shape {
		count *= side
		sides += fmt.Sprintf("%d, ", side)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, sides)
	// NumPy aligns the body to 64 bytes; 11 counts the preamble and the newline.
	text += strings.Repeat(" ", -(len(text)+11)&63) + "\n"
	header := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text)))
	_, err := out.Write(append(header, text...))
	return &Stream[T]{out: out, left: count}, err
}

// Write appends values to the array.
func (s *Stream[T]) Write(values []T) error {
	if len(values) > s.left {
		return fmt.Errorf("npz: %d more values than the shape holds", len(values)-s.left)
	}
	s.left -= len(values)
	for len(values) > 0 {
		n := min(len(values), chunk)
		if _, err := s.out.Write(s.encode(values[:n])); err != nil {
			return err
		}
		values = values[n:]
	}
	return nil
}

func (s *Stream[T]) encode(values []T) []byte {
	encoded := s.buffer[:0]
	switch values := any(values).(type) {
	case []uint8:
		return values
	case []int:
		for _, v := range values {
			encoded = binary.LittleEndian.AppendUint64(encoded, uint64(v))
		}
	case []float32:
		for _, v := range values {
			encoded = binary.LittleEndian.AppendUint32(encoded, math.Float32bits(v))
		}
	case []float64:
		for _, v := range values {
			encoded = binary.LittleEndian.AppendUint64(encoded, math.Float64bits(v))
		}
	}
	s.buffer = encoded
	return encoded
}

// Close reports an array that was left short. It does not close the underlying writer.
func (s *Stream[T]) Close() error {
	if s.left != 0 {
		return fmt.Errorf("npz: the array lacks %d values", s.left)
	}
	return nil
}

// Save writes a whole .npy file.
func Save[T Number](out io.Writer, values []T, shape ...int) error {
	stream, err := NewStream[T](out, shape...)
	if err != nil {
		return err
	}
	if err := stream.Write(values); err != nil {
		return err
	}
	return stream.Close()
}

// Writer writes a .npz file, one array after another. Arrays are stored
// uncompressed: floats barely shrink, and a client can fetch one row by its range.
type Writer struct{ archive *zip.Writer }

// NewWriter starts a .npz file.
func NewWriter(out io.Writer) *Writer { return &Writer{zip.NewWriter(out)} }

// Close finishes the file. It does not close the underlying writer.
func (w *Writer) Close() error { return w.archive.Close() }

func (w *Writer) member(name string) (io.Writer, error) {
	return w.archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
}

// Add writes a whole array.
func Add[T Number](w *Writer, name string, values []T, shape ...int) error {
	out, err := w.member(name)
	if err != nil {
		return err
	}
	return Save(out, values, shape...)
}

// Begin starts an array that is written in pieces. Close it before the next one.
func Begin[T Number](w *Writer, name string, shape ...int) (*Stream[T], error) {
	out, err := w.member(name)
	if err != nil {
		return nil, err
	}
	return NewStream[T](out, shape...)
}
