package jobs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestTwinTakesBatchesBack(t *testing.T) {
	s, rows := startService(t), loggerRows(checkpointRows+200)
	rows[158][2] = 5 // so that a rival is stored too
	twins, id := twinOfRows(t, s, rows[:20], settledPhysics)
	other, states := NewTwins(s), []TwinState{stateAtSensors(t, twins, id, nil)}
	for batch := range slices.Chunk(rows[20:], 139) {
		observeRows(t, twins, id, batch...)
		states = append(states, stateAtSensors(t, twins, id, nil))
	}
	expect := func(standing int) {
		t.Helper()
		for _, process := range []*Twins{twins, other, NewTwins(s)} {
			if got, want := stateAtSensors(t, process, id, nil), states[standing]; got.Time != want.Time || !slices.Equal(got.Mean, want.Mean) || !slices.Equal(got.SD, want.SD) {
				t.Fatalf("with %d batches left the state is %+v, and was %+v", standing, got, want)
			}
		}
	}
	last := len(states) - 1
	slip := observeRows(t, twins, id, []float64{1e6, 0, 0, 0, 0})
	if _, err := twins.Observe(t.Context(), id, observationsOf([]float64{900, 0, 0, 0, 0})); err == nil || !strings.Contains(err.Error(), fmt.Sprint("take back batch ", slip.Batch)) {
		t.Errorf("the row after a mistyped time gave %v", err)
	}
	for _, batch := range []int{slip.Batch, last, 4, 2, 1} {
		if twin := testbed.Must(twins.TakeBack(t.Context(), id, batch))(t); twin.Batches != batch-1 || twin.LastBatch != batch-1 || *twin.Time != states[batch-1].Time {
			t.Errorf("from batch %d, the twin is %+v", batch, twin.TwinStatus)
		}
		expect(batch - 1)
	}
	first, second := observeRows(t, twins, id, rows[20:159]...), observeRows(t, other, id, rows[100:298]...)
	if !first.Applied || first.Batch <= slip.Batch || second.Repeated != 59 || second.Rows != 139 {
		t.Errorf("sent again, the batches gave %+v and %+v", first, second)
	}
	if again := observeRows(t, twins, id, rows[20:159]...); again.Applied || again.Batch != first.Batch {
		t.Errorf("sent once more, the first gave %+v", again)
	}
	testbed.Must(twins.TakeBack(t.Context(), id, 1))(t) // which is gone already
	expect(2)
	testbed.Must(other.TakeBack(t.Context(), id, second.Batch))(t)
	expect(1)
	if _, err := twins.TakeBack(t.Context(), id, 99); !errors.As(err, new(*fault.Error)) {
		t.Errorf("a batch that never was gave %v", err)
	}
}

func TestTwinTakesInputsAndShowsEachField(t *testing.T) {
	s := startService(t)
	// An insulated rod warms at the rate q, and w gathers what u holds.
	const physics = `{"pde": "custom", "mesh": {"interval": [0, 1], "elements": 4}, "noise": {"process": 0.001, "length": 0.5, "observation": 0.01},
		"equation": {"fields": [{"name": "u", "diffusion": "1", "source": "q"}, {"name": "w", "diffusion": "1", "reaction": "u"}]}}`
	table := upload(t, s, "log.csv", []byte("t,a,heater\n0,0,1\n1,1,1\n2,2,1\n"), `{"sensors": {"a": 0.5}, "inputs": {"q": "heater"}}`)
	job := runJob(t, s, fmt.Sprintf(`{"assimilate": {"dataset": %q, "physics": %s, "initial": {"u": "0", "w": "0"}}}`, table, physics))
	twins := NewTwins(s)
	twin := testbed.Must(twins.Create(t.Context(), fmt.Appendf(nil, `{"job": %q}`, job.ID)))(t)
	expect := func(query StateQuery, want float64) {
		t.Helper()
		for _, process := range []*Twins{twins, NewTwins(s)} {
			if got := testbed.Must(process.State(t.Context(), twin.ID, query))(t); math.Abs(got.Mean[0]-want) > 0.01*want {
				t.Errorf("%+v gives %g, want %g", query, got.Mean[0], want)
			}
		}
	}
	expect(StateQuery{Field: "w"}, 2)
	answer := testbed.Must(twins.Observe(t.Context(), twin.ID, []byte(`{"rows": [{"time": 3, "inputs": {"q": 3}}, {"time": 4, "inputs": {"q": 9.9e37}}]}`)))(t)
	expect(StateQuery{}, 7)
	testbed.Must(twins.Observe(t.Context(), twin.ID, []byte(`{"rows": [{"time": 4, "inputs": {"q": -1}}]}`)))(t)
	expect(StateQuery{Ahead: new(2.0)}, 5)
	expect(StateQuery{Ahead: new(2.0), Inputs: Series{"q": {{4, 10}, {5, 10}, {5, 0}}}}, 17)

	file := testbed.Must(s.Receive("log.csv", strings.NewReader("t,a,heater\n5,,1\n6,8,1\n")))(t)
	defer file.Discard()
	if answer := testbed.Must(twins.ObserveFile(t.Context(), twin.ID, file, FileOptions{}))(t); len(answer.Surprises) > 0 {
		t.Errorf("the file's input was not followed: %+v", answer)
	}
	testbed.Must(twins.TakeBack(t.Context(), twin.ID, 3))(t)
	expect(StateQuery{Ahead: new(2.0)}, 5)
	if len(answer.Notes) != 1 || !slices.Equal(twin.Fields, []string{"u", "w"}) || !slices.Equal(twin.InputNames, []string{"q"}) {
		t.Errorf("got the notes %q, the fields %q and the inputs %q", answer.Notes, twin.Fields, twin.InputNames)
	}
	for field, query := range map[string]StateQuery{"field": {Field: "v"}, "inputs": {Inputs: Series{"p": {{9, 1}}}}, "inputs.q": {Inputs: Series{"q": {{1, 1}}}}} {
		_, err := twins.State(t.Context(), twin.ID, query)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field {
			t.Errorf("%+v gave %v, want a refusal at %s", query, err, field)
		}
	}
}

func TestTwinAllowsForItsParameters(t *testing.T) {
	s, rows := startService(t), loggerRows(12)
	physics := strings.Replace(settledPhysics, `"params"`, `"learn": ["diffusivity"], "params"`, 1)
	_, table := sensorTable(t, s, assimilateRows(t, s, rows, `"steps": 1, "dt": 3, "physics": `+physics))
	twins, id := twinOfRows(t, s, rows, physics)
	state := stateAtSensors(t, twins, id, &table[12][0])
	for i := range loggerPlaces {
		if sd := table[12][3+3*i]; math.Abs(math.Hypot(state.SD[i], 0.01)/sd-1) > 0.01 {
			t.Errorf("at sensor %d the twin's sd is %g, and the fit's %g with noise", i, state.SD[i], sd)
		}
	}
}
