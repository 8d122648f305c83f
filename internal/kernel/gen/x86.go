package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 translates to AVX2 or to AVX-512F. The two differ only in the width of the
// registers and in how lanes are masked: both keep to the first sixteen registers.
type x86 struct {
	*build.Context
	shape
	widest    int
	stack     operand.Mem
	data      operand.Mem // a sliding mask, then the constants
	constants pool
}

const maskBytes = 64

func newX86(vectorBytes int) *x86 {
	m := &x86{Context: build.NewContext(), widest: vectorBytes}
	m.data = m.StaticGlobal("data")
	m.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, word := range []operand.U64{math.MaxUint64, 0} {
		for range maskBytes / 8 {
			m.AppendDatum(word)
		}
	}
	return m
}

var (
	generals = []reg.GPPhysical{
		reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8,
		reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15,
	}
	widths = map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}
)

const maskRegister vec = 15

func sized(v vec, bytes int) reg.Register { return reg.Vector.Lookup(reg.Index(v), widths[bytes]) }

func (m *x86) v(v vec) reg.Register { return sized(v, m.vector) }
func (m *x86) avx512() bool         { return m.vector == 64 }

func (m *x86) mem(a address) operand.Mem {
	if a.base == frame {
		return m.stack.Offset(a.offset)
	}
	mem := operand.Mem{Base: generals[a.base], Disp: a.offset}
	if a.index != none {
		mem = mem.Idx(generals[a.index], uint8(m.number))
	}
	return mem
}

// typed picks an instruction's form for float32 or float64.
func typed[F any](m *x86, single, double F) F {
	if m.number == 4 {
		return single
	}
	return double
}

func (m *x86) vectors() (registers, bytes int) { return 16, m.widest }

func (m *x86) begin(name string, s shape) {
	m.shape = s
	m.Function(name)
	m.Attributes(attr.NOSPLIT)
	m.SignatureExpr("func(call *byte)")
	m.stack = m.AllocLocal(8 * frameWords)
	m.Load(m.Param("call"), generals[args])
}

func (m *x86) end() {
	m.VZEROUPPER()
	m.RET()
}

func (m *x86) text() ([]byte, error) {
	for _, bits := range m.constants {
		m.AppendDatum(operand.U32(bits))
	}
	file, err := m.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: generatorName}).Print(file)
}

func (m *x86) label(name string) { m.Label(name) }
func (m *x86) jump(to string)    { m.JMP(operand.LabelRef(to)) }

func (m *x86) branch(r gp, c condition, value int, to string) {
	m.CMPQ(generals[r], operand.I32(value))
	[]func(operand.Op){less: m.JL, equal: m.JE, atLeast: m.JGE}[c](operand.LabelRef(to))
}

func (m *x86) loop(r gp, step int, to string) {
	m.addConstant(r, step)
	m.JNE(operand.LabelRef(to))
}

func (m *x86) set(dst gp, value int)           { m.MOVQ(operand.I32(value), generals[dst]) }
func (m *x86) addConstant(dst gp, value int)   { m.ADDQ(operand.I32(value), generals[dst]) }
func (m *x86) add(dst, src gp)                 { m.ADDQ(generals[src], generals[dst]) }
func (m *x86) subtract(dst, src gp)            { m.SUBQ(generals[src], generals[dst]) }
func (m *x86) point(dst gp, to address)        { m.LEAQ(m.mem(to), generals[dst]) }
func (m *x86) loadWord(dst gp, from address)   { m.MOVQ(m.mem(from), generals[dst]) }
func (m *x86) loadOffset(dst gp, from address) { m.MOVLQSX(m.mem(from), generals[dst]) }
func (m *x86) storeWord(to address, src gp)    { m.MOVQ(generals[src], m.mem(to)) }
func (m *x86) storeOffset(to address, src gp)  { m.MOVL(generals[src].As32(), m.mem(to)) }
func (m *x86) keep(dst gp, bits int)           { m.ANDQ(operand.I32(bits), generals[dst]) }

func (m *x86) shift(dst gp, left int) {
	if left > 0 {
		m.SHLQ(operand.U8(left), generals[dst])
	} else if left < 0 {
		m.SHRQ(operand.U8(-left), generals[dst])
	}
}

func (m *x86) beginPart(count, scratch gp) bool {
	m.NEGQ(generals[count])
	m.LEAQ(m.data.Offset(maskBytes), generals[scratch])
	m.load(maskRegister, address{scratch, count, 0})
	if m.avx512() {
		// One bit for every four bytes, so that the same moves serve both number types.
		m.VPTESTMD(m.v(maskRegister), m.v(maskRegister), reg.K1)
	}
	return true
}

