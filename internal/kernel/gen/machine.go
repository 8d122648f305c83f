package main

import (
	"fmt"
	"reflect"
)

// gp is a general register and vec a vector register, numbered from zero.
type (
	gp  int
	vec int
)

const (
	none gp = -1 // no index
	args gp = 0  // points to the routine's struct from package twin
	// Routines may use registers 1 to 13.
	frame gp = 14 // the base of a few words of stack
)

const frameWords = 8

// address is base + index·(size of a number) + offset bytes.
type address struct {
	base, index gp
	offset      int
}

func at(base gp, offset int) address { return address{base, none, offset} }
func local(word int) address         { return at(frame, 8*word) }

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

type condition int

const (
	less condition = iota
	equal
	atLeast
)

type operator int

const (
	plus operator = iota
	minus
	times
	over
	larger  // a NaN on the right comes through
	zipLow  // interleaves the low halves; only for vectors of 16 bytes
	zipHigh // likewise the high halves
)

// shape is what a routine's numbers and vectors look like, in bytes.
type shape struct{ number, vector int }

func (s shape) lanes() int { return s.vector / s.number }

// machine is the small instruction set that every kernel is written in. Each
// processor family translates it. Destinations come first.
type machine interface {
	vectors() (registers, bytes int)
	begin(name string, s shape)
	end()
	text() ([]byte, error)

	label(name string)
	jump(to string)
	branch(r gp, c condition, value int, to string)
	// loop adds step to r, and jumps unless that makes it zero.
	loop(r gp, step int, to string)

	set(dst gp, value int)
	addConstant(dst gp, value int)
	add(dst, src gp)
	subtract(dst, src gp)
	shift(dst gp, left int) // to the right where that is negative
	keep(dst gp, bits int)
	point(dst gp, to address)
	loadWord(dst gp, from address)
	loadOffset(dst gp, from address) // an int32
	storeWord(to address, src gp)
	storeOffset(to address, src gp)

	// beginPart makes loadPart and storePart cover the first count numbers of a
	// vector, or just the first where it returns false. It may destroy count and
	// scratch, and take the last vector register.
	beginPart(count, scratch gp) (whole bool)
	loadPart(dst vec, from address) // zeroes the other lanes
	storePart(to address, src vec)

	load(dst vec, from address)
	loadBytes(dst vec, from address) // converts them to float32
	store(to address, src vec)
	storeFirst(to address, src vec)
	broadcast(dst vec, from address)
	constant(dst vec, value float32)
	zero(dst vec)
	apply(op operator, dst, left, right vec)
	multiplyAdd(sum, left, right vec)
	root(dst, src vec)
	// gate zeroes the lanes of value where test is not above threshold. It destroys test.
	gate(value, test, threshold vec)
	// above sets a bit of dst for each float32 of test that is above threshold.
	above(dst gp, test, threshold, scratch vec)
	// toExponent shifts each float32's low bits into its exponent.
	toExponent(v vec)
	// total leaves the sum of v's lanes in the first.
	total(v, scratch vec)
}

// coder writes one routine.
type coder struct {
	machine
	shape
	call   reflect.Type
	labels int
}

// field is the address of an argument; for a slice, that of its pointer.
func (c *coder) field(name string) address {
	f, ok := c.call.FieldByName(name)
	if !ok {
		panic(fmt.Sprintf("%v has no field %s", c.call, name))
	}
	return at(args, int(f.Offset))
}

func (c *coder) length(name string) address { return c.field(name).plus(8) }

// arguments loads some numbers, or slices' pointers, into the registers from first on.
func (c *coder) arguments(first gp, names ...string) {
	for i, name := range names {
		c.loadWord(first+gp(i), c.field(name))
	}
}

func (c *coder) newLabel(hint string) string {
	c.labels++
	return fmt.Sprint(hint, c.labels)
}

// here places a new label.
func (c *coder) here(hint string) string {
	name := c.newLabel(hint)
	c.label(name)
	return name
}

// while repeats body for as long as r is at least amount, and takes amount off r each time.
func (c *coder) while(r gp, amount int, body func()) {
	done := c.newLabel("done")
	c.branch(r, less, amount, done)
	again := c.here("again")
	body()
	c.addConstant(r, -amount)
	c.branch(r, atLeast, amount, again)
	c.label(done)
}

// choose runs the case whose position is in r.
func (c *coder) choose(r gp, cases ...func()) {
	done := c.newLabel("chosen")
	labels := make([]string, len(cases)-1)
	for i := range labels {
		labels[i] = c.newLabel("case")
		c.branch(r, equal, i, labels[i])
	}
	cases[len(labels)]()
	for i, label := range labels {
		c.jump(done)
		c.label(label)
		cases[i]()
	}
	c.label(done)
}

// span is a run of whole vectors, or part of one.
type span struct {
	*coder
	count int
	part  bool
}

func (s span) read(dst vec, from address, i int) {
	if s.part {
		s.loadPart(dst, from)
	} else {
		s.load(dst, from.plus(i*s.vector))
	}
}

func (s span) write(to address, i int, src vec) {
	if s.part {
		s.storePart(to, src)
	} else {
		s.store(to.plus(i*s.vector), src)
	}
}

// sweep covers the numbers from position up to the count stored at limit: in
// spans of the given widths, widest first and ending in 1, then in part of a
// vector. Body may destroy both scratch registers.
func (c *coder) sweep(position gp, limit address, scratch [2]gp, widths []int, body func(span)) {
	left := scratch[0]
	measure := func() {
		c.loadWord(left, limit)
		c.subtract(left, position)
	}
	done := c.newLabel("swept")
	measure()
	for _, width := range widths {
		narrower := c.newLabel("narrower")
		c.branch(left, less, width*c.lanes(), narrower)
		again := c.here("span")
		body(span{coder: c, count: width})
		c.addConstant(position, width*c.lanes())
		measure()
		c.branch(left, atLeast, width*c.lanes(), again)
		c.label(narrower)
	}
	c.branch(left, equal, 0, done)
	whole := c.beginPart(left, scratch[1])
	again := c.here("part")
	body(span{coder: c, count: 1, part: true})
	if !whole {
		c.addConstant(position, 1)
		measure()
		c.branch(left, atLeast, 1, again)
	}
	c.label(done)
}
