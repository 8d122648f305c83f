package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// logged writes a table whose readings are the rows' true times.
func logged(times []float64, stamp func(seconds float64) string) []byte {
	text := []byte("time,a\n")
	for _, seconds := range times {
		text = fmt.Appendf(text, "%s,%v\n", stamp(seconds), seconds)
	}
	return text
}

func stampedFrom(start, layout string) func(float64) string {
	zero, _ := time.Parse(time.DateTime, start)
	return func(seconds float64) string { return zero.Add(time.Duration(seconds * 1e9)).Format(layout) }
}

func asNumber(seconds float64) string { return fmt.Sprint(seconds) }

func movedAfter(when, by float64, stamp func(float64) string) func(float64) string {
	return func(seconds float64) string {
		if seconds >= when {
			seconds += by
		}
		return stamp(seconds)
	}
}

func TestClocksAreRestored(t *testing.T) {
	even := evenTimes(240, 5)
	reversed, shuffled := slices.Clone(even), slices.Clone(even)
	slices.Reverse(reversed)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(even), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	wandering := make([]float64, 400)
	for i := range wandering {
		wandering[i] = 5.3*float64(i) + 12*math.Sin(float64(i)/60)
	}
	minutes := stampedFrom("2025-05-20 09:00:35", "1/2/2006 15:04")
	for name, c := range map[string]struct {
		times []float64
		stamp func(float64) string
		// within bounds the spread of the errors.
		within float64
		note   string
	}{
		"compact":                 {evenTimes(99, 1800), stampedFrom("2025-03-27 23:30:00", "200601021504"), 0, "read as stamps"},
		"serial dates":            {even, func(s float64) string { return fmt.Sprintf("%.9f", 45797.375+s/86400) }, 0, "spreadsheet's dates, so"},
		"seconds of the day":      {evenTimes(240, 1.0/30), movedAfter(0, 45797, asNumber), 1e-9, ""},
		"unpadded":                {even, stampedFrom("2025-05-20 09:00:00", "2006/1/2 15:4:5"), 0, ""},
		"ctime":                   {even, stampedFrom("2025-05-02 09:00:00", time.ANSIC), 0, ""},
		"hhmmss":                  {even, stampedFrom("2025-05-20 23:50:00", "150405"), 0, "time of day"},
		"hundreds":                {evenTimes(240, 100), movedAfter(0, 10000, asNumber), 0, ""},
		"24:00":                   {evenTimes(72, 3600), func(s float64) string { return fmt.Sprintf("2025-05-%d %02d:00", 20+int(s)/86400, 1+int(s)/3600%24) }, 0, ""},
		"compact with a T":        {even, stampedFrom("2025-03-27 23:50:00", "20060102T150405"), 0, ""},
		"midnight":                {even, stampedFrom("2025-05-20 23:50:00", "15:04:05"), 0, "line 122"},
		"midnight, newest first":  {reversed, stampedFrom("2025-05-20 23:50:00", "15:04:05"), 0, "starts again"},
		"twelve hours":            {evenTimes(240, 600), stampedFrom("2025-05-20 09:00:00", "03:04:05"), 0, "43200"},
		"no hours":                {even, stampedFrom("2025-05-20 09:50:00", "04:05.0"), 0, "3600"},
		"16 bits":                 {evenTimes(240, 1000), func(ms float64) string { return fmt.Sprint(uint16(int(ms))) }, 0, "65536"},
		"32 bits, signed":         {even, func(ms float64) string { return fmt.Sprint(int32(int64(ms) + math.MaxInt32 - 600)) }, 0, "starts again"},
		"autumn":                  {evenTimes(99, 600), movedAfter(10800, -3600, stampedFrom("2024-10-27 00:00:00", time.DateTime)), 0, "daylight"},
		"spring":                  {evenTimes(99, 600), movedAfter(7200, 3600, stampedFrom("2024-03-31 00:00:00", time.DateTime)), 0, "daylight"},
		"an outage of an hour":    {slices.Delete(evenTimes(99, 600), 12, 18), stampedFrom("2024-03-30 00:00:00", time.DateTime), 0, ""},
		"lost seconds":            {even, minutes, 1e-9, "5 s apart"},
		"lost, at an odd rate":    {evenTimes(500, 7), minutes, 0.5, "evenly spaced"},
		"lost, with no repeats":   {evenTimes(240, 90), minutes, 1, "evenly spaced"},
		"minutes, with rows lost": {slices.DeleteFunc(evenTimes(240, 60), func(t float64) bool { return math.Sin(t*t) > 0.95 }), minutes, 0, ""},
		"lost, with an outage":    {slices.Delete(evenTimes(240, 5), 100, 150), minutes, 5, "evenly spaced"},
		"lost, and wandering":     {wandering, minutes, 5.6, "evenly spaced"},
		"lost fractions":          {evenTimes(240, 0.1), stampedFrom("2025-05-20 09:00:00", "15:04:05"), 1e-9, "0.1 s apart"},
		"shuffled":                {shuffled, asNumber, 0, "sorted"},
		"files in another order":  {slices.Concat(even[100:], even[:100]), asNumber, 0, "sorted"},
		"downloads that overlap":  {slices.Concat(even[:150], even[100:]), asNumber, 0, "50 rows repeat"},
		"replicates":              {[]float64{0, 0, 0, 900, 900, 900, 1800, 1800, 1800}, minutes, 0, "separate readings"},
	} {
		t.Run(name, func(t *testing.T) {
			d := mustRead(t, logged(c.times, c.stamp), "")
			errs := d.Table.Dense()
			for i, time := range d.Table.Times {
				errs[i] -= time
			}
			if spread := slices.Max(errs) - slices.Min(errs); spread > c.within || len(errs) < 9 || len(errs) > len(c.times) {
				t.Errorf("the times of %d rows are off by up to %g", len(errs), spread)
			}
			wantNote(t, d, c.note)
		})
	}
}

