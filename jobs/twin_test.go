package jobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

func twinOfRows(t testing.TB, s *Service, rows [][]float64, physics string) (*Twins, string) {
	t.Helper()
	twins, job := NewTwins(s), assimilateRows(t, s, rows, `"physics": `+physics)
	twin, err := twins.Create(t.Context(), fmt.Appendf(nil, `{"job": %q}`, job.ID))
	if err == nil {
		err = s.DeleteJob(t.Context(), job.ID) // a twin must not need it
	}
	if err != nil {
		t.Fatal(err)
	}
	return twins, twin.ID
}

func observationsOf(rows ...[]float64) []byte {
	var batch Observations
	for _, row := range rows {
		readings := map[string]*float64{}
		for i, v := range row[1:] {
			if !math.IsNaN(v) {
				readings[string(rune('A'+i))] = &v
			}
		}
		batch.Rows = append(batch.Rows, Observation{Time: &Moment{Time: row[0]}, Readings: readings})
	}
	text, _ := json.Marshal(batch)
	return text
}

func observeRows(t testing.TB, twins *Twins, id string, rows ...[]float64) Observed {
	t.Helper()
	answer, err := twins.Observe(t.Context(), id, observationsOf(rows...))
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func stateAtSensors(t testing.TB, twins *Twins, id string, time *float64) TwinState {
	t.Helper()
	query := StateQuery{X: loggerPlaces}
	if time != nil {
		query.Time = &Moment{Time: *time}
	}
	state, err := twins.State(t.Context(), id, query)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func TestTwinEqualsTheBatchFilterAcrossRestarts(t *testing.T) {
	s, rows := startService(t), loggerRows(200)
	rows[151][0] = rows[150][0] // a time logged twice, whose rows arrive apart
	twins, id := twinOfRows(t, s, rows[:50], settledPhysics)
	observeRows(t, twins, id, rows[50:130]...)
	for i, row := range rows[130:] {
		if i%30 == 0 {
			twins = NewTwins(s)
		}
		observeRows(t, twins, id, row)
	}
	_, table := sensorTable(t, s, assimilateRows(t, s, rows, `"steps": 5, "physics": `+settledPhysics))
	for _, row := range [][]float64{table[199], table[204]} {
		state := stateAtSensors(t, twins, id, &row[0])
		for i := range loggerPlaces {
			mean, sd := row[2+3*i], row[3+3*i]
			if math.Abs(state.Mean[i]-mean) > 1e-4*sd || math.Abs(math.Hypot(state.SD[i], 0.01)/sd-1) > 1e-3 {
				t.Errorf("at time %g the twin has %g ± %g, and the batch %g ± %g with noise", row[0], state.Mean[i], state.SD[i], mean, sd)
			}
		}
	}
	before, after := stateAtSensors(t, twins, id, nil), stateAtSensors(t, NewTwins(s), id, nil)
	if !slices.Equal(before.Mean, after.Mean) || !slices.Equal(before.SD, after.SD) {
		t.Errorf("a restart moved the state from %v to %v", before, after)
	}
	if twin, err := twins.Get(t.Context(), id); err != nil || twin.Rows != 150 || twin.Batches != 71 || *twin.Time != rows[199][0] {
		t.Errorf("got %+v, %v", twin.TwinStatus, err)
	}
}

func TestTwinAppliesABatchOnceAndRefusesThePast(t *testing.T) {
	s, rows := startService(t), loggerRows(40)
	twins, id := twinOfRows(t, s, rows[:20], settledPhysics)
	rows[25][1] = 3
	var answers []Observed
	for batch := range slices.Chunk(rows[20:], 4) {
		answers = append(answers, observeRows(t, twins, id, batch...))
	}
	if got := answers[1].Surprises; len(answers[0].Surprises) > 0 || len(got) == 0 || got[0].Sensor != "A" || got[0].Time != rows[25][0] || got[0].Reading != 3 || !got[0].SetAside {
		t.Errorf("the spike should be the first surprise, got %+v", answers[:2])
	}
	before := stateAtSensors(t, twins, id, nil)
	for i, first := range answers {
		again := observeRows(t, NewTwins(s), id, rows[20+4*i:24+4*i]...)
		if !first.Applied || again.Applied || again.Batch != i+1 || !slices.Equal(again.Surprises, first.Surprises) {
			t.Errorf("sent again, %+v became %+v", first, again)
		}
	}
	later := []float64{200, 0, 0, 0, 0}
	altered := func(row int) []float64 { return append([]float64{rows[row][0], 7}, rows[row][2:]...) }
	for word, batch := range map[string][][]float64{"past": {altered(30), later}, "already": {altered(39), later}, "other rows": {altered(38), rows[39], later}} {
		_, err := twins.Observe(t.Context(), id, observationsOf(batch...))
		if conflict, ok := errors.AsType[Conflict](err); !ok || !strings.Contains(string(conflict), word) {
			t.Errorf("got %v, want a conflict that says %q", err, word)
		}
	}
	for word, text := range map[string]string{
		"empty": `{"rows": []}`, "time": `{"rows": [{}]}`, `"Q"`: `{"rows": [{"time": 200, "readings": {"Q": 1}}]}`,
		"order": `{"rows": [{"time": 201}, {"time": 200}]}`, "range": `{"rows": [{"time": 200, "readings": {"A": 1e300}}]}`,
		"not frames": `{"rows": [{"time": 200, "frame": "AA=="}]}`,
	} {
		_, err := twins.Observe(t.Context(), id, []byte(text))
		if _, refused := errors.AsType[*fault.Error](err); !refused || !strings.Contains(err.Error(), word) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	if after := stateAtSensors(t, twins, id, nil); !slices.Equal(before.Mean, after.Mean) {
		t.Errorf("the state moved from %v to %v", before, after)
	}
}

func TestProcessesShareATwin(t *testing.T) {
	s, rows := startService(t), loggerRows(100)
	alone, aloneID := twinOfRows(t, s, rows[:10], settledPhysics)
	observeRows(t, alone, aloneID, rows[10:]...)
	idle, id := twinOfRows(t, s, rows[:10], settledPhysics)
	stateAtSensors(t, idle, id, nil)
	applied := make([]int, 3)
	var processes sync.WaitGroup
	for p := range applied {
		processes.Go(func() {
			twins := NewTwins(s)
			for _, row := range rows[10:] {
				if answer, err := twins.Observe(t.Context(), id, observationsOf(row)); err != nil {
					t.Error(err)
				} else if answer.Applied {
					applied[p]++
				}
			}
		})
	}
	processes.Wait()
	got, want := stateAtSensors(t, idle, id, nil), stateAtSensors(t, alone, aloneID, nil)
	if total := applied[0] + applied[1] + applied[2]; total != 90 || !slices.Equal(got.Mean, want.Mean) {
		t.Errorf("%d of 90 batches were applied, giving %v for %v", total, got.Mean, want.Mean)
	}

	if err := NewTwins(s).Delete(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	_, err := idle.Observe(t.Context(), id, observationsOf([]float64{999}))
	if left, _ := s.store.List(t.Context(), filesFolder(id), "", 0); !errors.Is(err, store.ErrNotFound) || len(left) > 0 {
		t.Errorf("a deleted twin answers %v and has the files %q", err, left)
	}
}

func TestTwinReadsLoggerFilesOnItsOwnClock(t *testing.T) {
	s := startService(t)
	stamped := func(minutes ...int) []byte {
		text := []byte("time,A,B,C,D,battery\n")
		for _, m := range minutes {
			text = fmt.Appendf(text, "%s,0.1,0.2,0.%d,0.1,12\n", time.Date(2030, 1, 31, 23, m, 0, 0, time.UTC).Format(time.DateTime), m)
		}
		return text
	}
	job := runJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s}}`, upload(t, s, "a.csv", stamped(50, 51, 52), loggerMeta), settledPhysics))
	twins := NewTwins(s)
	twin, err := twins.Create(t.Context(), fmt.Appendf(nil, `{"job": %q}`, job.ID))
	if err != nil {
		t.Fatal(err)
	}
	send := func(content []byte, start *Moment) (Observed, error) {
		file, err := s.Receive("b.csv", bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Discard()
		return twins.ObserveFile(t.Context(), twin.ID, file, FileOptions{Start: start})
	}
	if answer, err := send(stamped(61, 62), nil); err != nil || answer.Time != 12*60 {
		t.Errorf("got %+v, %v; want the time 720", answer, err)
	}
	if answer, err := send(stamped(50, 51, 52, 61, 62, 62+1), nil); err != nil || answer.Rows != 1 || answer.Repeated != 5 || answer.Date != "2030-02-01T00:03:00Z" {
		t.Errorf("the file that has grown gave %+v, %v", answer, err)
	}
	if answer, err := send(stamped(62, 63), nil); err != nil || answer.Applied || answer.Repeated != 2 {
		t.Errorf("a file with nothing new gave %+v, %v", answer, err)
	}
	answer, err := twins.Observe(t.Context(), twin.ID, []byte(`{"rows": [{"time": "2030-02-01 00:03:10", "readings": {"A": 0.1}}]}`))
	if err != nil || answer.Time != 790 {
		t.Errorf("a stamped row gave %+v, %v; want the time 790", answer, err)
	}
	if state, err := twins.State(t.Context(), twin.ID, StateQuery{Time: &Moment{Stamp: "2030-02-01T01:04:00+01:00"}}); err != nil || state.Time != 840 {
		t.Errorf("a stamped forecast is for %v, %v; want the time 840", state.Time, err)
	}
	undated := []byte("time,A,B,C,D\n5,1,1,1,1\n7,1,1,1,1\n")
	if _, err := send(undated, nil); err == nil || !strings.Contains(err.Error(), "start") {
		t.Errorf("a file on another clock gave %v", err)
	}
	if answer, err := send(undated, &Moment{Time: 800}); err != nil || answer.Time != 802 {
		t.Errorf("got %+v, %v; want the time 802", answer, err)
	}
}

// BenchmarkTwinUpdate stores one row of readings, durably, in a twin on 64 elements whose every mode is uncertain.
func BenchmarkTwinUpdate(b *testing.B) {
	physics := strings.NewReplacer(`"elements": 16`, `"elements": 64`, `"length": 0.2`, `"length": 0`).Replace(settledPhysics)
	twins, id := twinOfRows(b, startService(b), loggerRows(20), physics)
	var seconds []float64
	for now := 200.0; b.Loop(); now += 0.1 {
		start := time.Now()
		observeRows(b, twins, id, []float64{now, 0.01, 0, -0.01, 0})
		seconds = append(seconds, time.Since(start).Seconds())
	}
	milliseconds := func(part []float64, share float64) float64 {
		return 1e3 * slices.Sorted(slices.Values(part))[int(share*float64(len(part)))]
	}
	b.ReportMetric(milliseconds(seconds[:len(seconds)/10+1], 0.5), "young-ms")
	b.ReportMetric(milliseconds(seconds[len(seconds)*9/10:], 0.5), "old-ms")
	b.ReportMetric(milliseconds(seconds, 0.99), "p99-ms")
}
