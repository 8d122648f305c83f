package main

import "github.com/fieldtwin/fieldtwin/internal/kernel/twin"

// mixer writes the loops of Spread and Collect, with every term spelled out.
type mixer struct {
	*coder
	width int // vectors in a panel: as many registers hold the sums, and the next as many the bias
}

const mixImage, mixSlots, mixPixels, mixLeft, mixOffset, mixCase gp = 1, 2, 3, 4, 5, 6

func newMixer(c *coder) mixer {
	c.loadWord(mixImage, c.field("Image"))
	c.loadWord(mixSlots, c.field("Slots"))
	c.loadWord(mixPixels, c.field("Pixels"))
	c.loadWord(mixLeft, c.length("Pixels"))
	c.loadWord(mixCase, c.field("Pattern"))
	return mixer{c, twin.Panel / c.lanes()}
}

func (m mixer) bias(i int) vec { return vec(m.width + i) }
func (m mixer) scratch() vec   { return vec(2 * m.width) }
func (m mixer) zeros() vec     { return vec(2*m.width + 1) }

func (m mixer) slot(i int) address { return at(mixSlots, i*twin.Panel*m.number) }

func (m mixer) pixel(i int) address {
	m.loadOffset(mixOffset, at(mixPixels, 4*i))
	return address{mixImage, mixOffset, 0}
}

// tiles sums each output's terms, tile by tile, and hands the sums to store.
func (m mixer) tiles(pattern twin.Pattern, pixels int, input, output func(int) address, store func(to address, i int)) {
	again := m.here("tile")
	for o, terms := range pattern.Terms() {
		for n, term := range terms {
			from := input(term.Input)
			for i := range m.width {
				switch place := from.plus(i * m.vector); {
				case n == 0:
					m.load(vec(i), place)
				case term.Sign > 0:
					m.applyLoaded(plus, vec(i), place, m.scratch())
				default:
					m.applyLoaded(minus, vec(i), place, m.scratch())
				}
			}
		}
		to := output(o)
		for i := range m.width {
			store(to.plus(i*m.vector), i)
		}
	}
	m.addConstant(mixSlots, pattern.Stride()*m.number)
	m.addConstant(mixPixels, 4*pixels)
	m.loop(mixLeft, -pixels, again)
}

func spread(c *coder) {
	m := newMixer(c)
	var cases []func()
	for pattern := range twin.SpreadPair + 1 {
		side, _ := pattern.Sides()
		cases = append(cases, func() {
			m.tiles(pattern, side*side, m.pixel, m.slot, func(to address, i int) { m.store(to, vec(i)) })
		})
	}
	m.choose(mixCase, cases...)
}

func collect(c *coder) {
	m := newMixer(c)
	m.zero(m.zeros())
	m.loadWord(mixOffset, m.field("Bias"))
	for i := range m.width {
		m.load(m.bias(i), at(mixOffset, i*m.vector))
	}
	finished := func(pattern twin.Pattern, finish twin.Finish) func() {
		return func() {
			m.tiles(pattern, len(pattern.Terms()), m.slot, m.pixel, func(to address, i int) {
				m.apply(plus, vec(i), vec(i), m.bias(i))
				m.put(finish, to, vec(i), m.scratch(), m.zeros())
			})
		}
	}
	byFinish := func(pattern twin.Pattern) func() {
		return func() {
			m.loadWord(mixCase, m.field("Finish"))
			m.choose(mixCase, []func(){
				twin.Store:      finished(pattern, twin.Store),
				twin.Accumulate: func() {},
				twin.Rectify:    finished(pattern, twin.Rectify),
				twin.Gate:       finished(pattern, twin.Gate),
			}...)
		}
	}
	m.addConstant(mixCase, -int(twin.CollectSmall))
	m.choose(mixCase, byFinish(twin.CollectSmall), byFinish(twin.CollectLarge))
}
