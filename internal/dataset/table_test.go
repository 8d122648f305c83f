package dataset

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const cleanTable = "time,T1,T2\n0.0,1.5,-2.25\n0.5,,2.5\n1.25,1700.5,\n2.0,4.0,5.0\n"

func TestSpellingsOfOneTable(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":              cleanTable,
		"semicolons":         swap(",", ";", ".", ","),
		"thousands":          swap(",", ";", "1700.5", "1.700,5", ".", ","),
		"narrow spaces":      swap(",", ";", "1700.5", "1\u202f700,5", ".", ",", "-", "−"),
		"quoted thousands":   swap("1700.5", `"1,700.5"`),
		"quoted commas":      "time,T1,T2\n\"0,0\",\"1,5\",\"-2,25\"\n\"0,5\",,\"2,5\"\n\"1,25\",\"1700,5\",\n2,4,5\n",
		"tabs":               swap(",", "\t"),
		"bars":               swap(",", " | "),
		"single spaces":      swap(",", " "),
		"spaces and commas":  swap(",,", " NaN ", ",\n", " NaN\n", ",", "  ", ".", ","),
		"aligned with holes": "time     T1      T2\n0.0      1.5   -2.25\n0.5             2.5\n1.25  1700.5\n2.0      4.0    5.0\n",
		"windows":            "\ufeff" + swap("\n", "\r\n"),
		"old mac":            swap("\n", "\r"),
		"utf-16":             utf16,
		"no last line end":   strings.TrimSpace(cleanTable),
		"title":              "Rod run 3, 12 May\n2024-05-12\nRows,4\nGain,1,2\n\n" + swap("time", "Time") + "\n\n",
		"numbers above":      "2024-05-12,10:00:00,3\n1,2,3\n" + cleanTable,
		"excel's hint":       "sep=;\n" + swap(",", ";", "\n", ";;\n") + ";;;;\n",
		"units":              swap("T2\n", "T2\ns,°C,°C\n"),
		"units in the names": swap("time", "Time (s)", "T1", "t1 [°C]", "T2", "\"T2\n(°C)\""),
		"units and spaces":   swap("time,T1,T2", "time (s) T1 (C) T2 (C)\n---- -- --", ",,", " NA ", ",\n", " NA\n", ",", " "),
		"group names":        "clock,rod,rod\n" + cleanTable,
		"numpy's header":     "# made by a script\n# " + swap("0.5,,", "# paused\n0.5,nan,"),
		"missing spelled":    swap(",,", ",#N/A,", ",\n", ",-9999\n"),
		"totals":             cleanTable + "Total,1706,5.25\nEnd of file\n",
		"header again":       swap("1.25", "time,T1,T2\n1.25"),
		"cut last line":      cleanTable + "2.5,4.",
		"newest first":       "time,T1,T2\n2.0,4.0,5.0\n1.25,1700.5,\n0.5,,2.5\n0.0,1.5,-2.25\n",
		"index and notes":    ",T1,note,T2,t\n0,1.5,\"on, at last\",-2.25,0\n1,,ok,2.5,0.5\n2,1700.5,3\" pipe,,1.25\n3,4,ok,5,2\n",
		"fortran":            swap("1700.5", "1.7005D+03"),
	} {
		t.Run(name, func(t *testing.T) {
			table := mustRead(t, []byte(text), `{"sensors": {"T2": 0.7, "T1": 0.2}, "missing": ["-9999.0"]}`).Table
			wantNumbers(t, "times", table.Times, []float64{0, 0.5, 1.25, 2})
			wantNumbers(t, "values", table.Dense(), []float64{1.5, -2.25, nan, 2.5, 1700.5, nan, 4, 5})
			if s := table.Sensors[1]; s.Name != "T2" || s.Point() != [2]float64{0.7} || s.Readings != 3 {
				t.Errorf("the second sensor is %+v", s)
			}
		})
	}
}

// Any table, however sparse and in whichever dialect, comes back as it was written.
func TestRandomTablesSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	trials := 300
	if testing.Short() {
		trials = 30
	}
	for trial := range trials {
		dialect := [][3]string{{",", ".", ""}, {";", ",", ""}, {"\t", ",", ""}, {"\t", ".", "NA"}, {"  ", ".", "NaN"}, {", ", ".", ""}}[trial%6]
		rows, sensors, sparseness := 2+random.IntN(30), 1+random.IntN(9), random.Float64()*0.9
		text, want := "time", []float64{}
		for i := range sensors {
			text += fmt.Sprint(dialect[0], "S", i)
		}
		for row := range rows {
			text += fmt.Sprint("\n", row)
			for i := range sensors {
				v := float64(random.IntN(2e5)-1e5) / 100
				cell := strings.Replace(fmt.Sprint(v), ".", dialect[1], 1)
				if random.Float64() < sparseness && (row != rows-1 || i > 0) {
					v, cell = nan, dialect[2]
				}
				text, want = text+dialect[0]+cell, append(want, v)
			}
		}
		d, err := readBytes([]byte(text), "")
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if wantNumbers(t, text, d.Table.Dense(), want); t.Failed() {
			return
		}
	}
}

