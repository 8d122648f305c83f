package main

import (
	"math/bits"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

func mark(c *coder) {
	const values, scales, sums, marks, stride, left, word, signs gp = 1, 2, 3, 4, 5, 6, 7, 8
	const zeros, scale, value, spare, firstSum vec = 0, 1, 2, 3, 4
	width := twin.Panel / c.lanes()
	c.arguments(values, "Values", "Scales", "Sums", "Marks", "Stride")
	c.loadWord(left, c.length("Marks"))
	c.zero(zeros)
	for i := range 2 * width {
		c.load(firstSum+vec(i), at(sums, i*c.vector))
	}
	again := c.here("panel")
	c.broadcast(scale, at(scales, 0))
	c.set(word, 0)
	for i := range width {
		c.load(value, at(values, i*c.vector))
		c.multiplyAdd(firstSum+vec(i), scale, value)
		c.above(signs, value, zeros, spare)
		c.shift(signs, i*c.lanes())
		c.add(word, signs)
		c.broadcast(spare, at(scales, 0))
		c.gate(spare, value, zeros)
		c.apply(plus, firstSum+vec(width+i), firstSum+vec(width+i), spare)
	}
	c.storeOffset(at(marks, 0), word)
	c.storeFirst(at(marks, 4), scale)
	c.addConstant(marks, 8)
	c.addConstant(values, twin.Panel*c.number)
	c.point(scales, address{scales, stride, 0})
	c.loop(left, -2, again)
	for i := range 2 * width {
		c.store(at(sums, i*c.vector), firstSum+vec(i))
	}
}

func lookup(c *coder) {
	const x, sums, out, table, tally, marks, offsets, left, word, entry, row gp = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	const zeros, scale, spare, firstSum vec = 0, 1, 2, 3
	width := twin.Panel / c.lanes()
	firstScaled, panelBits := firstSum+vec(width), bits.TrailingZeros(twin.Panel)
	c.arguments(x, "X", "Sums", "Out", "Table", "Tally", "Marks", "At")
	c.loadWord(left, c.length("At"))
	c.zero(zeros)
	c.set(row, 0)
	rows := func(finish twin.Finish) {
		again := c.here("row")
		c.loadOffset(entry, at(offsets, 0))
		c.broadcast(scale, address{marks, entry, 4})
		c.loadOffset(word, address{marks, entry, 0})
		for i := range width {
			c.load(firstScaled+vec(i), address{x, row, i * c.vector})
			c.apply(times, firstScaled+vec(i), firstScaled+vec(i), scale)
			c.load(firstSum+vec(i), address{sums, row, i * c.vector})
		}
		for group := range twin.Groups {
			c.point(entry, at(word, 0))
			c.shift(entry, panelBits-group*twin.GroupSigns)
			c.keep(entry, (twin.GroupEntries-1)*twin.Panel)
			c.addConstant(entry, group*twin.GroupEntries*twin.Panel)
			for i := range width {
				c.load(spare, address{table, entry, i * c.vector})
				c.multiplyAdd(firstSum+vec(i), scale, spare)
			}
			for i := range width {
				c.load(spare, address{tally, entry, i * c.vector})
				c.apply(plus, spare, spare, firstScaled+vec(i))
				c.store(address{tally, entry, i * c.vector}, spare)
			}
		}
		for i := range width {
			c.put(finish, address{out, row, i * c.vector}, firstSum+vec(i), spare, zeros)
		}
		c.addConstant(offsets, 4)
		c.addConstant(row, twin.Panel)
		c.loop(left, -1, again)
	}
	c.loadWord(word, c.field("Finish"))
	c.choose(word, func() { rows(twin.Store) }, func() { rows(twin.Gate) })
}
