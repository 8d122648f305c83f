package dataset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// timeNames lists the headings of a time column, the surest first. A capital T may well be a temperature.
var timeNames = []*regexp.Regexp{
	regexp.MustCompile(`^(?i:time)$`),
	regexp.MustCompile(`^t$`),
	regexp.MustCompile(`^((?i:time) ?[(\[].*|(?i:time|t)[ _/]*[(\[]?([mµu]?s|sec|seconds|min|minutes|h|hr|hours|days?)[)\]]?)$`),
	regexp.MustCompile(`^(?i)(time[ _]?stamp|date[ _/-]?time|elapsed([ _]time)?)( ?[(\[].*)?$`),
	regexp.MustCompile(`^T$`),
}

var unitSuffix = regexp.MustCompile(`\s*[(\[][^()\[\]]*[)\]]$`)

// findColumn returns the column that a name means, or -1. Letter case and a
// unit in brackets are ignored where that leaves one column.
func findColumn(names []string, name string) int {
	if exact := slices.Index(names, name); exact >= 0 {
		return exact
	}
	name = strings.TrimSpace(name)
	same := func(other string) bool {
		return len(other) >= len(name) && strings.EqualFold(other[:len(name)], name) &&
			(len(other) == len(name) || strings.EqualFold(unitSuffix.ReplaceAllString(other, ""), name))
	}
	at := slices.IndexFunc(names, same)
	if at >= 0 && slices.ContainsFunc(names[at+1:], same) {
		return -1
	}
	return at
}

func (m Meta) columns() Columns { return *cmp.Or(m.Columns, &Columns{}) }

// recognised counts the names that the user gave, or that head a time column.
func (m Meta) recognised(names []string) (count int) {
	c, sensors := m.columns(), sortedKeys(m.Sensors)
	for _, name := range append(sensors[:min(len(sensors), 16)], c.Time, c.X, c.Y, c.Sensor, c.Value) {
		if name != "" && findColumn(names, name) >= 0 {
			count++
		}
	}
	if slices.ContainsFunc(timeNames, func(pattern *regexp.Regexp) bool { return slices.ContainsFunc(names, pattern.MatchString) }) {
		count++
	}
	return count
}

// roles says which columns hold what. A role that no column has is -1.
type roles struct {
	// date is set when the date has a column of its own.
	time, date int
	// x, y, name and value belong to a long table.
	x, y, name, value int
	// sensors and their columns belong to a wide table.
	sensors      []Sensor
	columns      []int
	inputs       []InputSummary
	inputColumns []int
}

func (r *roles) long() bool { return r.value >= 0 }

// numeric lists the columns that hold numbers.
func (r *roles) numeric() []int {
	return slices.DeleteFunc(slices.Concat([]int{r.time, r.x, r.y, r.value}, r.columns, r.inputColumns), func(column int) bool { return column < 0 })
}

func (l *layout) column(field, name string) (int, error) {
	at := findColumn(l.names, name)
	if at < 0 {
		return -1, fault.Invalid(field, "there is no column %q; the columns are %s", name, listed(l.names))
	}
	return at, nil
}

func (l *layout) unit(column int) string {
	return strings.Trim(row{cells: l.units}.cell(column), "()[]")
}

// example returns a column's first cell that is not missing.
func (l *layout) example(column int) string {
	for _, r := range l.body {
		if cell := r.cell(column); !(Meta{}).isMissing(cell) {
			return cell
		}
	}
	return ""
}

func (u *upload) findRoles(l *layout) (*roles, error) {
	r, named := &roles{date: -1}, u.meta.columns()
	for _, role := range []struct {
		key, name string
		column    *int
	}{{"time", named.Time, &r.time}, {"x", named.X, &r.x}, {"y", named.Y, &r.y}, {"sensor", named.Sensor, &r.name}, {"value", named.Value, &r.value}} {
		var err error
		if *role.column = -1; role.name == "" {
			continue
		}
		if *role.column, err = l.column("meta.columns."+role.key, role.name); err != nil {
			return nil, err
		}
	}
	switch {
	case r.long() != (r.x >= 0 || r.name >= 0), r.y >= 0 && r.x < 0:
		return nil, fault.Invalid("meta.columns", "a long table needs value, with x (and perhaps y) or sensor")
	case r.long() && r.name < 0 && u.meta.Sensors != nil:
		return nil, fault.Invalid("meta.sensors", "does not apply to a long table whose positions are in a column")
	case !r.long():
		if err := u.placeSensors(l, r); err != nil {
			return nil, err
		}
	}
	if err := u.findInputs(l, r); err != nil {
		return nil, err
	}
	r.findTime(l)
	if r.time < 0 && (u.meta.DT == nil || r.long()) {
		return nil, fault.Invalid("meta.columns.time", "no column is headed time or t: name the time column, or give dt; the columns are %s", listed(l.names))
	}
	if !r.long() && len(u.meta.Sensors) == 0 {
		u.takeAllColumns(l, r)
	}
	if !r.long() && r.columns == nil && r.inputs == nil {
		return nil, refuse("there is no column of readings beside the time; the columns are %s", listed(l.names))
	}
	return r, nil
}

func (r *roles) findTime(l *layout) {
	find := func(matches func(column int) bool) int {
		for column := range l.names {
			if column != r.time && !slices.Contains(r.numeric(), column) && column != r.name && matches(column) {
				return column
			}
		}
		return -1
	}
	holds := func(pattern *regexp.Regexp) func(int) bool {
		return func(column int) bool {
			cell := l.example(column)
			return pattern.MatchString(cell) && !plain.MatchString(cell)
		}
	}
	for i, pattern := range timeNames {
		if r.time < 0 && i == len(timeNames)-1 {
			r.time = find(holds(clockOnly))
		}
		if r.time < 0 && i == len(timeNames)-1 {
			r.time = find(holds(anyStamp))
		}
		if r.time < 0 {
			r.time = find(func(column int) bool { return pattern.MatchString(l.names[column]) })
		}
	}
	if r.time >= 0 && holds(clockOnly)(r.time) {
		r.date = find(holds(dateOnly))
	}
}

// placeSensors lists the sensors that the user placed, in the order of their columns.
func (u *upload) placeSensors(l *layout, r *roles) error {
	placed := map[int]Sensor{}
	for _, name := range sortedKeys(u.meta.Sensors) {
		column, err := l.column("meta.sensors."+name, name)
		if err != nil {
			return err
		}
		if _, taken := placed[column]; taken || column == r.time {
			return fault.Invalid("meta.sensors."+name, "column %q is used twice", l.names[column])
		}
		if placed[column], err = u.meta.Sensors[name].sensor(name); err != nil {
			return err
		}
	}
	for column := range l.names {
		if sensor, ok := placed[column]; ok {
			r.add(l, column, sensor)
		}
	}
	return nil
}

func (r *roles) add(l *layout, column int, sensor Sensor) {
	sensor.Unit = l.unit(column)
	r.sensors, r.columns = append(r.sensors, sensor), append(r.columns, column)
}

// takeAllColumns makes a sensor with no position of each column of numbers.
func (u *upload) takeAllColumns(l *layout, r *roles) {
	var worded []string
	for column, name := range l.names {
		switch {
		case column == r.time || column == r.date || slices.Contains(r.inputColumns, column):
		case column < len(l.worded) && l.worded[column], anyStamp.MatchString(l.example(column)):
			worded = append(worded, name)
		default:
			r.add(l, column, Sensor{Name: name, Quantity: Value})
		}
	}
	if worded != nil {
		u.note("these columns do not hold numbers, and were left out: %s", listed(worded))
	}
}
