package dataset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// row is a line split into cells.
type row struct {
	line
	cells []string
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func isComment(text string) bool {
	text = strings.TrimLeft(text, " \t")
	if strings.HasPrefix(text, "#") {
		first := text[:strings.IndexAny(text+",", ",;\t |")]
		return !Meta{}.isMissing(first)
	}
	return strings.HasPrefix(text, "%") || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "```")
}

// content is what a cell holds.
type content int

const (
	nothing content = iota
	value           // a number, a date or a time
	prose
)

func (m Meta) contentOf(cell string) content {
	if m.isMissing(cell) {
		return nothing
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return value
	}
	// Under a wrong separator a cell is several numbers or a whole line, on which the patterns would be slow to fail.
	const longestValue = 80
	if len(cell) > longestValue || strings.ContainsAny(cell, ";|\t") {
		return prose
	}
	if point, comma := readings(cell); point || comma || anyStamp.MatchString(cell) || withUnit.MatchString(cell) {
		return value
	}
	return prose
}

// layout is the shape of a table, found from its first lines.
type layout struct {
	given     Meta
	separator separator
	// dialect is nil for a plain table.
	dialect *dialect
	// title holds the lines above the data.
	title map[string]bool
	// header is empty when the columns have no names, which are then 1, 2 and so on.
	header       row
	names, units []string
	// numbers, if set, are the columns' places in the file, by which they may also be named.
	numbers []string
	// usual is the median number of cells in a row, without the empty ones at its end.
	usual int
	// worded marks the columns that hold mostly text.
	worded []bool
	// firstValues is the first column that is neither worded nor empty.
	firstValues int
	// sparse lists the columns that are mostly empty and hold no value, as those of events are.
	sparse []int
	// examples and suffixes hold each column's first value, and the unit written after it.
	examples, suffixes []string
	// body holds the sampled lines from the first row of data.
	body []row
}

// fit is the share of a line's text that a separator leaves in cells that are values.
func (m Meta) fit(s separator, line string) float64 {
	cells := s.split(nil, line)
	values, all := 0, 0
	for _, cell := range cells {
		if all += len(cell); m.contentOf(cell) != prose {
			values += len(cell)
		}
	}
	if values == 0 {
		return 0
	}
	share := float64(values) / float64(all)
	if len(cells) > 1 || s != ' ' && strings.IndexByte(line, byte(s)) >= 0 {
		share += 0.01 // 1,2 is two cells rather than one
	}
	return share
}

// findSeparator picks the best fit to the last lines. Only their more numeric half has a say, as the rest may be titles.
func (m Meta) findSeparator(sample []line) separator {
	var fits [][]float64
	for i, size := len(sample)-1, 0; i >= 0 && len(fits) < 50 && size < 1<<16; i-- {
		line := make([]float64, len(separators))
		for j, s := range separators {
			line[j] = m.fit(s, sample[i].text)
		}
		if slices.Max(line) > 0 && !isComment(sample[i].text) {
			fits, size = append(fits, line), size+len(sample[i].text)
		}
	}
	slices.SortStableFunc(fits, func(a, b []float64) int { return cmp.Compare(slices.Max(b), slices.Max(a)) })
	scores := make([]float64, len(separators))
	for _, line := range fits[:(len(fits)+1)/2] {
		for j, fit := range line {
			scores[j] += fit
		}
	}
	return separators[slices.Index(scores, slices.Max(scores))]
}

// census counts a row's values and words, in the columns that are not marked as worded.
func (m Meta) census(r row, worded []bool) (values, texts int) {
	for i, cell := range r.cells {
		if i < len(worded) && worded[i] {
			continue
		}
		switch m.contentOf(cell) {
		case value:
			values++
		case prose:
			texts++
		}
	}
	return values, texts
}

