package main

import (
	"cmp"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/kernel/twin"
)

// The general registers of Spread and Collect.
const mixSrc, mixDst, mixFrom, mixTo, mixAdd, mixPlus, mixLeft, mixOffset, mixAdded gp = 1, 2, 3, 4, 5, 6, 7, 8, 9

// Their vector registers. The inputs follow the weights that are not ±1.
const mixSum, mixScratch, mixZeros, mixWeights, mixInputs vec = 0, 1, 2, 3, 6

// mixer writes the loop of one matrix, with every term spelled out.
type mixer struct {
	*coder
	matrix  [][]float32
	weights []float32
	// width is how many vectors of each input are in registers at a time.
	width int
}

func newMixer(c *coder, matrix [][]float32) mixer {
	registers, _ := c.vectors()
	m := mixer{coder: c, matrix: matrix, width: min(registers/8, twin.Panel/c.lanes())}
	for _, weight := range slices.Concat(matrix...) {
		if weight*weight > 1 && !slices.Contains(m.weights, weight) {
			c.constant(mixWeights+vec(len(m.weights)), weight)
			m.weights = append(m.weights, weight)
		}
	}
	c.arguments(mixSrc, "Src", "Dst", "From", "To")
	c.loadWord(mixLeft, c.length("To"))
	return m
}

func (m mixer) input(column, i int) vec { return mixInputs + vec(column*m.width+i) }

// combine returns the register that holds the i'th vector of a row's sum.
func (m mixer) combine(row []float32, i int) vec {
	// Every row has a weight of 1 to start from. Those of ±1 go first, because a multiply-add cannot leave its sum elsewhere.
	rank := func(column int) int { return slices.Index([]float32{-1, 1}, row[column]) }
	columns := slices.DeleteFunc([]int{0, 1, 2, 3, 4}[:len(row)], func(column int) bool { return row[column] == 0 })
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	sum := m.input(columns[0], i)
	for _, column := range columns[1:] {
		term, weight := m.input(column, i), mixWeights+vec(slices.Index(m.weights, row[column]))
		switch {
		case row[column] == 1:
			m.apply(plus, mixSum, sum, term)
		case row[column] == -1:
			m.apply(minus, mixSum, sum, term)
		case sum == mixSum:
			m.multiplyAdd(mixSum, weight, term)
		default:
			m.apply(times, mixSum, weight, term)
			m.apply(plus, mixSum, mixSum, sum)
		}
		sum = mixSum
	}
	return sum
}

// lines writes the loop. It calls begin before each row's vectors, and store with each one and its place in its panel.
func (m mixer) lines(begin func(row int), store func(sum vec, offset int), tables ...gp) {
	again := m.here("line")
	for start := 0; start < twin.Panel*m.number; start += m.width * m.vector {
		for column := range m.matrix[0] {
			m.loadOffset(mixOffset, at(mixFrom, 4*column))
			for i := range m.width {
				m.load(m.input(column, i), address{mixSrc, mixOffset, start + i*m.vector})
			}
		}
		for r, row := range m.matrix {
			m.loadOffset(mixOffset, at(mixTo, 4*r))
			begin(r)
			for i := range m.width {
				store(m.combine(row, i), start+i*m.vector)
			}
		}
	}
	m.addConstant(mixFrom, 4*len(m.matrix[0]))
	for _, table := range tables {
		m.addConstant(table, 4*len(m.matrix))
	}
	m.loop(mixLeft, -len(m.matrix), again)
}

func spread(c *coder) {
	byPattern := func(pattern twin.Pattern) func() {
		return func() {
			newMixer(c, pattern.Matrix()).lines(func(int) {}, func(sum vec, offset int) { c.store(address{mixDst, mixOffset, offset}, sum) }, mixTo)
		}
	}
	c.loadWord(mixOffset, c.field("Pattern"))
	c.choose(mixOffset, []func(){twin.Inputs: byPattern(twin.Inputs), twin.Outputs: byPattern(twin.Outputs)}...)
}

func collect(c *coder) {
	m := newMixer(c, twin.Collecting)
	c.zero(mixZeros)
	c.arguments(mixAdd, "Add", "Plus")
	byFinish := func(finish twin.Finish) func() {
		return func() {
			m.lines(func(row int) { c.loadOffset(mixAdded, at(mixPlus, 4*row)) }, func(sum vec, offset int) {
				c.applyLoaded(plus, sum, address{mixAdd, mixAdded, offset}, mixScratch)
				c.put(finish, address{mixDst, mixOffset, offset}, sum, mixScratch, mixZeros)
			}, mixTo, mixPlus)
		}
	}
	c.loadWord(mixOffset, c.field("Finish"))
	c.choose(mixOffset, []func(){
		twin.Store: byFinish(twin.Store), twin.Accumulate: func() {}, twin.Rectify: byFinish(twin.Rectify), twin.Gate: byFinish(twin.Gate),
	}...)
}
