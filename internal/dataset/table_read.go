package dataset

import (
	"cmp"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

const (
	// The layout is found from this many lines, or bytes, at the start of the file.
	sampleLines, sampleBytes = 1000, 1 << 20
	headRows                 = 8
)

func (u *upload) readTable() (*Dataset, error) {
	count, err := u.countLines(MaxRows)
	if err != nil {
		return nil, err
	}
	if count > MaxRows {
		return nil, tooLarge("a table may have at most %d lines", MaxRows)
	}
	in := u.lines()
	r, err := u.newRowReader(in, count)
	if err != nil {
		return nil, err
	}
	if err := r.readAll(in); err != nil {
		return nil, err
	}
	table, err := r.table()
	if err != nil {
		return nil, err
	}
	summary, err := r.summarise(table)
	if err != nil {
		return nil, err
	}
	if t := summary.Time; t.Start > 32874 && t.End < 73051 && t.Step < 0.5 && t.Step > 0 { // the years 1990 to 2100
		u.note("the times may be a spreadsheet's dates, in which case their unit is the day")
	}
	return &Dataset{Table: table, Summary: Summary{Table: summary, Bytes: table.bytes()}}, nil
}

func (u *upload) newRowReader(in *lines, count int) (r *rowReader, err error) {
	var sample []line
	for size := 0; len(sample) < sampleLines && size < sampleBytes; {
		next, ok := in.record()
		if !ok {
			break
		}
		sample, size = append(sample, next), size+len(next.text)
	}
	if err := in.err(); err != nil {
		return nil, err
	}
	r = &rowReader{upload: u, labelIndex: map[string]int{}}
	if r.layout, err = u.meta.findLayout(sample); err != nil {
		return nil, err
	}
	if r.roles, err = u.findRoles(r.layout); err != nil {
		return nil, err
	}
	if r.notation, err = u.meta.findNotation(r.layout, r.numeric()); err != nil {
		return nil, err
	}
	if r.columns = r.roles.columns; r.long() {
		r.columns = []int{r.value, r.x, r.y}
	}
	r.columns = slices.Concat(r.columns, r.inputColumns)
	if count*len(r.columns) > MaxCells {
		return nil, tooManyCells()
	}
	if full := slices.IndexFunc(r.body, func(at row) bool { return len(at.cells) == len(r.names) }); full >= 0 {
		r.fullRow = r.body[full].text
	}
	r.chooseClock()
	r.values = make([]float64, 0, min(int64((count+1)*len(r.columns)), u.length))
	return r, nil
}

// readAll reads one row behind the file, so that it knows the last one, which a logger may not have finished.
func (r *rowReader) readAll(in *lines) error {
	for _, at := range r.body[:len(r.body)-1] {
		if err := r.read(at); err != nil {
			return err
		}
	}
	last := r.body[len(r.body)-1]
	last.cells = slices.Clone(last.cells)
	for next, ok := in.record(); ok; next, ok = in.record() {
		if err := r.read(last); err != nil {
			return err
		}
		last = row{next, r.separator.split(last.cells[:0], next.text)}
	}
	if err := in.err(); err != nil {
		return err
	}
	if r.isCut(last) {
		r.note("the last line, %d, is cut short and was left out", last.number)
	} else if err := r.read(last); err != nil {
		return err
	}
	if r.footer != nil {
		r.note("the text from line %d on was left out", r.footerLine)
	}
	if r.timeless > 0 {
		r.note("%d rows have no time, and were left out", r.timeless)
	}
	if r.rows == 0 {
		return refuse("no row has a time")
	}
	return nil
}

// isCut reports whether the file ends in the middle of a row, and so perhaps of a number.
func (r *rowReader) isCut(last row) bool {
	var end [2]byte
	_, _ = r.content.ReadAt(end[:], max(0, r.length-2)) // a failure was met by the reading before
	ended := slices.Contains(end[:], '\n') && (end[1] == '\n' || end[1] == 0) || end[1] == '\r'
	written := len(r.separator.split(nil, last.text+string(r.separator)+"0")) - 1
	return !ended && r.rows > 0 && len(last.cells) > 0 && written < len(r.names) && r.checkKey(last) == nil
}

// table puts the rows that lie in the window in order of time.
func (r *rowReader) table() (table *Table, err error) {
	var clock Clock
	if r.stamps != nil {
		if r.times, clock, err = r.stamps.finish(r.names[r.time]); err != nil {
			return nil, err
		}
	}
	order := make([]int, 0, len(r.times))
	for i, time := range r.times {
		if r.meta.keeps(time) {
			order = append(order, i)
		}
	}
	if len(order) == 0 {
		return nil, fault.Invalid("meta.window", "holds no row: the times run from %g to %g", slices.Min(r.times), slices.Max(r.times))
	}
	// A wide table's times are replaced by dt in the order of its rows, as they may be what is wrong.
	if sorted := slices.IsSorted(r.times); !sorted && (r.long() || r.meta.DT == nil) {
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(r.times[a], r.times[b]), a-b) })
		if !r.long() {
			r.note("the rows were not in order of time, and were sorted")
		}
	}
	if r.meta.DT != nil && !r.untimed {
		clock = Clock{}
		r.replaceTimes(order)
	}
	build := r.wide
	if r.long() {
		build = r.pivot
	}
	if table, err = build(order); err != nil {
		return nil, err
	}
	table.Clock = clock
	table.Inputs, err = r.gatherInputs(order)
	return table, err
}

// numbers returns a row's numbers, one for each of r.columns.
func (r *rowReader) numbers(row int) []float64 { return r.values[row*len(r.columns):][:len(r.columns)] }

func (r *rowReader) wide(order []int) (*Table, error) {
	readings := 0
	for _, row := range order {
		readings += countPresent(r.numbers(row)[:len(r.sensors)])
	}
	table := &Table{Sensors: r.sensors}
	table.reserve(len(order), readings)
	for _, row := range order {
		table.AddRow(r.times[row], r.numbers(row)[:len(r.sensors)]...)
	}
	return table, nil
}

// replaceTimes spaces a wide table's rows, or a long table's distinct times, by dt.
func (r *rowReader) replaceTimes(order []int) {
	tick, previous := -1, math.NaN()
	for _, row := range order {
		if !r.long() || r.times[row] != previous {
			tick++
		}
		previous, r.times[row] = r.times[row], float64(tick)**r.meta.DT
	}
}
