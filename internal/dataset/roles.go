package dataset

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

var unitSuffix = regexp.MustCompile(`\s*[(\[][^()\[\]]*[)\]]$`)

// findColumn returns the column that a name means, or -1. Letter case and a
// unit in brackets are ignored where that leaves one column.
func findColumn(names []string, name string) int {
	if exact := slices.Index(names, name); exact >= 0 {
		return exact
	}
	name = norm.NFC.String(strings.TrimSpace(name))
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
	if slices.ContainsFunc(slices.Concat(timeNames, weakTimeNames, partNames[:1]), func(pattern *regexp.Regexp) bool { return slices.ContainsFunc(names, pattern.MatchString) }) {
		count++
	}
	return count
}

// roles says which columns hold what. A role that no column has is -1.
type roles struct {
	timeColumns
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
		at = slices.Index(l.numbers, name)
	}
	if at < 0 {
		return -1, fault.Invalid(field, "there is no column %q; the columns are %s", name, listed(l.names))
	}
	return at, nil
}

func (u *upload) findRoles(l *layout) (*roles, error) {
	r, named := &roles{timeColumns: timeColumns{date: -1, fraction: -1}}, u.meta.columns()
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
	if named.Time == "" && r.time >= 0 && r.parts == nil && (l.dialect == nil || !l.dialect.timed) && u.meta.DT == nil && !slices.ContainsFunc(timeNames[:3], func(p *regexp.Regexp) bool { return p.MatchString(l.names[r.time]) }) {
		u.note("column %q was taken as the time", l.names[r.time])
	}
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
		case r.has(column) || slices.Contains(r.inputColumns, column):
		case l.example(column) == "" && l.header.number > 0 && name == strconv.Itoa(column+1) && l.header.cell(column) == "": // a margin
		case column < len(l.worded) && l.worded[column], anyStamp.MatchString(l.example(column)):
			worded = append(worded, name)
		default:
			r.add(l, column, Sensor{Name: name, Quantity: Value})
		}
	}
	if worded != nil {
		u.noteWorded(worded)
	}
}

func (u *upload) noteWorded(columns []string) {
	u.note("these columns do not hold numbers, and were left out: %s", listed(columns))
}
