package dataset

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/memory"
)

func TestInputs(t *testing.T) {
	const text = "t,a,P [W]\n0,1,\n1,2,10\n2,,\n3,4,30\n3,4,0\n4,5,\n"
	d := mustRead(t, []byte(text), `{"inputs": {"power": "P"}}`)
	power := d.Table.Inputs[0]
	if want := (InputSummary{Name: "power", Column: "P [W]", Readings: 3}); d.Summary.Table.Inputs[0] != want || len(d.Table.Sensors) != 1 {
		t.Errorf("the summary is %+v", d.Summary.Table)
	}
	wantNumbers(t, "power", []float64{power.At(-1), power.At(1), power.At(2.5), power.At(3), power.At(9)}, []float64{10, 10, 25, 0, 0})

	long := mustRead(t, []byte("t,x,u,P\n0,1,5,7\n0,2,6,7\n1,1,5,8\n"), `{"inputs": {"p": "P"}, "columns": {"x": "x", "value": "u"}}`)
	wantNumbers(t, "a long table's input", long.Table.Inputs[0].Values, []float64{7, 8})
	for meta, word := range map[string]string{
		`{"inputs": {"t": "P"}}`: "formula", `{"inputs": {"P [W]": "power"}}`: "{name: column}", `{"inputs": {"p": "Q"}}`: "meta.inputs.p",
		`{"inputs": {"p": "P"}, "window": [4, 4]}`: "no numbers",
	} {
		_, err := readBytes([]byte(text), meta)
		wantRefusal(t, err, word)
	}
}

func TestLongTablesCostWhatTheirReadingsDo(t *testing.T) {
	const rows = 12_000
	for _, positions := range []int{4000, rows} {
		file := []byte("t,x,u\n")
		for i := range rows {
			file = fmt.Appendf(file, "%d,%d,%d\n", i, i%positions, -i)
		}
		var d *Dataset
		if used := allocatedBy(func() { d = mustRead(t, file, `{"columns": {"x": "x", "value": "u"}}`) }); used > 4000*rows {
			t.Errorf("%d bytes were allocated to read, store and load it", used)
		}
		for row := range rows {
			if got := d.Table.at(row, row%positions); got != -float64(row) || d.Table.Readings() != rows || d.Table.Sensors[row%positions].Position[0] != float64(row%positions) {
				t.Fatalf("row %d reads %g", row, got)
			}
		}
	}
}

func TestTablesAskForTheirMemory(t *testing.T) {
	ctx, _ := memory.NewBudget(4 << 20).Open(t.Context())
	file := []byte("a,b\n" + strings.Repeat("1,2\n", 100_000))
	_, err := (&upload{ctx: ctx, content: bytes.NewReader(file), length: int64(len(file)), meta: Meta{DT: new(1.0)}}).read()
	if !wantRefusal(t, err, "file", "the table", "memory").TooLarge {
		t.Errorf("%v is not marked as past a limit", err)
	}
}

func TestLooksLong(t *testing.T) {
	for text, want := range map[string]*Columns{
		"time,z,conc\n1,11,0\n2,11,1\n3,11,2\n1.5,17,0\n2.5,17,1\n3.5,17,3\n": {Time: "time", X: "z", Value: "conc"},
		"n,Position,T,time\n1,25,5,0\n2,75,6,0\n1,25,7,12\n2,75,8,12\n":       {Time: "time", X: "Position", Value: "T"},
		"time,probe,battery,value\n0,a,3,1\n0,b,3,2\n1,a,3,3\n1,b,3,4\n":      {Time: "time", Sensor: "probe", Value: "value"},
		"t,x,u\n0,0.1,1\n1,0.7,2\n2,0.3,3\n":                                  {Time: "t", X: "x", Value: "u"},
		"time,heater,T\n0,0,20\n1,1,21\n2,0,22\n3,1,23\n":                     nil,
		"time,a,b\n0,20,1\n0,20,2\n1,20,3\n1,21,4\n2,21,5\n2,21,6\n3,22,7\n":  nil,
	} {
		if got := mustRead(t, []byte(text), "").Summary.Table.LooksLong; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v for\n%s", got, text)
		}
	}
}

func TestThinKeepsTheExtremesOfEachSpan(t *testing.T) {
	random, text := rand.New(rand.NewPCG(5, 6)), []byte("t,a,b,c,p\n0,0,,7,1\n")
	values := []float64{0}
	for i := 1; i < 1000; i++ {
		values = append(values, math.Round(1000*random.NormFloat64()))
		text = fmt.Appendf(text, "%d,%v\n", i, values[i])
	}
	traces := mustRead(t, text, `{"inputs": {"p": "p"}}`).Table.Thin(2, 20)
	if len(traces) != 3 || traces[1].Name != "c" || !traces[2].Input || len(traces[0].Times) != 20 || !slices.IsSorted(traces[0].Times) {
		t.Fatalf("got %+v", traces)
	}
	for span := range 10 {
		all, kept := values[100*span:][:100], traces[0].Values[2*span:][:2]
		wantNumbers(t, "extremes", []float64{slices.Min(kept), slices.Max(kept)}, []float64{slices.Min(all), slices.Max(all)})
	}
	for i, time := range traces[0].Times {
		wantNumbers(t, "reading", traces[0].Values[i:i+1], values[int(time):][:1])
	}
}
