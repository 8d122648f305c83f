package main

import (
	"bytes"
	"fmt"
)

// neon translates to 64-bit Arm. avo does not know Arm, so this writes the text
// itself, and encodes the vector instructions that Go's assembler lacks.
type neon struct {
	shape
	out       bytes.Buffer
	constants pool
	// indexed is the base and index whose sum is still in indexRegister.
	indexed address
}

const (
	indexRegister     = "R15"
	broadcastRegister = "R19"
	dataRegister      = "R20"
)

func newNEON() *neon {
	m := &neon{}
	fmt.Fprintf(&m.out, "%s\n\n#include \"textflag.h\"\n", generatedWarning)
	return m
}

func (m *neon) emit(format string, values ...any) { fmt.Fprintf(&m.out, "\t"+format+"\n", values...) }

// scalar emits an instruction that may change a general register.
func (m *neon) scalar(format string, values ...any) {
	m.indexed = address{}
	m.emit(format, values...)
}

// encode emits an instruction on vector registers, given its bits with all of them zero.
func (m *neon) encode(name string, bits uint32, dst, left, right vec) {
	m.emit("WORD $0x%08x // %s v%d, v%d, v%d", bits|uint32(right<<16|left<<5|dst), name, dst, left, right)
}

func (m *neon) encodeUnary(name string, bits uint32, dst, src vec) {
	m.emit("WORD $0x%08x // %s v%d, v%d", bits|uint32(src<<5|dst), name, dst, src)
}

// double is the bit that turns a float32 instruction into its float64 form.
func (m *neon) double() uint32 { return uint32(m.number/8) << 22 }

func (m *neon) pick(single, double string) string {
	if m.number == 4 {
		return single
	}
	return double
}

func (m *neon) sum(dst string, a address) {
	m.emit("ADD R%d<<%s, R%d, %s", a.index, m.pick("2", "3"), a.base, dst)
}

func (m *neon) mem(a address) string {
	switch {
	case a.base == frame:
		return fmt.Sprintf("%d(RSP)", 8+a.offset) // the return address lies below
	case a.index == none:
		return fmt.Sprintf("%d(R%d)", a.offset, a.base)
	}
	if start := (address{a.base, a.index, 0}); m.indexed != start {
		m.sum(indexRegister, a)
		m.indexed = start
	}
	return fmt.Sprintf("%d(%s)", a.offset, indexRegister)
}

func (m *neon) vectors() (registers, bytes int) { return 32, 16 }

func (m *neon) begin(name string, s shape) {
	m.shape = s
	fmt.Fprintf(&m.out, "\nTEXT ·%s(SB), NOSPLIT, $%d-8\n", name, 8*frameWords)
	m.scalar("MOVD call+0(FP), R%d", args)
	m.emit("MOVD $data<>(SB), %s", dataRegister)
}

func (m *neon) end() { m.emit("RET") }

func (m *neon) text() ([]byte, error) {
	m.out.WriteByte('\n')
	for i, bits := range m.constants {
		fmt.Fprintf(&m.out, "DATA data<>+%d(SB)/4, $0x%08x\n", 4*i, bits)
	}
	fmt.Fprintf(&m.out, "GLOBL data<>(SB), RODATA|NOPTR, $%d\n", 4*len(m.constants))
	return m.out.Bytes(), nil
}

func (m *neon) label(name string) {
	m.indexed = address{}
	fmt.Fprintf(&m.out, "%s:\n", name)
}

func (m *neon) jump(to string) { m.emit("B %s", to) }

func (m *neon) branch(r gp, c condition, value int, to string) {
	m.emit("CMP $%d, R%d", value, r)
	m.emit("%s %s", []string{less: "BLT", equal: "BEQ", atLeast: "BGE"}[c], to)
}

func (m *neon) loop(r gp, step int, to string) {
	m.addConstant(r, step)
	m.emit("CBNZ R%d, %s", r, to)
}

func (m *neon) set(dst gp, value int)           { m.scalar("MOVD $%d, R%d", value, dst) }
func (m *neon) addConstant(dst gp, value int)   { m.scalar("ADD $%d, R%d", value, dst) }
func (m *neon) add(dst, src gp)                 { m.scalar("ADD R%d, R%d", src, dst) }
func (m *neon) subtract(dst, src gp)            { m.scalar("SUB R%d, R%d", src, dst) }
func (m *neon) loadWord(dst gp, from address)   { m.scalar("MOVD %s, R%d", m.mem(from), dst) }
func (m *neon) loadOffset(dst gp, from address) { m.scalar("MOVW %s, R%d", m.mem(from), dst) }
func (m *neon) storeWord(to address, src gp)    { m.emit("MOVD R%d, %s", src, m.mem(to)) }
func (m *neon) storeOffset(to address, src gp)  { m.emit("MOVW R%d, %s", src, m.mem(to)) }
func (m *neon) keep(dst gp, bits int)           { m.scalar("AND $%d, R%d", bits, dst) }

