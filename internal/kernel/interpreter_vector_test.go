//go:build amd64

package kernel

import (
	"encoding/binary"
	"math"
	"strings"
)

// lanes is a register's or some memory's bytes, read as numbers of one size.
type lanes struct {
	bytes []byte
	size  int
}

func (l lanes) count() int        { return len(l.bytes) / l.size }
func (l lanes) raw(i int) []byte  { return l.bytes[i*l.size:][:l.size] }
func (l lanes) bits(i int) uint32 { return binary.LittleEndian.Uint32(l.raw(i)) }

func (l lanes) setBits(i int, bits uint32) { binary.LittleEndian.PutUint32(l.raw(i), bits) }

func (l lanes) float(i int) float64 {
	if l.size == 4 {
		return float64(math.Float32frombits(l.bits(i)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(l.raw(i)))
}

func (l lanes) setFloat(i int, v float64) {
	if l.size == 4 {
		l.setBits(i, math.Float32bits(float32(v)))
		return
	}
	binary.LittleEndian.PutUint64(l.raw(i), math.Float64bits(v))
}

// place is n bytes of an operand, from an offset.
func (p *processor) place(o operand, offset, n int) []byte {
	if o.memory {
		return p.memory(p.address(o)+offset, n)
	}
	return p.vectors[o.value][:o.bytes:o.bytes][offset:][:n]
}

// arithmetic takes Intel's first and second sources, and what the destination held.
var arithmetic = map[string]func(a, b, old float64) float64{
	"VADD":      func(a, b, _ float64) float64 { return a + b },
	"VSUB":      func(a, b, _ float64) float64 { return a - b },
	"VMUL":      func(a, b, _ float64) float64 { return a * b },
	"VDIV":      func(a, b, _ float64) float64 { return a / b },
	"VSQRT":     func(a, _, _ float64) float64 { return math.Sqrt(a) },
	"VFMADD231": math.FMA,
	"VMAX": func(a, b, _ float64) float64 {
		if a > b {
			return a
		}
		return b
	},
}

func (p *processor) vectorStep(name string, ops []operand) {
	if name == "VZEROUPPER" {
		return
	}
	size, width, dst := 4, 0, ops[len(ops)-1]
	if strings.HasSuffix(name, "PD") || strings.HasSuffix(name, "SD") {
		size = 8
	}
	for _, o := range ops {
		width = max(width, o.bytes)
	}
	var result [64]byte // whatever an instruction does not write, it zeroes
	out := lanes{result[:width], size}
	switch {
	case strings.HasPrefix(dst.text, "K"), name == "VMOVMSKPS":
		p.generals[dst.text] = p.test(name, ops, width)
	case strings.HasPrefix(name, "VMOVUPS") || strings.HasPrefix(name, "VMASKMOV"):
		p.move(name, ops, out)
	case name == "VMOVSS" || name == "VMOVSD":
		copy(p.memory(p.address(dst), size), p.place(ops[0], 0, size))
	case name == "VEXTRACTF128" && ops[0].value == 1 && width == 32, name == "VEXTRACTF64X4" && ops[0].value == 1 && width == 64:
		copy(result[:], p.place(ops[1], width/2, width/2))
	default:
		for i := range out.count() {
			p.lane(name, ops, out, i)
		}
	}
	if dst.bytes > 0 {
		p.vectors[dst.value] = result
	}
}

// move copies the lanes that a mask allows. Those it does not are never touched in memory.
func (p *processor) move(name string, ops []operand, out lanes) {
	src, dst := ops[0], ops[len(ops)-1]
	for i := range out.count() {
		allowed := true
		switch {
		case strings.HasPrefix(name, "VMASKMOV"):
			allowed = p.place(ops[1], (i+1)*out.size-1, 1)[0] >= 0x80
		case len(ops) == 3:
			allowed = p.general(ops[1].text)>>i&1 == 1
		}
		switch {
		case allowed && dst.memory:
			copy(p.place(dst, i*out.size, out.size), p.place(src, i*out.size, out.size))
		case allowed:
			copy(out.raw(i), p.place(src, i*out.size, out.size))
		case name == "VMOVUPS" && !dst.memory:
			copy(out.raw(i), p.place(dst, i*out.size, out.size))
		}
	}
}

// sources gives an instruction's last two sources in Intel's order, which Go's text reverses.
func (p *processor) sources(ops []operand, width, size int) (a, b lanes) {
	a = lanes{p.place(ops[len(ops)-2], 0, width), size}
	if len(ops) == 2 || strings.HasPrefix(ops[len(ops)-3].text, "$") {
		return a, a
	}
	return a, lanes{p.place(ops[len(ops)-3], 0, width), size}
}

// test gives a bit for each lane that passes.
func (p *processor) test(name string, ops []operand, width int) (mask int) {
	a, b := p.sources(ops, width, 4)
	for i := range a.count() {
		var passes bool
		switch {
		case name == "VMOVMSKPS":
			passes = a.bits(i)>>31 == 1
		case name == "VPTESTMD":
			passes = a.bits(i)&b.bits(i) != 0
		case name == "VCMPPS" && ops[0].value == 1:
			passes = a.float(i) < b.float(i)
		default:
			panic("unknown instruction")
		}
		if passes {
			mask |= 1 << i
		}
	}
	return mask
}

// lane computes one lane of a result.
func (p *processor) lane(name string, ops []operand, out lanes, i int) {
	width := len(out.bytes)
	switch name {
	case "VBROADCASTSS", "VBROADCASTSD":
		copy(out.raw(i), p.place(ops[0], 0, out.size))
		return
	case "VPMOVZXBD":
		out.setBits(i, uint32(p.place(ops[0], i, 1)[0]))
		return
	}
	a, b := p.sources(ops, width, out.size)
	switch stem := name[:len(name)-2]; {
	case arithmetic[stem] != nil:
		old := lanes{p.place(ops[len(ops)-1], 0, width), out.size}
		out.setFloat(i, arithmetic[stem](a.float(i), b.float(i), old.float(i)))
	case stem == "VUNPCKL" && width == 16:
		copy(out.raw(i), []lanes{a, b}[i%2].raw(i/2))
	case stem == "VUNPCKH" && width == 16:
		copy(out.raw(i), []lanes{a, b}[i%2].raw((out.count()+i)/2))
	case name == "VMOVSHDUP":
		out.setBits(i, a.bits(i|1))
	case name == "VXORPS":
		out.setBits(i, a.bits(i)^b.bits(i))
	case name == "VANDPS":
		out.setBits(i, a.bits(i)&b.bits(i))
	case name == "VPSLLD":
		out.setBits(i, a.bits(i)<<ops[0].value)
	case name == "VCVTDQ2PS":
		out.setFloat(i, float64(int32(a.bits(i))))
	case name == "VCMPPS":
		out.setBits(i, -uint32(p.test(name, ops, width)>>i&1))
	default:
		panic("unknown instruction")
	}
}
