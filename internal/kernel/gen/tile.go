package main

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// The registers of both matrix products.
const (
	firstRow gp = 1 + iota // and the five after it: the tile's rows of A
	_
	_
	_
	_
	_
	offsetA // where this step is in a row of A
	offsetB // where this step's row is in B
	columnB // B, moved along to the tile's first column
	stepA   // a stride, or the end of a table
	stepB
	counter
	column
)

// The words of stack that they use.
var rowsLeft, nextA, nextC, repeatsLeft = local(0), local(1), local(2), local(3)

// Those that hold where the operands start. A Product moves them on for each repeat.
var starts = map[string]address{"A": local(4), "B": local(5), "C": local(6)}

// tile is a block of sums held in registers.
type tile struct {
	span
	rows int
}

func (t tile) sum(row, i int) vec { return vec(row*t.count + i) }

// spare is a register that holds no sum.
func (t tile) spare(i int) vec { return vec(t.rows*t.count + i) }

func (t tile) each(visit func(i int, sum vec)) {
	for v := range t.rows * t.count {
		visit(v%t.count, vec(v))
	}
}

// widths lists the tile widths, in vectors, that fit in the registers.
func (c *coder) widths(rows int) (fitting []int) {
	registers, _ := c.vectors()
	for _, width := range []int{8, 4, 2, 1} {
		if rows*width+min(rows, width) < registers {
			fitting = append(fitting, width)
		}
	}
	return fitting
}

// step adds one column of A times one row of B to the sums. The shorter of the
// two waits in registers while the longer streams past.
func (t tile) step() {
	fromA := func(dst vec, row int) { t.broadcast(dst, address{firstRow + gp(row), offsetA, 0}) }
	fromB := func(dst vec, i int) { t.read(dst, address{columnB, offsetB, 0}, i) }
	held, hold, streamed, stream := t.count, fromB, t.rows, fromA
	sum := func(h, s int) vec { return t.sum(s, h) }
	if t.rows < t.count {
		held, hold, streamed, stream, sum = t.rows, fromA, t.count, fromB, t.sum
	}
	registers, _ := t.vectors()
	free := min(2, registers-int(t.spare(held)))
	for h := range held {
		hold(t.spare(h), h)
	}
	for s := range streamed {
		passing := t.spare(held + s%free)
		stream(passing, s)
		for h := range held {
			t.multiplyAdd(sum(h, s), t.spare(h), passing)
		}
	}
}

// byRows covers rowsLeft rows with bands of full height and one that is lower.
func (c *coder) byRows(band func(rows int)) {
	c.loadWord(counter, rowsLeft)
	c.while(counter, twin.Band, func() {
		c.storeWord(rowsLeft, counter)
		band(twin.Band)
		c.loadWord(counter, rowsLeft)
	})
	cases := []func(){func() {}}
	for rows := 1; rows < twin.Band; rows++ {
		cases = append(cases, func() { band(rows) })
	}
	c.choose(counter, cases...)
}

func (c *coder) copyWord(to, from address) {
	c.loadWord(counter, from)
	c.storeWord(to, counter)
}

// advance moves the pointer stored at a place by rows times the stride stored at another.
func (c *coder) advance(pointer, stride address, rows int, visit func(row int, start gp)) {
	c.loadWord(offsetA, pointer)
	c.loadWord(offsetB, stride)
	for row := range rows {
		visit(row, offsetA)
		c.point(offsetA, address{offsetA, offsetB, 0})
	}
}

func gemm(c *coder) {
	c.copyWord(rowsLeft, c.field("M"))
	c.copyWord(nextA, c.field("A"))
	c.copyWord(starts["B"], c.field("B"))
	c.copyWord(nextC, c.field("C"))
	c.loadWord(stepA, c.field("ACol"))
	c.loadWord(stepB, c.field("BRow"))
	c.byRows(func(rows int) {
		c.advance(nextA, c.field("ARow"), rows, func(row int, start gp) { c.point(firstRow+gp(row), at(start, 0)) })
		c.storeWord(nextA, offsetA)
		c.set(column, 0)
		c.sweep(column, c.field("N"), [2]gp{offsetA, offsetB}, c.widths(rows), func(s span) {
			tile{s, rows}.strided()
		})
		if rows == twin.Band {
			c.advance(nextC, c.field("CRow"), rows, func(int, gp) {})
			c.storeWord(nextC, offsetA)
		}
	})
}

func (t tile) aim() {
	t.loadWord(columnB, starts["B"])
	t.point(columnB, address{columnB, column, 0})
}