func TestClocksWithNoOneRepairAreRefused(t *testing.T) {
	even, dated := evenTimes(240, 5), stampedFrom("2025-05-20 09:00:00", time.DateTime)
	for name, c := range map[string]struct {
		file []byte
		line string
	}{
		"reset":                 {logged(even, movedAfter(700, -700, asNumber)), "line 142"},
		"reset between ticks":   {logged(even, movedAfter(700, -697.5, asNumber)), "line 142"},
		"reset to before":       {logged(even, movedAfter(700, -8e8, dated)), "line 142"},
		"reset in the evening":  {logged(even, movedAfter(700, -700-20*3600, stampedFrom("2025-05-20 20:00:00", "15:04:05"))), "line 142"},
		"set back on a Tuesday": {logged(evenTimes(99, 600), movedAfter(10800, -3600, stampedFrom("2024-10-29 00:00:00", time.DateTime))), "line 20"},
		"two working days":      {logged(evenTimes(24, 3600), movedAfter(43200, 43200, stampedFrom("2025-05-20 07:00:00", "15:04"))), "line 14"},
		"reset at once":         {logged(even, movedAfter(10, -10, asNumber)), "line 4"},
		"one mistyped":          {[]byte(strings.Replace(string(logged(even, asNumber)), "\n150,", "\n1500,", 1)), "line 33"},
		"lost seconds and rows": {logged(slices.Delete(slices.Clone(even), 100, 105), stampedFrom("2025-05-20 09:00:00", "15:04")), "line 98"},
		"lost times of day":     {logged(evenTimes(96, 3600), stampedFrom("2025-05-20 00:00:00", time.DateOnly)), "line 2"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := readBytes(c.file, `{"sensors": {"a": 0}}`)
			wantRefusal(t, err, c.line+",", "dt", "trust_times")
			if table := mustRead(t, c.file, `{"dt": 5}`).Table; !slices.IsSorted(table.Dense()) {
				t.Error("dt did not keep the file's order")
			}
			if table := mustRead(t, c.file, `{"trust_times": true}`).Table; !slices.IsSorted(table.Times) {
				t.Error("trust_times did not sort")
			}
		})
	}
}

func TestLongTablesHaveAClockForEachSensor(t *testing.T) {
	const meta, blocks = `{"columns": {"x": "x", "value": "u"}}`, "t,x,u\n0,1,1\n1,1,2\n2,1,3\n3,1,4\n0,2,5\n1,2,6\n2,2,7\n3,2,8\n"
	wantNumbers(t, "values", mustRead(t, []byte(blocks), meta).Table.Dense(), []float64{1, 5, 2, 6, 3, 7, 4, 8})
	_, err := readBytes([]byte(blocks+"0,2,9\n1,2,9\n"), meta)
	wantRefusal(t, err, "line 10", "goes back")

	// A block that ends at midnight is not followed by the next day.
	day := "t,x,u\n"
	for i := range 48 {
		day += fmt.Sprintf("%02d:30,%d,1\n", i%24, i/24)
	}
	wantNumbers(t, "times", mustRead(t, []byte(day), meta).Table.Times, evenTimes(24, 3600))
}

func TestStampsOnATablesClock(t *testing.T) {
	clockOf := func(stamp string) Clock {
		d := mustRead(t, []byte("time,a\n"+stamp+",1\n"), "")
		return d.Table.Clock
	}
	zoned, daily := clockOf("2024-02-01T23:00:00+01:00"), clockOf("23:00:00")
	for _, c := range []struct {
		clock        Clock
		stamp, order string
		near, want   float64
	}{
		{zoned, "2024-02-01T22:00:01.5Z", "", 0, 1.5},
		{zoned, "2024-02-01 23:01", "", 0, 60},
		{zoned, "03/02/2024 23:00", "day-first", 0, 2 * 86400},
		{zoned, "202402020000", "", 0, 3600},
		{zoned, "01:00:00", "", 86400, 86400 + 7200},
		{daily, "2030-06-01 22:00:00", "", 0, -3600},
	} {
		if got, err := c.clock.ParseStamp(c.stamp, c.order, c.near); err != nil || got != c.want {
			t.Errorf("%s is %g, not %g (%v)", c.stamp, got, c.want, err)
		}
	}
	for _, stamp := range []string{"03/02/2024 23:00", "soon", ""} {
		if _, err := zoned.ParseStamp(stamp, "", 0); err == nil {
			t.Errorf("%q was read", stamp)
		}
	}
	if shift, err := clockOf("2024-02-02T00:00:00Z").Shift(zoned); err != nil || shift != 7200 {
		t.Errorf("the shift is %g (%v)", shift, err)
	}
	if _, err := clockOf("5").Shift(zoned); err == nil {
		t.Error("numbers were put on a clock of dates")
	}
	if date := zoned.Date(3600.25).Format(time.RFC3339Nano); date != "2024-02-02T00:00:00.25+01:00" {
		t.Errorf("the date is %s", date)
	}
}
