//go:build amd64

package kernel

import (
	"encoding/binary"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"
)

// Few machines, and no common emulator, run AVX-512. So this file interprets the
// generated text, and checks every access against the bounds of its slice. The
// interpreter is itself held, bit for bit, to the hardware on the AVX2 text.

func TestInterpreterMatchesTheHardware(t *testing.T) {
	for _, p := range []path{avx2, avx512} {
		if !slices.Contains(supported(), p) {
			continue
		}
		use(t, p)
		text := parse(t, p)
		for _, r := range routines {
			r.compare(t, r.trials()/4, 0, text.runner(r.name), r.run)
		}
	}
}

func TestInterpretedAVX512MatchesItsTwin(t *testing.T) {
	text := parse(t, avx512)
	for _, r := range routines {
		r.compare(t, r.trials(), r.tolerance, text.runner(r.name), call.Run)
	}
	for name, f := range text.functions {
		for _, in := range f.code {
			if !in.reached && in.name != "JMP" && !testing.Short() {
				t.Fatalf("%s: line %d was never run", name, in.line)
			}
		}
	}
}

func TestAssemblyNeedsOnlyWhatIsDetected(t *testing.T) {
	for p, detected := range map[path]string{avx2: "AVX AVX2 FMA3", avx512: "AVX AVX2 FMA3 AVX512F"} {
		needs := parse(t, p).needs
		if len(needs) == 0 || slices.ContainsFunc(needs, func(n string) bool { return !slices.Contains(strings.Fields(detected), n) }) {
			t.Errorf("%v needs %v", p, needs)
		}
	}
}

type program struct {
	path      path
	functions map[string]*function
	data      []byte
	needs     []string
}

type function struct {
	code   []*instruction
	labels map[string]int
	frame  int
}

type instruction struct {
	name     string
	operands []operand
	line     int
	reached  bool
}

// operand is a register, a constant, a label or a place in memory.
type operand struct {
	text        string
	memory      bool
	value       int // a constant, a displacement, or a vector register's number
	bytes       int // of a vector register
	base, index string
	scale       int
}

var (
	textLine     = regexp.MustCompile(`^TEXT ·(\w+)\(SB\), NOSPLIT, \$(\d+)-8$`)
	dataLine     = regexp.MustCompile(`^DATA data<>\+(\d+)\(SB\)/(\d), \$(\w+)$`)
	memoryForm   = regexp.MustCompile(`^(?:data<>|call)?\+?(-?\d*)\((\w+)\)(?:\((\w+)\*(\d)\))?$`)
	registerForm = regexp.MustCompile(`^([XYZ])(\d+)$`)
)

func number(text string) int {
	n, _ := strconv.ParseInt(text, 0, 64)
	return int(n)
}

func parse(t *testing.T, p path) *program {
	source, err := os.ReadFile(p.String() + "_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	text := &program{path: p, functions: map[string]*function{}}
	var f *function
	for i, line := range strings.Split(string(source), "\n") {
		if needs, ok := strings.CutPrefix(line, "// Requires: "); ok {
			text.needs = append(text.needs, strings.Split(needs, ", ")...)
		} else if m := dataLine.FindStringSubmatch(line); m != nil {
			bits, _ := strconv.ParseUint(m[3], 0, 64)
			text.data = binary.LittleEndian.AppendUint64(text.data[:number(m[1])], bits)[:number(m[1])+number(m[2])]
		} else if m := textLine.FindStringSubmatch(line); m != nil {
			f = &function{labels: map[string]int{}, frame: number(m[2])}
			text.functions[m[1]] = f
		} else if label, ok := strings.CutSuffix(line, ":"); ok {
			f.labels[label] = len(f.code)
		} else if strings.HasPrefix(line, "\t") {
			words := strings.Fields(strings.ReplaceAll(line, ",", ""))
			in := &instruction{name: words[0], line: i + 1}
			for _, word := range words[1:] {
				in.operands = append(in.operands, parseOperand(word))
			}
			f.code = append(f.code, in)
		}
	}
	return text
}

func parseOperand(text string) operand {
	if m := memoryForm.FindStringSubmatch(text); m != nil {
		return operand{memory: true, value: number(m[1]), base: m[2], index: m[3], scale: number(m[4])}
	}
	if m := registerForm.FindStringSubmatch(text); m != nil {
		return operand{value: number(m[2]), bytes: 16 << strings.Index("XYZ", m[1])}
	}
	return operand{text: text, value: number(strings.TrimPrefix(text, "$"))}
}

// processor is the state of one interpreted call. Each slice has addresses of its
// own, far from any other's, so that a stray access cannot land in a neighbour.
type processor struct {
	generals map[string]int // mask registers too
	vectors  [16][64]byte
	flags    int // the last result or difference
	regions  [][]byte
	pointers map[int]int // what the call's struct seems to hold in place of its pointers
}

const regionSize = 1 << 28

func (p *processor) mount(region []byte) int {
	p.regions = append(p.regions, region[:len(region):len(region)])
	return len(p.regions) * regionSize
}

// memory panics unless the bytes lie inside one region.
func (p *processor) memory(address, n int) []byte {
	return p.regions[address/regionSize-1][address%regionSize:][:n]
}

func (text *program) runner(name string) func(call) {
	return func(c call) {
		f := text.functions[text.path.String()+name]
		p := &processor{generals: map[string]int{}, pointers: map[int]int{}}
		for i := range p.vectors {
			copy(p.vectors[i][:], slices.Repeat([]byte{0xff}, 64)) // NaN until written
		}
		value := reflect.ValueOf(c)
		start := p.mount(unsafe.Slice((*byte)(value.UnsafePointer()), value.Elem().Type().Size()))
		for field, v := range value.Elem().Fields() {
			if v.Kind() == reflect.Slice {
				p.pointers[start+int(field.Offset)] = p.mount(unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(field.Type.Elem().Size())))
			}
		}
		p.generals["FP"] = p.mount(binary.LittleEndian.AppendUint64(nil, uint64(start)))
		p.generals["SP"], p.generals["SB"] = p.mount(make([]byte, f.frame)), p.mount(slices.Clone(text.data))
		p.run(f)
	}
}

