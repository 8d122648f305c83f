package dataset

import (
	"fmt"
	"regexp"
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
	text
)

func (m Meta) contentOf(cell string) content {
	if m.isMissing(cell) {
		return nothing
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return value
	}
	if point, comma := readings(cell); point || comma || anyStamp.MatchString(cell) {
		return value
	}
	return text
}

// layout is the shape of a table, found from its first lines.
type layout struct {
	separator separator
	// header is empty when the columns have no names, which are then 1, 2 and so on.
	header       row
	names, units []string
	// worded marks the columns that hold mostly text.
	worded []bool
	// body holds the sampled lines from the first row of data.
	body []row
}

// findSeparator picks the separator that leaves most of the text in cells that are values.
func (m Meta) findSeparator(sample []line) separator {
	var tail []string
	for i, size := len(sample)-1, 0; i >= 0 && len(tail) < 50 && size < 1<<16; i-- {
		if text := sample[i].text; strings.TrimSpace(text) != "" && !isComment(text) {
			tail, size = append(tail, text), size+len(text)
		}
	}
	best, bestScore := separator(','), -1.0
	for _, s := range separators {
		score := 0.0
		for _, line := range tail {
			cells := s.split(nil, line)
			values, all := 0, 0
			for _, cell := range cells {
				if all += len(cell); m.contentOf(cell) != text {
					values += len(cell)
				}
			}
			if values > 0 {
				score += float64(values) / float64(all)
				if len(cells) > 1 || s != ' ' && strings.IndexByte(line, byte(s)) >= 0 {
					score += 0.01 // 1,2 is two cells rather than one
				}
			}
		}
		if score > bestScore+1e-9 {
			best, bestScore = s, score
		}
	}
	return best
}

// census counts a row's values and words, in the columns that are not marked as worded.
func (m Meta) census(r row, worded []bool) (values, words int) {
	for i, cell := range r.cells {
		if i < len(worded) && worded[i] {
			continue
		}
		switch m.contentOf(cell) {
		case value:
			values++
		case text:
			words++
		}
	}
	return values, words
}

// bodyShape finds the usual and the largest width of the last rows that hold values, and their columns of text.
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
			balance[column] += [...]int{nothing: 0, value: 2, text: -1}[m.contentOf(cell)]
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

func (m Meta) findLayout(sample []line) (*layout, error) {
	l := m.layoutWith(m.findSeparator(sample), sample)
	if l != nil && l.separator == ',' && len(l.names) == 2 && l.header.number == 0 {
		// One named column with decimal commas looks like two columns under a title.
		if single := m.layoutWith(';', sample); single != nil && m.recognised(single.names) > 0 {
			l = single
		}
	}
	if l == nil {
		return nil, refuse("no rows of numbers were found in the first %d lines: a table has a line of column names and then a line for each time", len(sample))
	}
	if len(l.names) > MaxColumns {
		return nil, tooLarge("a table may have at most %d columns, and this one has %d", MaxColumns, len(l.names))
	}
	return l, nil
}

func (m Meta) layoutWith(s separator, sample []line) *layout {
	rows := make([]row, len(sample))
	for i, line := range sample {
		rows[i] = row{line, s.split(nil, line.text)}
	}
	usual, worded := m.bodyShape(rows)
	numeric := func(r row) bool {
		values, words := m.census(r, worded)
		return values > 0 && values >= words && !isComment(r.text)
	}
	// A header may name its columns by their positions, but the first is then a word.
	key := slices.Index(worded, false)
	isData := func(r row) bool { return numeric(r) && m.contentOf(r.cell(key)) != text }
	start := slices.IndexFunc(rows, func(r row) bool { return len(r.cells) >= usual && isData(r) })
	if start < 0 {
		return nil
	}
	l := &layout{separator: s, worded: worded}
	at := l.findHeader(m, rows[:start], rows[start], usual, isData)
	for i := start - 1; i > at && (at >= 0 || isData(rows[i])); i-- {
		if _, words := m.census(rows[i], worded); numeric(rows[i]) || words == 0 && len(rows[i].cells) > 0 && !isRule(rows[i].text) {
			start = i
		}
	}
	l.body = rows[start:]
	if at >= 0 && at+1 < start && len(rows[at+1].cells) <= len(l.names) && !isRule(rows[at+1].text) {
		l.units = rows[at+1].cells
	}
	if at < 0 {
		l.names = make([]string, len(worded))
	}
	l.nameColumns()
	return l
}

func isRule(text string) bool {
	return strings.Trim(text, "-=_*#+:|,;\t ") == "" && strings.Contains(text, "--")
}

var bracketed = regexp.MustCompile(`^[(\[].*[)\]]$`)

// findHeader picks the line above the data with the most names that it
// recognises, or else the nearest that is wide enough, and returns its index or -1.
func (l *layout) findHeader(m Meta, above []row, first row, width int, isData func(row) bool) int {
	at, best := -1, -1
	for i, tried := len(above)-1, 0; i >= 0 && tried < 20; i-- {
		names := l.headerCells(above[i].text, first, width)
		if len(names) == 0 || isData(above[i]) || isRule(above[i].text) {
			continue
		}
		tried++
		if l.separator == ' ' && len(names) != len(l.worded) && len(names) != width && tried > 1 {
			continue
		}
		score := 4 * m.recognised(names)
		if len(names) < width && (score == 0 || len(names) == 1) {
			continue
		}
		if len(names) >= width && !slices.ContainsFunc(names, bracketed.MatchString) {
			score += 2
		}
		if !slices.Contains(names, "") && len(slices.Compact(slices.Clone(names))) == len(names) {
			score++
		}
		if score > best {
			at, best, l.header, l.names = i, score, above[i], names
		}
	}
	return at
}

var wideGap = regexp.MustCompile(`\s*\t\s*|\s{2,}`)

// headerCells splits a line as a header. Between spaces, one name may be several words.
func (l *layout) headerCells(text string, first row, width int) []string {
	if isComment(text) && !strings.HasPrefix(text, "#"+string(l.separator)) || l.separator == ' ' {
		text = strings.TrimLeft(text, "#%/ ")
	}
	names := l.separator.split(nil, text)
	if l.separator != ' ' || len(names) == width {
		return names
	}
	if spaced := wideGap.Split(strings.TrimSpace(text), -1); len(spaced) == width {
		return spaced
	}
	for i := len(names) - 1; i > 0; i-- {
		if bracketed.MatchString(names[i]) {
			names = slices.Replace(names, i-1, i+1, names[i-1]+" "+names[i])
		}
	}
	if date := slices.IndexFunc(first.cells, dateOnly.MatchString); len(names) == width-1 && date >= 0 && date < len(names) && clockOnly.MatchString(first.cell(date+1)) {
		names = slices.Insert(names, date, "date")
	}
	return names
}

// nameColumns numbers the columns that have no name, or share one.
func (l *layout) nameColumns() {
	uses := map[string]int{}
	for _, name := range l.names {
		uses[name]++
	}
	l.names = slices.Clone(l.names)
	for i, name := range l.names {
		switch {
		case name == "":
			l.names[i] = strconv.Itoa(i + 1)
		case uses[name] > 1:
			l.names[i] = fmt.Sprintf("%s #%d", name, i+1)
		}
	}
}