func TestTimes(t *testing.T) {
	for _, c := range []struct {
		name, text, meta, origin string
		want                     []float64
	}{
		{"repeated", "t,a\n1,1\n1,2\n3,3\n", "", "", []float64{1, 1, 3}},
		{"thousands", "t,a\n999,1.5\n\"1,025\",2\n", "", "", []float64{999, 1025}},
		{"window", "t,a\n265,1\n266,2\n267,3\n268,4\n", `{"window": [266, 267]}`, "", []float64{266, 267}},
		{"open window", "t,a\n1,1\n2,2\n", `{"window": [2, 1e300]}`, "", []float64{2}},
		{"numbers in names", "time (s)\tT 1\tT 2\n0\t1\t2\n1\t\t3\n", "", "", []float64{0, 1}},
		{"columns by number", "1,2\n3,4\n", `{"columns": {"time": "1"}, "sensors": {"2": 0}}`, "", []float64{1, 3}},
		{"no names", "1 2\n3 4\n5 6\n7 8\n", `{"dt": 0.1, "window": [0.1, 0.3]}`, "", []float64{0.1, 0.2, 0.3}},
		{"empty row keeps its place", "a,b\n1,2\n,\n3,4\n,\n", `{"dt": 2}`, "", []float64{0, 2, 4}},
		{"one column with commas", "T1\n1,5\n2,5\n", `{"dt": 2, "sensors": {"T1": 0}}`, "", []float64{0, 2}},
		{"wrong times", "time,a\n7,1\n7,2\n0,3\n", `{"dt": 2}`, "", []float64{0, 2, 4}},
		{"T is a temperature", "T,t\n20,0\n21,5\n", "", "", []float64{0, 5}},
		{"named", "Zeit;a\n1;1\n2;1\n", `{"columns": {"time": "zeit"}}`, "", []float64{1, 2}},
		{"positions as names", "time,0.1,0.2\n1,5,6\n2,7,8\n", `{"sensors": {"0.2": 0.2}}`, "", []float64{1, 2}},
		{"zones", "when,a\n2024-10-27T02:59:59.25+02:00,1\n2024-10-27T02:00:00+01:00,2\n", "", "2024-10-27T02:59:59.25+02:00", []float64{0, 0.75}},
		{"a later row tells", "time,a\n12/01/2024 23:00,1\n13/01/2024 00:00,2\n", "", "2024-01-12T23:00:00Z", []float64{0, 3600}},
		{"month first", "time,a\n1/2/2024,1\n1/3/2024,2\n", `{"dates": "month-first"}`, "2024-01-02T00:00:00Z", []float64{0, 86400}},
		{"one day either way", "time,a\n1/2/24 11:59 AM,1\n1/2/24 12:01 PM,2\n", "", "", []float64{0, 120}},
		{"date apart", "Date;Time;a\n31.01.2024;23:59:59;1,5\n01.02.2024;00:00:01;2\n", "", "2024-01-31T23:59:59Z", []float64{0, 2}},
		{"stamp between spaces", "time a\n2024-01-31 10:00:00 1\n2024-02-01 10:00:01 2\n", "", "2024-01-31T10:00:00Z", []float64{0, 86401}},
		{"past midnight", "time,a\n23:59:58,1\n00:00:01,2\n", "", "", []float64{0, 3}},
		{"stopwatch", "time,a\n00:00:00,1\n10:00:00,1\n25:00:00.5,2\n", "", "", []float64{0, 36000, 90000.5}},
		{"minutes", "time,a\n00:59.5,1\n01:00.5,2\n", "", "", []float64{59.5, 60.5}},
		{"campbell", "\"TOA5\",\"rod\",\"CR1000\",\"1234\"\n\"TIMESTAMP\",\"RECORD\",\"a\"\n\"TS\",\"RN\",\"C\"\n\"\",\"\",\"Avg\"\n\"2024-01-01 00:00:00\",0,1\n\"2024-01-01 00:01:00\",1,\"NAN\"\n",
			`{"sensors": {"a": 0}}`, "2024-01-01T00:00:00Z", []float64{0, 60}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := mustRead(t, []byte(c.text), c.meta)
			wantNumbers(t, "times", d.Table.Times, c.want)
			if origin := d.Summary.Table.Time.Origin; origin != c.origin {
				t.Errorf("the origin is %q, not %q", origin, c.origin)
			}
		})
	}
}

