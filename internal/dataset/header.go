package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var bracketed = regexp.MustCompile(`^[(\[].*[)\]]$`)

// findHeader picks the line above the data with the most names that it
// recognises, or else the nearest that is wide enough, and returns its index or -1.
func (l *layout) findHeader(above []row, first row) int {
	at, best, width := -1, -1.0, l.usual
	for i, tried := len(above)-1, 0; i >= 0 && tried < 20; i-- {
		names := l.headerCells(above[i].text, first, width)
		if len(names) == 0 || l.isData(above[i]) || isRule(above[i].text) {
			continue
		}
		tried++
		if l.separator == ' ' && len(names) != len(l.worded) && len(names) != width && tried > 1 {
			continue
		}
		score := 4 * float64(l.given.recognised(names))
		if len(names) < width && (score == 0 || len(names) == 1) {
			continue
		}
		// Units have a row of names above them, and a row of names has more that differ than one of groups or statistics.
		if len(names) >= width && (!areUnits(names) || i == 0 || len(above[i-1].cells) < width) {
			score += 2
		}
		different := slices.Compact(slices.Sorted(slices.Values(append([]string{""}, names...))))
		score += min(1, float64(len(different)-1)/float64(width))
		if score > best {
			at, best, l.header, l.names = i, score, above[i], names
		}
	}
	return at
}

// unitOrKind also matches what loggers put under the names of their stamps and counters.
var unitOrKind = regexp.MustCompile(`^(|[(\[].*[)\]]|` + unitPattern + `|\S+/\S+|(?i:volts?|sec|seconds?|min|h|no\.|ts|rn|time|avg|smp|max|tot))$`)

func areUnits(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !unitOrKind.MatchString(cell) })
}

var (
	// columnsLabel may start a header that is a comment.
	columnsLabel = regexp.MustCompile(`^[#%/ ]*(?i:(columns?|fields|variables) ?[:=] *)?`)
	wideGap      = regexp.MustCompile(`\s*\t\s*|\s{2,}`)
)

// headerCells splits a line as a header. Between spaces, one name may be several words.
func (l *layout) headerCells(text string, first row, width int) []string {
	if isComment(text) && !strings.HasPrefix(text, "#"+string(l.separator)) || l.separator == ' ' {
		text = columnsLabel.ReplaceAllString(text, "")
	}
	names := l.separator.split(nil, text)
	// A header that was typed by hand may have another separator than the rows.
	for _, other := range separators {
		if typed := other.split(nil, text); len(typed) == width && width > 1 && (l.separator == ' ' && other != '\t' || len(names) == 1 && l.given.recognised(typed) > 0) {
			return typed
		}
	}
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
func (l *layout) nameColumns() error {
	if len(l.names) > MaxColumns {
		return tooLarge("a table may have at most %d columns, and this one has %d", MaxColumns, len(l.names))
	}
	uses := map[string]int{}
	for _, name := range l.names {
		uses[name]++
	}
	l.names = slices.Clone(l.names)
	for i, name := range l.names {
		switch l.names[i] = norm.NFC.String(name); {
		case name == "":
			l.names[i] = strconv.Itoa(i + 1)
		case uses[name] > 1:
			l.names[i] = fmt.Sprintf("%s #%d", l.names[i], i+1)
		}
	}
	return nil
}