// strided computes and stores one tile of a Gemm.
func (t tile) strided() {
	t.each(func(_ int, sum vec) { t.zero(sum) })
	t.aim()
	t.set(offsetA, 0)
	t.set(offsetB, 0)
	t.loadWord(counter, t.field("K"))
	again := t.here("step")
	t.step()
	t.add(offsetA, stepA)
	t.add(offsetB, stepB)
	t.loop(counter, -1, again)

	finish := func(put func(to address, i int, sum vec)) {
		t.advance(nextC, t.field("CRow"), t.rows, func(row int, start gp) {
			for i := range t.count {
				put(address{start, column, 0}, i, t.sum(row, i))
			}
		})
	}
	factor, old := t.spare(0), t.spare(1)
	t.loadWord(counter, t.field("Sign"))
	t.choose(counter, func() { finish(t.write) }, func() {
		t.broadcast(factor, t.field("Factor"))
		finish(func(to address, i int, sum vec) {
			t.read(old, to, i)
			t.multiplyAdd(old, factor, sum)
			t.write(to, i, old)
		})
	})
}

func product(c *coder) {
	operands := []string{"A", "B", "C"}
	for _, name := range operands {
		c.copyWord(starts[name], c.field(name))
	}
	c.copyWord(repeatsLeft, c.field("Again"))
	c.loadWord(counter, c.length("StepsA"))
	c.loadWord(stepA, c.field("StepsA"))
	c.point(stepA, address{stepA, counter, 0})
	c.loadWord(stepB, c.field("StepsB"))
	c.point(stepB, address{stepB, counter, 0})
	repeat := c.here("repeat")
	productOnce(c)
	for _, name := range operands {
		c.advance(starts[name], c.field("Pitch"+name), 1, func(int, gp) {})
		c.storeWord(starts[name], offsetA)
	}
	c.loadWord(counter, repeatsLeft)
	c.addConstant(counter, -1)
	c.storeWord(repeatsLeft, counter)
	c.branch(counter, atLeast, 0, repeat)
}

func productOnce(c *coder) {
	c.copyWord(rowsLeft, c.length("RowsA"))
	c.copyWord(nextA, c.field("RowsA"))
	c.copyWord(nextC, c.field("RowsC"))
	c.byRows(func(rows int) {
		c.lookUp(nextA, "A", rows, func(row int, start address) { c.point(firstRow+gp(row), start) })
		width := min(c.widths(rows)[0], twin.Panel/c.lanes())
		c.set(column, 0)
		again := c.here("span")
		tile{span{coder: c, count: width}, rows}.tabled()
		c.addConstant(column, width*c.lanes())
		c.branch(column, less, twin.Panel, again)
		for _, table := range []address{nextA, nextC} {
			c.loadWord(counter, table)
			c.addConstant(counter, 4*rows)
			c.storeWord(table, counter)
		}
	})
}

// lookUp visits the next rows of a matrix, as the table pointer stored at a place
// lists them. Those of C start at the tile's first column.
func (c *coder) lookUp(table address, matrix string, rows int, visit func(row int, start address)) {
	c.loadWord(counter, table)
	c.loadWord(offsetB, starts[matrix])
	if matrix == "C" {
		c.point(offsetB, address{offsetB, column, 0})
	}
	for row := range rows {
		c.loadOffset(offsetA, at(counter, 4*row))
		visit(row, address{offsetB, offsetA, 0})
	}
}

// tabled computes and stores one tile of a Product.
func (t tile) tabled() {
	t.loadWord(counter, t.length("Bias"))
	t.choose(counter, func() { t.each(func(_ int, sum vec) { t.zero(sum) }) }, func() {
		t.loadWord(counter, t.field("Bias"))
		t.each(func(i int, sum vec) { t.read(sum, address{counter, column, 0}, i) })
	})
	t.aim()
	t.loadWord(offsetA, t.length("StepsA"))
	t.set(counter, 0)
	t.subtract(counter, offsetA)
	again := t.here("step")
	t.loadOffset(offsetA, address{stepA, counter, 0})
	t.loadOffset(offsetB, address{stepB, counter, 0})
	t.step()
	t.loop(counter, 1, again)

	zeros, old := t.spare(0), t.spare(1)
	var cases []func()
	for finish := range twin.Gate + 1 {
		cases = append(cases, func() {
			t.lookUp(nextC, "C", t.rows, func(row int, start address) {
				for i := range t.count {
					t.put(finish, start.plus(i*t.vector), t.sum(row, i), old, zeros)
				}
			})
		})
	}
	t.zero(zeros)
	t.loadWord(counter, t.field("Finish"))
	t.choose(counter, cases...)
}

// put finishes a vector of sums and stores it. It destroys old.
func (c *coder) put(finish twin.Finish, to address, sum, old, zeros vec) {
	switch finish {
	case twin.Accumulate:
		c.applyLoaded(plus, sum, to, old)
	case twin.Rectify:
		c.apply(larger, sum, zeros, sum)
	case twin.Gate:
		c.load(old, to)
		c.gate(sum, old, zeros)
	}
	c.store(to, sum)
}