func TestLongTables(t *testing.T) {
	const text = "id,pos,v,time\nb,2,5,1\na,1,4,1\na,1,3,0\na,1,6,1\nb,2,,0\n"
	byPosition := mustRead(t, []byte(text), `{"columns": {"x": "pos", "value": "v"}}`).Table
	wantNumbers(t, "times", byPosition.Times, []float64{0, 1, 1})
	wantNumbers(t, "values", byPosition.Dense(), []float64{3, nan, 4, 5, 6, nan})
	wantNumbers(t, "position", byPosition.Sensors[1].Position, []float64{2})

	byName := mustRead(t, []byte(text), `{"columns": {"sensor": "id", "value": "v"}, "sensors": {"b": [3, 4]}, "dt": 10}`).Table
	wantNumbers(t, "times", byName.Times, []float64{0, 10})
	wantNumbers(t, "values", byName.Dense(), []float64{nan, 5})
	wantNumbers(t, "position", byName.Sensors[0].Position, []float64{3, 4})
}

func TestPlacements(t *testing.T) {
	d := mustRead(t, []byte("t,a,b,c,d,e\n[s],[m/s],,,,\n0,1,2,3,4,5\n"),
		`{"sensors": {"a": {"position": 1, "quantity": "Velocity"}, "b": [1, 2], "c": "z", "d": {"quantity": "y"}}}`)
	want := []Sensor{
		{Name: "a", Position: []float64{1}, Quantity: Rate, Unit: "m/s", Readings: 1}, {Name: "b", Position: []float64{1, 2}, Quantity: Value, Readings: 1},
		{Name: "c", Quantity: Value, Variable: "z", Readings: 1}, {Name: "d", Quantity: Value, Variable: "y", Readings: 1},
	}
	if !reflect.DeepEqual(d.Table.Sensors, want) {
		t.Errorf("got %+v", d.Table.Sensors)
	}
	if s := d.Summary.Table; len(s.Columns) != 6 || s.Head[0][5] != "5" || s.HeaderLine != 1 || s.TimeColumn != "t" {
		t.Errorf("the summary is %+v", s)
	}
}

func TestTableRefusals(t *testing.T) {
	long := "time,a\n" + strings.Repeat("1,2.5\n", 2*sampleLines)
	for _, c := range [][]string{
		{"", "", "empty"},
		{"time,a\n", "", "no rows"},
		{"time,a,b\n0,about 1,2\n1,2,3\n2,3,4\n", "", "line 2", `column "a"`, "about 1"},
		{"a,b,time\noops,2,0\n1,2,1\n2,3,2\n", "", "line 2", `column "a"`},
		{"time,a\n0,1\nlunch,2\n2,3\n", "", "line 3", `column "time"`},
		{long + "2,1_0\n", "", fmt.Sprint("line ", 2*sampleLines+2), `column "a"`},
		{"time,a\n0,1.5\n1,2,5\n2,3.5\n", "", "line 3", "3 cells"},
		{"time a b\n0 1 2\n1 3\n2 4 5\n", "", "line 3", "NaN"},
		{"time;a\n0;1,234\n1;2,345\n", "", "meta.decimal", "line 2"},
		{"time;a\n0;1,5\n1;2,5\n2;1.234\n", "", "line 4", "decimal mark"},
		{"time,a\n01/02/2024,1\n01/03/2024,2\n", "", "meta.dates", "01/02/2024"},
		{"time,a\n2024-01-30,1\n2024-02-30,2\n", "", "line 3", "2024-02-30"},
		{"time,a\n0,\"1\n1,2\n", "", "line 2", "quote"},
		{"a,b\n1,2\n", "", "meta.columns.time", "dt", `"a", "b"`},
		{"time,a\n0,\n1,NA\n", "", "every reading"},
		{"time,a,a\n0,1,2\n", `{"sensors": {"a": 0}}`, "meta.sensors.a", "a #3"},
		{cleanTable, `{"sensors": {"T3": 0}}`, "meta.sensors.T3", `"T2"`},
		{cleanTable, `{"sensors": {"T1": {"position": 0, "quantity": "heat"}}}`, "meta.sensors.T1", "heat"},
		{cleanTable, `{"sensors": {"T1": [1, 2, 3]}}`, "sensors", "position"},
		{cleanTable, `{"columns": {"x": "T1"}}`, "meta.columns", "value"},
		{cleanTable, `{"window": [5, 6]}`, "meta.window", "0 to 2"},
		{cleanTable, `{"dt": 0}`, "meta.dt"},
		{cleanTable, `{"size": 8}`, "meta.size", "table"},
		{"\x00\x01\x02binary", "", "known format"},
		{string(members{"[Content_Types].xml": nil}.zipped()), "", "CSV"},
	} {
		t.Run(strings.Join(c[2:], " "), func(t *testing.T) {
			_, err := readBytes([]byte(c[0]), c[1])
			wantRefusal(t, err, c[2:]...)
		})
	}
}