func (m *neon) shift(dst gp, left int) {
	if left > 0 {
		m.scalar("LSL $%d, R%d", left, dst)
	} else if left < 0 {
		m.scalar("LSR $%d, R%d", -left, dst)
	}
}

func (m *neon) point(dst gp, to address) {
	m.indexed = address{}
	if to.index != none {
		m.sum(fmt.Sprint("R", dst), to)
		to.base = dst
	}
	if to.base != dst || to.offset != 0 {
		m.emit("ADD $%d, R%d, R%d", to.offset, to.base, dst)
	}
}

// beginPart declines: NEON has no masks, so an edge goes one number at a time.
func (m *neon) beginPart(_, _ gp) bool { return false }

func (m *neon) loadPart(dst vec, from address) {
	m.emit("%s %s, F%d", m.pick("FMOVS", "FMOVD"), m.mem(from), dst)
}

func (m *neon) storePart(to address, src vec) { m.storeFirst(to, src) }
func (m *neon) load(dst vec, from address)    { m.emit("FMOVQ %s, F%d", m.mem(from), dst) }
func (m *neon) store(to address, src vec)     { m.emit("FMOVQ F%d, %s", src, m.mem(to)) }

func (m *neon) storeFirst(to address, src vec) {
	m.emit("%s F%d, %s", m.pick("FMOVS", "FMOVD"), src, m.mem(to))
}

func (m *neon) loadBytes(dst vec, from address) {
	m.loadPart(dst, from)
	m.emit("VUXTL V%d.B8, V%[1]d.H8", dst)
	m.emit("VUXTL V%d.H4, V%[1]d.S4", dst)
	m.encodeUnary("ucvtf", 0x6e21d800, dst, dst)
}

func (m *neon) broadcast(dst vec, from address) {
	if from.index != none && from.offset == 0 {
		m.sum(broadcastRegister, from)
	} else {
		m.emit("MOVD $%s, %s", m.mem(from), broadcastRegister)
	}
	m.emit("VLD1R (%s), [V%d.%s]", broadcastRegister, dst, m.pick("S4", "D2"))
}

func (m *neon) constant(dst vec, value float32) {
	m.emit("ADD $%d, %s, %s", m.constants.offset(value), dataRegister, broadcastRegister)
	m.emit("VLD1R (%s), [V%d.S4]", broadcastRegister, dst)
}

func (m *neon) zero(dst vec) { m.emit("VMOVI $0, V%d.B16", dst) }

func (m *neon) apply(op operator, dst, left, right vec) {
	form := []struct {
		name string
		bits uint32
	}{
		plus:    {"fadd", 0x4e20d400},
		minus:   {"fsub", 0x4ea0d400},
		times:   {"fmul", 0x6e20dc00},
		over:    {"fdiv", 0x6e20fc00},
		larger:  {"fmax", 0x4e20f400},
		zipLow:  {"zip1", 0x4e803800},
		zipHigh: {"zip2", 0x4e807800},
	}[op]
	m.encode(form.name, form.bits|m.double(), dst, left, right)
}

func (m *neon) multiplyAdd(sum, left, right vec) {
	m.emit("VFMLA V%d.%[4]s, V%[2]d.%[4]s, V%[3]d.%[4]s", right, left, sum, m.pick("S4", "D2"))
}

func (m *neon) root(dst, src vec) { m.encodeUnary("fsqrt", 0x6ea1f800, dst, src) }
func (m *neon) toExponent(v vec)  { m.emit("VSHL $23, V%d.S4, V%[1]d.S4", v) }

func (m *neon) compare(dst, test, threshold vec) { m.encode("fcmgt", 0x6ea0e400, dst, test, threshold) }

// above narrows the four answers to one word, whose bits 0, 16, 32 and 48 a product then brings together.
func (m *neon) above(dst gp, test, threshold, scratch vec) {
	m.compare(scratch, test, threshold)
	m.encodeUnary("xtn", 0x0e612800, scratch, scratch)
	m.scalar("FMOVD F%d, R%d", scratch, dst)
	m.keep(dst, 1|1<<16|1<<32|1<<48)
	m.emit("MOVD $%d, %s", 1<<48|1<<33|1<<18|1<<3, broadcastRegister)
	m.emit("MUL %s, R%d", broadcastRegister, dst)
	m.shift(dst, -48)
}

func (m *neon) gate(value, test, threshold vec) {
	m.compare(test, test, threshold)
	m.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", test, value)
}

func (m *neon) total(v, _ vec) {
	for lanes := m.lanes(); lanes > 1; lanes /= 2 {
		m.encode("faddp", 0x6e20d400|m.double(), v, v, v)
	}
}