func (m *x86) loadPart(dst vec, from address) {
	if m.avx512() {
		m.VMOVUPS_Z(m.mem(from), reg.K1, m.v(dst))
		return
	}
	typed(m, m.VMASKMOVPS, m.VMASKMOVPD)(m.mem(from), m.v(maskRegister), m.v(dst))
}

func (m *x86) storePart(to address, src vec) {
	if m.avx512() {
		m.VMOVUPS(m.v(src), reg.K1, m.mem(to))
		return
	}
	typed(m, m.VMASKMOVPS, m.VMASKMOVPD)(m.v(src), m.v(maskRegister), m.mem(to))
}

func (m *x86) load(dst vec, from address) { m.VMOVUPS(m.mem(from), m.v(dst)) }
func (m *x86) store(to address, src vec)  { m.VMOVUPS(m.v(src), m.mem(to)) }

func (m *x86) loadBytes(dst vec, from address) {
	m.VPMOVZXBD(m.mem(from), m.v(dst))
	m.VCVTDQ2PS(m.v(dst), m.v(dst))
}

func (m *x86) storeFirst(to address, src vec) {
	typed(m, m.VMOVSS, m.VMOVSD)(sized(src, 16), m.mem(to))
}

func (m *x86) broadcast(dst vec, from address) {
	typed(m, m.VBROADCASTSS, m.VBROADCASTSD)(m.mem(from), m.v(dst))
}

func (m *x86) constant(dst vec, value float32) {
	m.VBROADCASTSS(m.data.Offset(2*maskBytes+m.constants.offset(value)), m.v(dst))
}

// zero relies on an instruction for the low 16 bytes clearing all the rest.
func (m *x86) zero(dst vec) { m.VXORPS(sized(dst, 16), sized(dst, 16), sized(dst, 16)) }

func (m *x86) apply(op operator, dst, left, right vec) {
	forms := [][2]func(...operand.Op){
		plus:    {m.VADDPS, m.VADDPD},
		minus:   {m.VSUBPS, m.VSUBPD},
		times:   {m.VMULPS, m.VMULPD},
		over:    {m.VDIVPS, m.VDIVPD},
		larger:  {m.VMAXPS, m.VMAXPD},
		zipLow:  {m.VUNPCKLPS, m.VUNPCKLPD},
		zipHigh: {m.VUNPCKHPS, m.VUNPCKHPD},
	}[op]
	typed(m, forms[0], forms[1])(m.v(right), m.v(left), m.v(dst))
}

func (m *x86) multiplyAdd(sum, left, right vec) {
	typed(m, m.VFMADD231PS, m.VFMADD231PD)(m.v(right), m.v(left), m.v(sum))
}

func (m *x86) root(dst, src vec) { m.VSQRTPS(m.v(src), m.v(dst)) }
func (m *x86) toExponent(v vec)  { m.VPSLLD(operand.U8(23), m.v(v), m.v(v)) }

const lessThan = operand.U8(1)

func (m *x86) above(dst gp, test, threshold, scratch vec) {
	if m.avx512() {
		m.VCMPPS(lessThan, m.v(test), m.v(threshold), reg.K2)
		m.KMOVW(reg.K2, generals[dst].As32())
		return
	}
	m.VCMPPS(lessThan, m.v(test), m.v(threshold), m.v(scratch))
	m.VMOVMSKPS(m.v(scratch), generals[dst].As32())
}

func (m *x86) gate(value, test, threshold vec) {
	if m.avx512() {
		m.VCMPPS(lessThan, m.v(test), m.v(threshold), reg.K2)
		m.VMOVUPS_Z(m.v(value), reg.K2, m.v(value))
		return
	}
	m.VCMPPS(lessThan, m.v(test), m.v(threshold), m.v(test))
	m.VANDPS(m.v(test), m.v(value), m.v(value))
}

func (m *x86) total(v, scratch vec) {
	for half := m.vector / 2; half >= m.number; half /= 2 {
		low, high := sized(v, max(half, 16)), sized(scratch, max(half, 16))
		switch half {
		case 32:
			m.VEXTRACTF64X4(operand.U8(1), sized(v, 64), high)
		case 16:
			m.VEXTRACTF128(operand.U8(1), sized(v, 32), high)
		case 8:
			m.VUNPCKHPD(low, low, high)
		case 4:
			m.VMOVSHDUP(low, high)
		}
		typed(m, m.VADDPS, m.VADDPD)(high, low, low)
	}
}
