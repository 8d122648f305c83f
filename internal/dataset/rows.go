package dataset

import (
	"math"
	"slices"
	"strings"
)

// maxFooter bounds the rows of totals that may follow the data.
const maxFooter = 30

// rowReader reads the body of a table into a time and some numbers for each row.
type rowReader struct {
	*upload
	*layout
	*roles
	source   *lineSource
	notation notation
	clock    timeReader
	// columns are those that hold numbers: the sensors, or a long table's value, x and y, and then the inputs.
	columns []int
	// raw holds the rows in the file's order, with an index of columns for each sensor, and lineOf their lines.
	raw    Table
	lineOf []int32
	// labels holds each row's value in labelIndex, for a labelColumn that is not -1.
	labelColumn int
	labels      []int32
	labelIndex  map[string]int32
	looksLong   *Columns

	// parsed is scratch for a row's numbers, and reserved the memory that the rows may take so far.
	parsed   []float64
	reserved int
	// blanks counts the rows of empty cells since the last row.
	blanks int
	// The lines that were left out: with no time, with only a message, and with only an event.
	timeless, statuses, events leftOut
	// eventWords holds the error for the first word in each column that may be one of events.
	eventWords map[int]error
	// footer is the error that the text after the last row becomes if more data follows.
	footer      error
	footerLines leftOut
	// fullRow is the last line that had every cell.
	fullRow string
}

// leftOut counts lines, and keeps the first for a note.
type leftOut struct {
	count int
	first line
}

func (l *leftOut) add(at row) {
	if l.count++; l.count == 1 {
		l.first = at.line
	}
}

func (r *rowReader) cellError(at row, column int, err error) error {
	return refuse("line %d, column %q: %.60q %v", at.number, r.names[column], at.cell(column), err)
}

func (r *rowReader) read(at row) error {
	switch {
	case len(at.cells) == 0:
		// With no times, a row's place is its time, so a row of empty cells counts.
		if len(r.names) == 1 || strings.TrimSpace(at.text) != "" || r.separator == '\t' && strings.Contains(at.text, "\t") {
			r.blanks++
		}
		return nil
	case isComment(at.text) && r.dialect == nil, at.text == r.header.text:
		return nil
	case r.source.monitored && r.dialect == nil && r.lineOf == nil && len(at.cells) < r.usual:
		r.statuses.add(at)
		return nil
	}
	keyError := r.checkKey(at)
	err := keyError
	if err == nil {
		if err = r.readRow(at); err == nil {
			return r.footer
		}
	}
	switch {
	case r.isStatus(at, keyError == nil):
		r.statuses.add(at)
		return nil
	case keyError == nil:
		return err
	case r.footer == nil && r.isHeader(at):
		r.footer = refuse("line %d starts a table with other columns, %s: split the file there", at.number, listed(at.cells))
	case r.footer == nil:
		r.footer = err
	}
	if r.footerLines.add(at); r.footerLines.count > maxFooter || r.lineOf == nil {
		return r.footer
	}
	return nil
}

// isStatus tells a logger's message from a row with a bad cell: it is mostly words, and not the shape of a row.
func (r *rowReader) isStatus(at row, timed bool) bool {
	values, texts := r.meta.census(at, nil)
	if r.repeatsTitle(at) {
		return true
	}
	if slices.ContainsFunc(separators, func(s separator) bool { return s != r.separator && r.meta.fit(s, at.text) > 1 }) {
		return false // a row with another separator
	}
	if !timed || r.time >= 0 && r.meta.contentOf(at.cell(r.time)) == prose {
		fits := len(at.cells) >= r.usual && len(at.cells) <= len(r.names)
		sentence := strings.Contains(strings.Join(at.cells, ""), " ")
		return !r.isHeader(at) && (!fits || values == 0 && (len(r.names) > 1 || sentence) || texts > values)
	}
	if r.time < 0 || texts == 0 {
		return false
	}
	// A message may follow the time.
	for column, cell := range at.cells {
		if r.has(column) || column < r.time {
			continue
		}
		if r.meta.contentOf(cell) != prose || slices.Contains(r.columns, column) && len(at.cells) >= r.usual && texts == 1 && !strings.Contains(cell, " ") {
			return false
		}
		if r.separator == ' ' {
			return texts > 1 && texts >= values && at.cell(column+1) != cell
		}
		return values <= column && (len(at.cells) < r.usual || texts == 1 && !strings.ContainsAny(cell, numerals))
	}
	return false
}

// repeatsTitle recognises the lines above the data, which a logger writes again when it restarts.
func (r *rowReader) repeatsTitle(at row) bool {
	return r.title[at.text] || slices.EqualFunc(at.cells, r.header.cells, strings.EqualFold)
}

// isHeader recognises the names of another table.
func (r *rowReader) isHeader(at row) bool {
	if len(at.cells) < 2 {
		return false
	}
	known := 0
	for _, cell := range at.cells[:min(len(at.cells), 16)] {
		if r.meta.contentOf(cell) == prose && slices.Contains(r.names, cell) {
			known++
		}
	}
	return known > 1 || known == 1 && len(at.cells) == len(r.names) && at.cell(0) != stampColumn
}

