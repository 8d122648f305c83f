package jobs

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// loggedRod is a rod held at zero at both ends, whose two slowest modes cool at a diffusivity of 0.02.
func loggedRod(x, t float64) float64 {
	return math.Exp(-0.02*math.Pi*math.Pi*t)*math.Sin(math.Pi*x) + 0.5*math.Exp(-0.08*math.Pi*math.Pi*t)*math.Sin(2*math.Pi*x)
}

var loggerPlaces = []float64{0.2, 0.45, 0.6, 0.85}

const (
	loggerMeta    = `{"sensors": {"A": 0.2, "B": 0.45, "C": 0.6, "D": 0.85}}`
	loggerPhysics = `"pde": "heat", "mesh": {"interval": [0, 1], "elements": 16}, "boundary": {"left": {"value": 0}, "right": {"value": 0}}`
	// settledPhysics leaves nothing to fit.
	settledPhysics = `{` + loggerPhysics + `, "params": {"diffusivity": 0.02}, "noise": {"process": 0.02, "length": 0.2, "observation": 0.01}}`
)

// loggerRows returns rows of a time, from 100 in uneven steps, and four readings, a tenth of them missing.
func loggerRows(count int) (rows [][]float64) {
	random, time := rand.New(rand.NewPCG(1, 1)), 0.0
	for range count {
		row := []float64{100 + time}
		for _, x := range loggerPlaces {
			row = append(row, loggedRod(x, time)+0.01*random.NormFloat64())
			if random.IntN(10) == 0 {
				row[len(row)-1] = math.NaN()
			}
		}
		rows, time = append(rows, row), time+float64(1+random.IntN(3))/32
	}
	return rows
}

func loggerFile(header string, rows [][]float64) []byte {
	lines := []string{header}
	for _, row := range rows {
		lines = append(lines, strings.NewReplacer("[", "", "]", "", " ", ",", "NaN", "").Replace(fmt.Sprint(row)))
	}
	return []byte(strings.Join(lines, "\n"))
}

func assimilateRows(t testing.TB, s *Service, rows [][]float64, rest string) Job {
	t.Helper()
	id := upload(t, s, "log.csv", loggerFile("time,A,B,C,D", rows), loggerMeta)
	return runJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, %s}}`, id, rest))
}

// sensorTable returns the header and numbers of a job's sensors.csv.
func sensorTable(t testing.TB, s *Service, job Job) (header []string, rows [][]float64) {
	t.Helper()
	lines, err := csv.NewReader(bytes.NewReader(artifactBytes(t, s, job, "sensors.csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := make([]float64, len(line))
		for i, cell := range line {
			if row[i], err = strconv.ParseFloat(cell, 64); err != nil {
				row[i] = math.NaN()
			}
		}
		rows = append(rows, row)
	}
	return lines[0], rows
}

func TestAssimilateFitsForecastsAndReports(t *testing.T) {
	s, rows := startService(t), loggerRows(80)
	job := assimilateRows(t, s, rows, `"holdout": ["B"], "steps": 10,
		"physics": {`+loggerPhysics+`, "params": {"diffusivity": 0.1}, "learn": ["diffusivity"]}`)
	var result AssimilateResult
	if err := json.Unmarshal(job.Result, &result); err != nil {
		t.Fatal(err)
	}
	if e := result.Parameters["diffusivity"]; math.Abs(e.Estimate/0.02-1) > 0.03 || e.Lower >= e.Estimate || e.Upper <= e.Estimate {
		t.Errorf("diffusivity %+v, want 0.02", e)
	}
	if e := result.Evidence; e.Holdout.Error > 0.015 || e.Holdout.Coverage < 0.75 || len(e.LeaveOneOut) != 3 || *e.PersistenceRatio > 0.9 {
		t.Errorf("evidence %s", job.Result)
	}
	header, table := sensorTable(t, s, job)
	if want := []string{"time", "A", "A mean", "A sd", "B"}; !slices.Equal(header[:5], want) || len(table) != 90 {
		t.Fatalf("sensors.csv has %d rows under %q", len(table), header)
	}
	last := table[89]
	if want := loggedRod(0.45, last[0]-100); last[0] != rows[79][0]+10.0/16 || !math.IsNaN(last[4]) || math.Abs(last[5]-want) > 0.01 {
		t.Errorf("the last forecast row is %v, and B should be %g", last, want)
	}
	for _, name := range []string{"field.png", "sensors.png"} {
		if _, err := png.Decode(bytes.NewReader(artifactBytes(t, s, job, name))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSensorNamesStayTextInASpreadsheet(t *testing.T) {
	s := startService(t)
	id := upload(t, s, "log.csv", loggerFile(`time,=1+1,"a,b",@c,d;=2`, loggerRows(5)), `{"sensors": {"=1+1": 0.2, "a,b": 0.45, "@c": 0.6, "d;=2": 0.85}}`)
	header, _ := sensorTable(t, s, runJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s}}`, id, settledPhysics)))
	if got, want := []string{header[1], header[2], header[4], header[7], header[10]}, []string{"'=1+1", "'=1+1 mean", "a,b", "'@c", "d_=2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAssimilateRefusesBeforeQueueing(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	file := loggerFile("time,A,B,C,D", loggerRows(5))
	driven := `{"pde": "heat", "params": {"diffusivity": 1}, "mesh": {"interval": [0, 1]}, "boundary": {"left": {"sensor": "%s"}}}`
	for _, c := range []struct{ meta, physics, rest, field, word string }{
		{``, settledPhysics, ``, "dataset", "meta.sensors"},
		{`{"sensors": {"A": 7}}`, settledPhysics, ``, "dataset", `"A"`},
		{`{"sensors": {"A": [0.1, 0.2]}}`, settledPhysics, ``, "dataset", "2D"},
		{`{"sensors": {"A": {"position": [0.1], "quantity": "acceleration"}}}`, settledPhysics, ``, "dataset", "acceleration"},
		{``, `{"pde": "lorenz63", "params": {"sigma": 10, "rho": 28, "beta": 3}}`, ``, "dataset", "variable"},
		{loggerMeta, settledPhysics, `, "holdout": ["E"]`, "holdout", `"E"`},
		{loggerMeta, settledPhysics, `, "holdout": ["A", "B", "C", "D"]`, "holdout", "left"},
		{loggerMeta, fmt.Sprintf(driven, "A"), `, "holdout": ["A"]`, "holdout", "drives"},
		{loggerMeta, fmt.Sprintf(driven, "Z"), ``, "physics.boundary.left.sensor", `"Z"`},
		{loggerMeta, settledPhysics, `, "steps": -1`, "steps", "-1"},
		{loggerMeta, settledPhysics, `, "steps": 1, "dt": -1`, "dt", "positive"},
		{loggerMeta, settledPhysics, `, "offsets": "maybe"`, "offsets", "auto"},
		{loggerMeta, settledPhysics, `, "gains": {"A": 0}`, "gains", `"A"`},
	} {
		spec := fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s%s}}`, upload(t, s, "log.csv", file, c.meta), c.physics, c.rest)
		_, err := s.Submit(t.Context(), []byte(spec), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != "assimilate."+c.field || !strings.Contains(refusal.Reason, c.word) {
			t.Errorf("%s with %s: got %v, want %q at %s", spec, c.meta, err, c.word, c.field)
		}
	}
}
