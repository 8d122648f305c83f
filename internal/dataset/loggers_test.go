package dataset

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
)

func wantNote(t *testing.T, d *Dataset, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(d.Summary.Notes, "\n"), words) {
		t.Errorf("no note has %q: %q", words, d.Summary.Notes)
	}
}

func sensorNames(table *Table) (names []string) {
	for _, sensor := range table.Sensors {
		names = append(names, sensor.Name)
	}
	return names
}

func lvmFile(xColumns, mark string, segments ...string) string {
	return "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t" + mark + "\nX_Columns\t" + xColumns + "\nTime\t08:00:00\n***End_of_Header***\t\n" + strings.Join(segments, "")
}

func lvmSegment(clock, rows string) string {
	return "\t\nNotes\tnone\nChannels\t2\t\nY_Unit_Label\tV\tV\t\nDate\t2025/05/20\t2025/05/20\t\nTime\t" + clock + "\t" + clock + "\t\nX0\t0\t0\t\nDelta_X\t0.5\t0.5\t\n***End_of_Header***\t\t\n" + rows
}

// Each file holds the same three rows of two sensors, half a second apart, and is uploaded with no meta.
func TestLoggersFiles(t *testing.T) {
	const plain = "0,1.5,-2\n0.5,2.5,-3\n1,3.5,-4\n"
	windows, _ := charmap.Windows1252.NewEncoder().String(strings.Repeat("Protokoll\n", 200) + "time,Fühler °C,€\n" + plain)
	for name, c := range map[string]struct{ text, names, note string }{
		"windows-1252":    {windows, "Fühler °C|€", ""},
		"late utf-8":      {strings.Repeat("Protokoll\n", 200) + "time,Fu\u0308hler °C,€\n" + plain, "Fühler °C|€", ""},
		"zero padding":    {strings.Repeat("Protokoll\n", 60) + "time,a,b\n" + plain + "\x00\x00\x00", "a|b", ""},
		"status lines":    {"time,a,b\nStarting\n0,1.5,-2\nLogging to:\nLOG0002.CSV\n0.5,2.5,-3\n3 sensors found\n0.7,Battery low\nCard: 12 MB, ok\n1,3.5,-4\n", "a|b", "5, from line 4"},
		"spaced status":   {"time a b\n0 1.5 -2\nBattery at 3.7 V\n0.5 2.5 -3\n0.7 sensor reset\n1 3.5 -4\n", "a|b", "2, from line 3"},
		"restart":         {"Logger,7,v2\ntime,a,b\ns,V,V\n0,1.5,-2\nLogger,7,v2\ntime,a,b\ns,V,V\n0.5,2.5,-3\n1,3.5,-4\n", "a|b", "line 5"},
		"# with commas":   {"# time (min), a (m), b (m)\n" + strings.ReplaceAll(plain, ",", " "), "a (m)|b (m)", ""},
		"# with spaces":   {"# Columns: time a b\n" + plain, "a|b", ""},
		"statistics rows": {",a,b\n,W/m2,Deg C\n,Avg,Max\n10:00:00.0,1.5,-2\n10:00:00.5,2.5,-3\n10:00:01.0,3.5,-4\n", "a|b", `"1" was taken`},
		"graphtec": {"Model,GL240\nDate&Time,ms,a,b\nTime,ms,degC,V\n2025/05/20 09:00:00,0,+ 1.5,-  2\n2025/05/20 09:00:00,500,+ 2.5,-  3\n2025/05/20 09:00:01,0,+ 3.5,-  4\n",
			"a|b", "fractions of a second"},
		"date, time and ms":    {"Date,Time,ms,a,b\n2025/5/20,09:00:00,0,1.5,-2\n2025/5/20,09:00:00,500,2.5,-3\n2025/5/20,09:00:01,0,3.5,-4\n", "a|b", `"ms"`},
		"seconds and ms":       {"time,ms,a,b\n0,0,1.5,-2\n0,500,2.5,-3\n1,0,3.5,-4\n", "a|b", `"ms"`},
		"monitor, opened late": {"08:59:59.0 -> .5\n09:00:00.0 -> 1.5,-2\n09:00:00.2 -> \n09:00:00.5 -> 2.5,-3\n09:00:01.0 -> 3.5,-4\n", "2|3", "from line 1"},
		"colon before ms":      {"time,a,b\n09:00:00:000,1.5,-2\n09:00:00:500,2.5,-3\n09:00:01:000,3.5,-4\n", "a|b", ""},
		"stamp in parts":       {"Year,Month,Day,Hour,Minute,Second,a,b\n2018,8,9,6,5,59,1.5,-2\n2018,8,9,6,5,59.5,2.5,-3\n2018,8,9,6,6,0,3.5,-4\n", "a|b", "put together"},
		"loose signs":          {"time a b\n0 1.5 - 2\n0.5 2.5 - 3\n1 3.5 - 4\n", "a|b", "sign"},
		"hobo": {"\"Plot Title: 7\"\n\"Date Time, GMT-05:00\",a,b,Host Connected,End Of File\n06/27/16 12:00:00.0 PM,1.5,-2,,\n06/27/16 12:00:00.2 PM,,,Logged,\n06/27/16 12:00:00.5 PM,2.5,-3,,\n06/27/16 12:00:01.0 PM,3.5,-4,,\n06/27/16 12:07:00.0 PM,,,,Logged\n",
			"a|b", "an event and no reading (2"},
		"labview": {lvmFile("One", ".", lvmSegment("09:00:00", "X_Value\ta\tb\tComment\n0\t1.5\t-2\tstart\n0.5\t2.5\t-3\n1\t3.5\t-4\n")), "a|b", ""},
		"labview, no times": {lvmFile("No", ",", strings.ReplaceAll(lvmSegment("09:00:00", "X_Value\ta\tb\tComment\n\t1.500\t-2\n\t2.500\t-3\n\t3.500\t-4\n"), ".", ",")),
			"a|b", "Delta_X"},
		"labview, times each": {lvmFile("Multi", ".", lvmSegment("09:00:00", "X_Value\ta\tX_Value\tb\n0\t1.5\t0\t-2\n0.5\t2.5\t0.5\t-3\n1\t3.5\t1\t-4\n")), "a|b", ""},
		"labview segments": {lvmFile("No", ".", lvmSegment("09:00:00.25", "X_Value\ta\tb\n\t1.5\t-2\n\t2.5\t-3\n"), lvmSegment("09:00:01.25", "X_Value\ta\tb\n\t3.5\t-4\n")),
			"a|b", ""},
		"rigol":           {"X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,0.0e+00,5.0e-01\n0,1.5,-2,\n1,2.5,-3,\n2,3.5,-4,\n", "CH1|CH2", "Increment"},
		"rigol, no X":     {"CH1,CH2,Start,Increment,\nVolt,Volt,0.0e+00,5.0e-01\n1.5,-2,\n2.5,-3,\n3.5,-4,\n", "CH1|CH2", "Increment"},
		"keysight":        {"x-axis,1,2\nsecond,Volt,Volt\n" + plain, "1|2", ""},
		"siglent":         {"Source,CH1,CH2\nSecond,Volt,Volt\n" + plain, "CH1|CH2", ""},
		"tektronix":       {"Record Length,3,,0,1.5,,Record Length,3,,0,-2\nSource,CH1,,0.5,2.5,,Source,CH3,,0.5,-3\n,,,1,3.5,,,,,1,-4\n", "CH1|CH3", "settings"},
		"monitor":         {"09:00:00.000 -> 1.5,-2\n09:00:00.200 -> Sensor 2 found\n09:00:00.500 -> 2.5,-3\n09:00:01.000 -> 3.5,-4\n", "2|3", "stamp before"},
		"monitor, quoted": {"\"09:00:00.0 -> 1.5\",\"-2\"\n\"09:00:00.5 -> 2.5\",\"-3\"\n\"09:00:01.0 -> 3.5\",\"-4\"\n", "2|3", ""},
		"monitor, header": {"08:59:58.000 -> Booting\n08:59:59.000 -> a\tb\n09:00:00.000 -> 1.5\t-2\n09:00:00.500 -> 2.5\t-3\n09:00:01.000 -> 3.5\t-4\n", "a|b", ""},
		"monitor, spaces": {"[2025-05-20 09:00:00.0] 1.5 -2\n[2025-05-20 09:00:00.5] 2.5 -3\n[2025-05-20 09:00:01.0] 3.5 -4\n", "2|3", ""},
		"monitor, labels": {"09:00:00.000 -> Air temp: 1.5 °C  b = -2 %\n09:00:00.2 -> Ready\n09:00:00.500 -> Air temp: 2.5 °C  b = -3 %\n09:00:01.000 -> Air temp: 3.5 °C  b = -4 %\n",
			"Air temp|b", "labels"},
		"plotter":     {"t:0,a:1.5,b:-2\nt:0.5,a:2.5,b:-3\nt:1,a:3.5,b:-4\n", "a|b", "labels"},
		"units after": {"12/25/2023 16:36:31.0 1.5C, -2 mV\n12/25/2023 16:36:31.5 2.5C, -3 mV\n12/25/2023 16:36:32.0 3.5C, -4 mV\n", "2|3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := mustRead(t, []byte(c.text), "")
			wantNumbers(t, "times", d.Table.Times, []float64{0, 0.5, 1})
			wantNumbers(t, "values", d.Table.Dense(), []float64{1.5, -2, 2.5, -3, 3.5, -4})
			if names := sensorNames(d.Table); !slices.Equal(names, strings.Split(c.names, "|")) {
				t.Errorf("the sensors are %q", names)
			}
			wantNote(t, d, c.note)
		})
	}
}

