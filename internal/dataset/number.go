package dataset

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// missingSpellings are what loggers, spreadsheets and statistics programs write for no reading, in lower case.
var missingSpellings = []string{
	"", "na", "n/a", "n.a.", "nan", "-nan", "+nan", "<na>", "nat", "null", "none", "nil", "missing", "-", "--", "---", "–", "—", "?", ".",
	"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞",
	"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?", "#nv", "1.#qnan", "-1.#ind", "1.#inf", "-1.#inf",
}

var (
	// typography undoes a spreadsheet's minus sign and spaces between thousands, and Fortran's exponent.
	typography = strings.NewReplacer("−", "-", "\u00a0", "", "\u202f", "", "\u2009", "", "D+", "e+", "D-", "e-")
	// signGap matches the spaces with which loggers line up digits after their sign.
	signGap   = regexp.MustCompile(`^([-+]) +`)
	swapMarks = strings.NewReplacer(",", ".", ".", ",")
	// grouped matches thousands set off by commas.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	plain   = regexp.MustCompile(`^[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
)

// notation is how a file writes numbers.
type notation struct {
	comma bool
	// thousands is set when 1,234 (or 1.234, with a decimal comma) is known to mean 1234.
	thousands bool
	// missing and sentinels are the user's spellings of no reading, as text and as numbers.
	missing   []string
	sentinels []float64
}

func tidy(cell string) string { return signGap.ReplaceAllString(typography.Replace(cell), "$1") }

// readsAsPoint reports whether a cell is a number with a decimal point, if any.
func readsAsPoint(cell string) bool { return plain.MatchString(cell) || grouped.MatchString(cell) }

// readings reports whether a cell is a number with a decimal point, and whether with a decimal comma.
func readings(cell string) (point, comma bool) {
	cell = tidy(cell)
	return readsAsPoint(cell), !strings.HasSuffix(cell, ",") && readsAsPoint(swapMarks.Replace(cell))
}

func (m Meta) isMissing(cell string) bool {
	return slices.Contains(missingSpellings, strings.ToLower(cell)) || slices.Contains(m.Missing, cell)
}

// findNotation decides the decimal mark from the cells that can be read only one way.
func (m Meta) findNotation(l *layout, columns []int) (notation, error) {
	if l.dialect != nil && m.Decimal == "" {
		m.Decimal = l.dialect.decimal
	}
	n := notation{comma: m.Decimal == "comma", thousands: m.Decimal != "", missing: m.Missing}
	for _, text := range m.Missing {
		if v, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", "."), 64); err == nil {
			n.sentinels = append(n.sentinels, v)
		}
	}
	if m.Decimal != "" {
		return n, nil
	}
	points, commas := 0, 0
	var doubt error
	for _, r := range l.body {
		for _, column := range columns {
			cell := l.bare(r, column)
			if !strings.ContainsAny(cell, ",.") {
				continue
			}
			point, comma := readings(cell)
			switch {
			case point && !comma:
				points++
			case comma && !point:
				commas++
			case point && doubt == nil && strings.Contains(cell, ","):
				doubt = fault.Invalid("meta.decimal", `line %d, column %q: %q could have a decimal comma or a thousands comma: give "comma" or "point"`, r.number, l.names[column], cell)
			}
			n.thousands = n.thousands || point != comma && strings.Count(cell, ",")+strings.Count(cell, ".") > 1
		}
	}
	if n.comma = commas > points; points+commas == 0 {
		return n, doubt
	}
	// Between commas, and among decimal points, a quoted "1,025" is a spreadsheet's thousands.
	n.thousands = n.thousands || l.separator == ',' && commas == 0
	return n, nil
}

var (
	errNotNumber = errors.New("is not a number; if it marks a missing reading, list it in meta.missing")
	errOtherMark = errors.New("does not have the decimal mark of the other numbers; meta.decimal sets the mark")
)

// parse returns NaN for a missing reading.
func (n *notation) parse(cell string) (float64, error) {
	v, err := n.number(cell)
	switch {
	case err == nil && usable(v) && !slices.Contains(n.sentinels, v):
		return v, nil
	case err == nil, Meta{Missing: n.missing}.isMissing(cell):
		return math.NaN(), nil
	}
	if point, comma := readings(cell); (point || comma) && !errors.Is(err, strconv.ErrRange) {
		return 0, errOtherMark
	}
	return 0, errNotNumber
}

func (n *notation) number(cell string) (float64, error) {
	if cell == "" {
		return math.NaN(), nil
	}
	if n.comma {
		cell = swapMarks.Replace(cell)
	}
	// ParseFloat also takes hexadecimal, and 1_000.
	if v, err := strconv.ParseFloat(cell, 64); err == nil && strings.IndexByte(cell, '_') < 0 {
		return v, nil
	}
	cell = tidy(cell)
	if n.thousands && grouped.MatchString(cell) {
		cell = strings.ReplaceAll(cell, ",", "")
	}
	if !plain.MatchString(cell) {
		return 0, errNotNumber
	}
	return strconv.ParseFloat(cell, 64)
}
