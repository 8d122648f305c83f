package dataset

import (
	"cmp"
	"regexp"
	"strings"
)

// unitPattern matches the units that loggers write after a number, or in a row of their own.
const unitPattern = `(?:[°º*]|[Dd]eg\.? ?)[CF]?|%(?:RH)?|[mµunkh]?(?:Pa|Hz|bar|[VAWNgs])|[mµuck]?m|[CFK]|ppm|rpm|lux`

var withUnit = regexp.MustCompile(`^[-+]? ?\d[\d.,]*( ?(?:` + unitPattern + `))$`)

// studyColumns finds what the sampled rows tell of each column.
func (l *layout) studyColumns() {
	l.examples, l.suffixes = make([]string, len(l.names)), make([]string, len(l.names))
	for column := range l.names {
		filled, word := 0, ""
		for _, at := range l.body {
			if cell := at.cell(column); cell != "" {
				filled++
			}
			if cell := at.cell(column); l.examples[column] == "" && !(Meta{}).isMissing(cell) {
				if l.given.contentOf(cell) == value {
					l.examples[column] = cell
				} else {
					word = cmp.Or(word, cell)
				}
			}
		}
		if found := withUnit.FindStringSubmatch(l.examples[column]); found != nil {
			l.suffixes[column] = found[1]
		}
		if l.examples[column] == "" && 2*filled < len(l.body) {
			l.sparse = append(l.sparse, column)
		} else {
			l.examples[column] = cmp.Or(l.examples[column], word)
		}
	}
}

// example returns a column's first value, or else its first word, or "" if it is mostly empty.
func (l *layout) example(column int) string { return row{cells: l.examples}.cell(column) }

func (l *layout) unit(column int) string {
	return cmp.Or(strings.Trim(row{cells: l.units}.cell(column), "()[]"), strings.TrimSpace(row{cells: l.suffixes}.cell(column)))
}

// bare returns a cell without the unit that its column writes after each number.
func (l *layout) bare(at row, column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimSuffix(at.cell(column), l.suffixes[column])
}