func TestColumnsKeepTheirNumbersUnderAGreeting(t *testing.T) {
	d := mustRead(t, []byte("09:00:00 -> Starting\n09:00:01 -> 1.5\n09:00:02 -> 2.5\n09:00:03 -> 3.5\n"), `{"sensors": {"2": 0}}`)
	wantNumbers(t, "values", d.Table.Dense(), []float64{1.5, 2.5, 3.5})
}

func TestEventColumnsBelowTheSample(t *testing.T) {
	text := "time,a,Stopped,late\n"
	for i := range 2 * sampleLines {
		text += fmt.Sprintf("%d,9.9e37,,\n", i)
	}
	d := mustRead(t, []byte(text+"5000,1,,7\n5001,,Logged,\n"), "")
	if names := sensorNames(d.Table); !slices.Equal(names, []string{"a", "late"}) || len(d.Table.Times) != 2*sampleLines+1 || d.Table.Dense()[0] != 9.9e37 {
		t.Errorf("%d rows of %q, from %g", len(d.Table.Times), names, d.Table.Dense()[0])
	}
	_, err := readBytes([]byte(text+"5000,1,,7\n5001,1,,oops\n"), "")
	wantRefusal(t, err, `"late"`, "oops")
}

func TestLoggersRefusals(t *testing.T) {
	for _, c := range [][]string{
		{"time,a,b\n0,1,2\n1,1,2\ntime,b,a\n2,2,1\n", "line 4", "other columns"},
		{"time,a,b\n0,1,2\n1,ERR,ERR\n2,2,1\n", "line 3", "meta.missing"},
		{"time a b\n0 1 2\n1 ERR ERR\n2 2 1\n", "line 3", "meta.missing"},
		{"time,a\n0,1 V\n1,2 V\n2,900 mV\n", "line 4", "900 mV"},
		{"time,a,b\n" + strings.Repeat("0,1,2\n", 9) + "1;2;3\n2,1,2\n", "line 11"},
		{"a: 1\nb: 2\na: 3\nb: 4\n", "several lines"},
		{lvmFile("Multi", ".", lvmSegment("09:00:00", "X_Value\ta\tX_Value\tb\n0\t1\t0\t2\n0.5\t1\t0.25\t2\n")), "line 18", "different times"},
		{lvmFile("No", ".", lvmSegment("09:00:00", "X_Value\ta\tb\n\t1\t2\n"), lvmSegment("09:00:01", "X_Value\tb\ta\n\t1\t2\n")), "other channels"},
	} {
		t.Run(strings.Join(c[1:], " "), func(t *testing.T) {
			_, err := readBytes([]byte(c[0]), "")
			wantRefusal(t, err, c[1:]...)
		})
	}
}
