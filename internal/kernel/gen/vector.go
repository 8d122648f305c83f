package main

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// The registers of the routines that walk along slices.
const (
	position gp = 1 + iota
	scratch0
	scratch1
	firstSlice
)

// slices loads the pointers of some arguments, and returns their addresses at position.
func (c *coder) slices(names ...string) []address {
	c.set(position, 0)
	places := make([]address, len(names))
	for i, name := range names {
		places[i] = address{firstSlice + gp(i), position, 0}
		c.loadWord(places[i].base, c.field(name))
	}
	return places
}

func axpy(c *coder) {
	const alpha, x, y vec = 0, 1, 2
	places := c.slices("X", "Y")
	c.broadcast(alpha, c.field("Alpha"))
	c.sweep(position, c.length("X"), [2]gp{scratch0, scratch1}, []int{4, 1}, func(s span) {
		for i := range s.count {
			s.read(x, places[0], i)
			s.read(y, places[1], i)
			c.multiplyAdd(y, alpha, x)
			s.write(places[1], i, y)
		}
	})
}

func dots(c *coder) {
	const sums, x, a = 4, 4, 5
	const row, vector, out, stride, left = firstSlice, firstSlice + 1, firstSlice + 2, firstSlice + 3, firstSlice + 4
	c.arguments(row, "A", "X", "Y", "Stride")
	c.loadWord(left, c.length("Y"))
	again := c.here("row")
	c.set(position, 0)
	for i := range vec(sums) {
		c.zero(i)
	}
	c.sweep(position, c.length("X"), [2]gp{scratch0, scratch1}, []int{sums, 1}, func(s span) {
		for i := range s.count {
			s.read(x, address{vector, position, 0}, i)
			s.read(a, address{row, position, 0}, i)
			c.multiplyAdd(vec(i), x, a)
		}
	})
	c.apply(plus, 2, 2, 3)
	c.apply(plus, 0, 0, 1)
	c.apply(plus, 0, 0, 2)
	c.total(0, x)
	c.storeFirst(at(out, 0), 0)
	c.addConstant(out, c.number)
	c.point(row, address{row, stride, 0})
	c.loop(left, -1, again)
}

func rowDots(c *coder) {
	const sum, bias, x, firstWeight vec = 0, 1, 2, 3
	const left, offset = scratch0, scratch1
	places := c.slices("RowsA", "RowsC", "A", "B", "C")
	rowsA, rowsC, a, b, out := places[0], places[1], places[2].base, places[3].base, places[4].base
	width := twin.Panel / c.lanes()
	for i := range width {
		c.load(firstWeight+vec(i), at(b, i*c.vector))
	}
	c.broadcast(bias, c.field("Bias"))
	c.loadWord(left, c.length("RowsA"))
	again := c.here("row")
	c.loadOffset(offset, rowsA)
	c.zero(sum)
	for i := range width {
		c.load(x, address{a, offset, i * c.vector})
		c.multiplyAdd(sum, x, firstWeight+vec(i))
	}
	c.total(sum, x)
	c.apply(plus, sum, sum, bias)
	c.loadOffset(offset, rowsC)
	c.storeFirst(address{out, offset, 0}, sum)
	c.addConstant(position, 1)
	c.loop(left, -1, again)
}

// transpose moves one square at a time. Interleaving its first half of rows with
// its second, once for each halving of the side, transposes it.
func transpose(c *coder) {
	const src, dst, srcRow, dstRow, rows, cols, from, to, walker gp = 1, 2, 3, 4, 5, 6, 7, 8, 9
	side := c.lanes()
	c.arguments(src, "Src", "Dst", "SrcRow", "DstRow", "Rows")
	band := c.here("band")
	c.point(from, at(src, 0))
	c.point(to, at(dst, 0))
	c.loadWord(cols, c.field("Cols"))
	square := c.here("square")
	c.point(walker, at(from, 0))
	for i := range side {
		c.load(vec(i), at(walker, 0))
		c.point(walker, address{walker, srcRow, 0})
	}
	in, out, half := vec(0), vec(side), vec(side/2)
	for round := side; round > 1; round /= 2 {
		for i := range half {
			c.apply(zipLow, out+2*i, in+i, in+i+half)
			c.apply(zipHigh, out+2*i+1, in+i, in+i+half)
		}
		in, out = out, in
	}
	for i := range side {
		c.store(at(to, 0), in+vec(i))
		c.point(to, address{to, dstRow, 0})
	}
	c.addConstant(from, c.vector)
	c.loop(cols, -side, square)
	for range side {
		c.point(src, address{src, srcRow, 0})
	}
	c.addConstant(dst, c.vector)
	c.loop(rows, -side, band)
}