func (r *rowReader) readRow(at row) error {
	at, err := r.fitWidth(at)
	if err != nil {
		return err
	}
	if cell := at.cell(r.time); !r.clock.untimed && !startsWithDigit(cell) && r.meta.isMissing(cell) {
		r.timeless.add(at)
		return nil
	}
	if err := r.parseNumbers(at); err != nil {
		return err
	}
	if countPresent(r.parsed) == 0 && slices.ContainsFunc(r.sparse, func(column int) bool { return r.meta.contentOf(at.cell(column)) == prose }) {
		r.events.add(at)
		return nil
	}
	for ; r.clock.untimed && r.blanks > 0; r.blanks-- {
		if err := r.store(row{line: at.line}, nil); err != nil {
			return err
		}
	}
	return r.store(at, r.parsed)
}

const numerals = "0123456789"

func startsWithDigit(cell string) bool { return cell != "" && cell[0] >= '0' && cell[0] <= '9' }

// checkKey refuses a row that has a word for its time, or with no time column for its first number: "Total", say.
func (r *rowReader) checkKey(at row) error {
	key := r.time
	if key < 0 || key >= len(at.cells) || key < len(r.worded) && r.worded[key] && r.clock.untimed {
		key = min(r.firstValues, len(r.names)-1, len(at.cells)-1)
	}
	if cell := at.cell(key); startsWithDigit(cell) && len(at.cells) > 1 || r.meta.contentOf(cell) != prose {
		return nil
	}
	if key == r.time {
		return r.cellError(at, key, errNotTime)
	}
	return r.cellError(at, key, errNotNumber)
}

// fitWidth refuses a row whose cells cannot be matched with the columns.
func (r *rowReader) fitWidth(at row) (row, error) {
	width := len(r.names)
	switch {
	case len(at.cells) > width:
		return at, refuse("line %d has %d cells separated by %ss, but there are %d columns: %s", at.number, len(at.cells), r.separator, width, listed(r.names))
	case len(at.cells) == width:
		r.fullRow = at.text
	case r.separator == ' ' && r.dialect == nil:
		cells := placeGaps(at.text, r.fullRow, width)
		if cells == nil {
			return at, refuse("line %d has %d cells separated by spaces, but there are %d columns: write NaN for a missing reading", at.number, len(at.cells), width)
		}
		at.cells = cells
	}
	return at, nil
}

func (r *rowReader) parseNumbers(at row) error {
	r.parsed = r.parsed[:0]
	for i, column := range r.columns {
		v, err := r.notation.parse(r.bare(at, column))
		if err != nil {
			// A column that no one asked for, and that began empty, may turn out to be one of events.
			if len(r.meta.Sensors) > 0 || i >= len(r.sensors) || r.example(column) != "" {
				return r.cellError(at, column, err)
			}
			if v = math.NaN(); r.eventWords[i] == nil {
				r.eventWords[i] = r.cellError(at, column, err)
			}
		}
		r.parsed = append(r.parsed, v)
	}
	return nil
}

func (r *rowReader) store(at row, numbers []float64) error {
	if err := r.makeRoom(); err != nil {
		return err
	}
	time, err := r.readTime(at)
	if err != nil {
		return r.cellError(at, r.time, err)
	}
	r.raw.AddRow(time, numbers...)
	r.lineOf = append(r.lineOf, int32(at.number))
	if r.labelColumn < 0 {
		return nil
	}
	name := at.cell(r.labelColumn)
	label, known := r.labelIndex[name]
	if !known && len(r.labelIndex) >= MaxSensors && r.long() {
		return tooManySensors()
	}
	if !known && (r.long() || len(r.labelIndex) < MaxColumns) {
		label = int32(len(r.labelIndex))
		r.labelIndex[strings.Clone(name)] = label
	}
	r.labels = append(r.labels, label)
	return nil
}

// makeRoom asks for the memory of the next row. Once the sampled rows have shown how full a row is, it asks for that of all.
func (r *rowReader) makeRoom() error {
	// A reading takes 12 bytes in raw and in the table made from it, and raw grows by a quarter at a time.
	// A row has a time and a start in both, its line, and about four numbers while it is put in order.
	const perReading, perRow = 28, 64
	rows, readings := len(r.lineOf)+1, r.raw.Readings()+len(r.columns)
	if rows*len(r.columns) > MaxCells {
		return tooManyCells()
	}
	foreseen := len(r.lineOf) == sampleLines && r.source.lines > rows
	if foreseen {
		// A reading takes at least two bytes of the file, and a row at least one reading's.
		rows = min(r.source.lines, int(r.length/2)) + 1
		readings = min(r.raw.Readings()*rows/sampleLines, int(r.length/2)) + len(r.columns)
	}
	if needed := perReading*readings + perRow*rows; needed > r.reserved {
		more := max(needed-r.reserved, needed/16, 1<<20)
		r.reserved += more
		if err := r.reserveTable(float64(more)); err != nil {
			return err
		}
	}
	if foreseen {
		r.raw.reserve(max(0, rows-len(r.lineOf)), max(0, readings-r.raw.Readings()))
	}
	return nil
}

func tooManyCells() error {
	return tooLarge("a table may have at most %d cells in the columns that are used: place fewer sensors or split the file", MaxCells)
}