// bodyShape finds the usual width of the last rows that hold values, and their columns of text.
func (m Meta) bodyShape(rows []row) (usual int, worded []bool) {
	var widths, balance []int
	for i, cells := len(rows)-1, 0; i >= 0 && len(widths) < 200 && cells < 1<<15; i-- {
		if values, _ := m.census(rows[i], nil); values == 0 || isComment(rows[i].text) {
			if len(widths) > 2 && len(rows[i].cells) > 1 && !isComment(rows[i].text) {
				break // the header
			}
			continue
		}
		widths, cells = append(widths, len(rows[i].cells)), cells+len(rows[i].cells)
		for column, cell := range rows[i].cells {
			if column == len(balance) {
				balance = append(balance, 0)
			}
			balance[column] += [...]int{nothing: 0, value: 2, prose: -1}[m.contentOf(cell)]
		}
	}
	if widths == nil {
		return 0, nil
	}
	for _, b := range balance {
		worded = append(worded, b < 0)
	}
	slices.Sort(widths)
	return widths[len(widths)/2], worded
}

func (m Meta) plainLayout(s separator, sample []line) (*layout, error) {
	l := m.layoutWith(s, sample)
	if l != nil && l.separator == ',' && len(l.names) == 2 && l.header.number == 0 {
		// One named column with decimal commas looks like two columns under a title.
		if single := m.layoutWith(';', sample); single != nil && single.header.number > 0 && m.recognised(single.names) > 0 {
			l = single
		}
	}
	if l == nil {
		return nil, noRows(len(sample))
	}
	return l, l.nameColumns()
}

func noRows(lines int) error {
	return refuse("no rows of numbers were found in the first %d lines: a table has a line of column names and then a line for each time", lines)
}

func (m Meta) layoutWith(s separator, sample []line) *layout {
	rows := make([]row, len(sample))
	for i, line := range sample {
		rows[i] = row{line, s.split(nil, line.text)}
	}
	l := &layout{given: m, separator: s}
	l.usual, l.worded = m.bodyShape(rows)
	for column, worded := range l.worded {
		if l.firstValues = column; !worded && slices.ContainsFunc(rows, func(r row) bool { return r.cell(column) != "" }) {
			break
		}
	}
	start := l.firstFullRow(rows)
	if start < 0 {
		return nil
	}
	at := l.findHeader(rows[:start], rows[start])
	// Rows with gaps, or with a bad cell, may come before the first full one.
	for i := start - 1; i > at && (at >= 0 || l.isData(rows[i])); i-- {
		if _, texts := m.census(rows[i], l.worded); l.isNumeric(rows[i]) || texts == 0 && len(rows[i].cells) > 0 && !isRule(rows[i].text) {
			start = i
		}
	}
	l.body, l.title = rows[start:], map[string]bool{}
	for _, above := range rows[:start] {
		l.title[above.text] = true
	}
	if at < 0 {
		l.names = make([]string, len(l.worded))
	} else if at+1 < start && len(rows[at+1].cells) <= len(l.names) && len(rows[at+1].cells) >= min(2, len(l.names)) && !isRule(rows[at+1].text) {
		l.units = rows[at+1].cells
	}
	return l
}

func (l *layout) isNumeric(r row) bool {
	values, texts := l.given.census(r, l.worded)
	return values > 0 && values >= texts && !isComment(r.text)
}

// isData tells a row of data from a header that names its columns by their positions, whose first name is a word.
func (l *layout) isData(r row) bool {
	return l.isNumeric(r) && l.given.contentOf(r.cell(l.firstValues)) != prose
}

// firstFullRow looks below the first header that is recognised, if there is one, as a title may be all numbers too.
func (l *layout) firstFullRow(rows []row) int {
	const longestTitle = 100
	full := func(r row) bool { return len(r.cells) >= l.usual && l.isData(r) }
	for i, r := range rows[:min(len(rows), longestTitle)] {
		if l.isData(r) || l.given.recognised(r.cells) == 0 {
			continue
		}
		if below := slices.IndexFunc(rows[i:], full); below >= 0 && !isComment(r.text) {
			return i + below
		}
		break
	}
	return slices.IndexFunc(rows, full)
}

func isRule(text string) bool {
	return strings.Trim(text, "-=_*#+:|,;\t ") == "" && strings.Contains(text, "--")
}
