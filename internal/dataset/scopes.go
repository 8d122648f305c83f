package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// formatTime writes a time that was counted in steps, without the noise in its last digits.
func formatTime(seconds float64) string { return strconv.FormatFloat(seconds, 'g', 15, 64) }

// eitherMark reads a number that has no thousands marks, and returns NaN for anything else.
func eitherMark(cell string) float64 {
	if v, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", "."), 64); err == nil {
		return v
	}
	return math.NaN()
}

// rigol recognises a header that ends in Start and Increment, whose values are in the row of units.
// The column X, if there is one, holds the samples' numbers and not their times.
func (u *upload) rigol(s *lineSource) (*dialect, error) {
	top := slices.IndexFunc(s.sample[:len(s.sample)-1], func(l line) bool { return strings.Contains(strings.ToLower(l.text), "increment") })
	if top < 0 {
		return nil, nil
	}
	names, units := s.separator.split(nil, s.sample[top].text), row{cells: s.separator.split(nil, s.sample[top+1].text)}
	width := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, "Start") })
	start, step := eitherMark(units.cell(width)), eitherMark(units.cell(width+1))
	if width < 1 || width+2 != len(names) || math.IsNaN(start+step) {
		return nil, nil
	}
	d := &dialect{separator: s.separator, header: s.sample[top], names: names[:width], units: units.cells[:width], timed: true}
	numbered, count := strings.EqualFold(names[0], "X"), 0.0
	if !numbered {
		d.names, d.units = slices.Insert(d.names, 0, "X"), slices.Insert(d.units, 0, "")
	}
	comma := strings.Contains(units.cell(width)+units.cell(width+1), ",")
	d.units[0] = "s"
	d.cells = func(l line) ([]string, error) {
		cells := d.separator.split(nil, l.text)
		if l.number <= s.sample[top+1].number || len(cells) == 0 {
			return nil, nil
		}
		if numbered {
			if count = eitherMark(cells[0]); math.IsNaN(count) {
				return cells, nil
			}
			cells = cells[1:]
		}
		seconds := formatTime(start + count*step)
		if count++; comma {
			seconds = swapMarks.Replace(seconds)
		}
		return slices.Insert(cells, 0, seconds), nil
	}
	u.note("the times were counted from the oscilloscope's Start, %g s, in steps of its Increment, %g s", start, step)
	return d, nil
}

// tektronix recognises settings that stand beside the samples. Each channel
// has three columns of settings, one of times and one of readings.
func (u *upload) tektronix(s *lineSource) (*dialect, error) {
	const timeAt, readingAt = 3, 4
	startsSettings := func(cell string) bool { return strings.EqualFold(cell, "Record Length") }
	first := slices.IndexFunc(s.sample, func(l line) bool { cell, _ := s.separator.cut(l.text); return startsSettings(cell) })
	if first < 0 {
		return nil, nil
	}
	top := row{s.sample[first], s.separator.split(nil, s.sample[first].text)}
	if top.cell(timeAt+1) == "" || !math.IsNaN(eitherMark(top.cell(timeAt-1))) || math.IsNaN(eitherMark(top.cell(timeAt))) {
		return nil, nil
	}
	setting := func(column int, key string) string {
		for _, l := range s.sample {
			if !strings.Contains(l.text, key) {
				continue
			}
			if at := (row{cells: s.separator.split(nil, l.text)}); at.cell(column) == key {
				return at.cell(column + 1)
			}
		}
		return ""
	}
	d := &dialect{separator: s.separator, names: []string{"Time"}, units: []string{"s"}, numbers: []string{strconv.Itoa(timeAt + 1)}, timed: true}
	var blocks []int
	for column, cell := range top.cells {
		if startsSettings(cell) && len(blocks) < 16 {
			number := strconv.Itoa(column + readingAt + 1)
			blocks, d.numbers = append(blocks, column), append(d.numbers, number)
			d.names, d.units = append(d.names, cmp.Or(setting(column, "Source"), number)), append(d.units, setting(column, "Vertical Units"))
		}
	}
	d.cells = func(l line) ([]string, error) {
		at := row{l, d.separator.split(nil, l.text)}
		if len(at.cells) <= timeAt || l.number < top.number {
			return nil, nil
		}
		cells := []string{at.cell(timeAt)}
		for _, block := range blocks {
			if block+readingAt >= len(at.cells) {
				break
			}
			if at.cell(block+timeAt) != cells[0] && at.cell(block+readingAt) != "" {
				return nil, refuse("line %d: the channels were sampled at different times: save a file for each, and fit them together", l.number)
			}
			cells = append(cells, at.cell(block+readingAt))
		}
		return cells, nil
	}
	u.note("the oscilloscope's settings, in the columns beside the samples, were left out")
	return d, nil
}