func (p *processor) run(f *function) {
	var in *instruction
	defer func() {
		if failure := recover(); failure != nil {
			panic(fmt.Sprintf("line %d, %s: %v", in.line, in.name, failure))
		}
	}()
	for next := 0; ; {
		in = f.code[next]
		in.reached = true
		next++
		switch {
		case in.name == "RET":
			return
		case in.name[0] == 'V':
			p.vectorStep(in.name, in.operands)
		case in.name[0] != 'J':
			p.generalStep(in.name, in.operands[0], in.operands[len(in.operands)-1])
		case jumps[in.name](p.flags):
			next = f.labels[in.operands[0].text]
		}
	}
}

var jumps = map[string]func(flags int) bool{
	"JMP": func(int) bool { return true },
	"JE":  func(flags int) bool { return flags == 0 },
	"JNE": func(flags int) bool { return flags != 0 },
	"JL":  func(flags int) bool { return flags < 0 },
	"JGE": func(flags int) bool { return flags >= 0 },
}

func (p *processor) general(name string) int {
	value, written := p.generals[name]
	if !written {
		panic(name + " is read before it is written")
	}
	return value
}

func (p *processor) address(o operand) int {
	if o.index == "" {
		return p.general(o.base) + o.value
	}
	return p.general(o.base) + o.value + p.general(o.index)*o.scale
}

func (p *processor) word(o operand) int {
	switch {
	case o.memory && p.pointers[p.address(o)] != 0:
		return p.pointers[p.address(o)]
	case o.memory:
		return int(binary.LittleEndian.Uint64(p.memory(p.address(o), 8)))
	case o.text[0] == '$':
		return o.value
	}
	return p.general(o.text)
}

func (p *processor) generalStep(name string, src, dst operand) {
	var result int
	switch name {
	case "MOVQ":
		result = p.word(src)
	case "MOVLQSX":
		result = int(int32(binary.LittleEndian.Uint32(p.memory(p.address(src), 4))))
	case "LEAQ":
		result = p.address(src)
	case "ADDQ":
		result = p.word(dst) + p.word(src)
		p.flags = result
	case "SUBQ":
		result = p.word(dst) - p.word(src)
		p.flags = result
	case "KMOVW":
		result = p.word(src)
	case "MOVL":
		binary.LittleEndian.PutUint32(p.memory(p.address(dst), 4), uint32(p.word(src)))
		return
	case "ANDQ":
		result = p.word(dst) & p.word(src)
	case "SHLQ":
		result = p.word(dst) << p.word(src)
	case "SHRQ":
		result = int(uint(p.word(dst)) >> p.word(src))
	case "NEGQ":
		result = -p.word(dst)
		p.flags = result
	case "CMPQ":
		p.flags = p.word(src) - p.word(dst)
		return
	default:
		panic("unknown instruction")
	}
	if dst.memory {
		binary.LittleEndian.PutUint64(p.memory(p.address(dst), 8), uint64(result))
	} else {
		p.generals[dst.text] = result
	}
}
