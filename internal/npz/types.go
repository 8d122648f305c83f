package npz

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Type is an array's element type.
type Type struct {
	// Kind is NumPy's letter: b for bool, i and u for integers, f for floats.
	Kind      byte
	Size      int
	BigEndian bool
}

var ordinaryTypes = []string{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}

func parseType(descr string) (Type, error) {
	switch {
	case descr == "":
		return Type{}, errors.New("it holds records, not plain numbers")
	case descr[1:] == "O":
		return Type{}, errors.New("it holds pickled Python objects, not plain numbers")
	case !slices.Contains(ordinaryTypes, descr[1:]):
		return Type{}, fmt.Errorf("its type %.20q is not bool, an integer or a float of up to 64 bits", descr)
	}
	return Type{Kind: descr[1], Size: int(descr[2] - '0'), BigEndian: descr[0] == '>'}, nil
}

// Decode fills values from their stored bytes, which it may reorder.
func (t Type) Decode(values []float64, raw []byte) {
	if t.BigEndian {
		for element := range slices.Chunk(raw[:len(values)*t.Size], t.Size) {
			slices.Reverse(element)
		}
	}
	unused := 64 - 8*t.Size
	for i := range values {
		bits := littleEndian(raw[i*t.Size:], t.Size)
		switch {
		case t.Kind == 'i':
			values[i] = float64(int64(bits<<unused) >> unused)
		case t.Kind != 'f':
			values[i] = float64(bits)
		case t.Size == 8:
			values[i] = math.Float64frombits(bits)
		case t.Size == 4:
			values[i] = float64(math.Float32frombits(uint32(bits)))
		default:
			values[i] = half(uint16(bits))
		}
	}
}

func littleEndian(raw []byte, size int) uint64 {
	switch size {
	case 8:
		return binary.LittleEndian.Uint64(raw)
	case 4:
		return uint64(binary.LittleEndian.Uint32(raw))
	case 2:
		return uint64(binary.LittleEndian.Uint16(raw))
	}
	return uint64(raw[0])
}

// half decodes an IEEE 754 binary16 number.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}
