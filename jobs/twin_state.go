package jobs

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/model/twin"
)

// packedFloats is stored as base64 of little-endian doubles, which is exact, quick and can hold a NaN.
type packedFloats []float64

func (p packedFloats) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float64(p))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (p *packedFloats) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if *p = make([]float64, len(raw)/8); err == nil {
		_, err = binary.Decode(raw, binary.LittleEndian, []float64(*p))
	}
	return err
}

// storedState is the stored form of a kalman.State.
type storedState struct {
	Mean packedFloats `json:"mean"`
	Rank int          `json:"rank"`
	Cov  packedFloats `json:"cov"`
}

func storeState(s kalman.State) storedState {
	return storedState{s.Mean, s.Cov.Rows, s.Cov.Packed().Data}
}

// state is empty if the stored one is damaged, which no twin takes.
func (s storedState) state() kalman.State {
	if len(s.Cov) != s.Rank*s.Rank {
		return kalman.State{}
	}
	return kalman.State{Mean: s.Mean, Cov: dense.From(s.Rank, s.Rank, s.Cov)}
}

// storedAccount is the stored form of a twin.Account.
type storedAccount struct {
	storedState
	Cost     float64         `json:"cost,omitempty"`
	Leeway   float64         `json:"leeway,omitempty"`
	Scatter  float64         `json:"scatter,omitempty"`
	Faults   map[int]float64 `json:"faults,omitempty"`
	Life     int             `json:"life,omitempty"`
	Contends bool            `json:"contends,omitempty"`
}

func storeAccount(a twin.Account) storedAccount {
	return storedAccount{storeState(a.State), a.Cost, a.Leeway, a.Scatter, a.Faults, a.Life, a.Contends}
}

func (s storedAccount) account() twin.Account {
	return twin.Account{State: s.state(), Cost: s.Cost, Leeway: s.Leeway, Scatter: s.Scatter, Faults: s.Faults, Life: s.Life, Contends: s.Contends}
}

// storedBelief is the stored form of a twin.Belief. Format 1 has only the time and one state.
type storedBelief struct {
	Time float64 `json:"time"`
	Pace float64 `json:"pace,omitempty"`
	storedAccount
	Rivals []storedAccount `json:"rivals,omitempty"`
	Doubts []storedState   `json:"doubts,omitempty"`
}

func storeBelief(b twin.Belief) storedBelief {
	stored := storedBelief{Time: b.Time, Pace: b.Pace, storedAccount: storeAccount(b.Account)}
	for _, rival := range b.Rivals {
		stored.Rivals = append(stored.Rivals, storeAccount(rival))
	}
	for _, doubt := range b.Doubts {
		stored.Doubts = append(stored.Doubts, storeState(doubt))
	}
	return stored
}

func (s storedBelief) belief() twin.Belief {
	b := twin.Belief{Time: s.Time, Pace: s.Pace, Account: s.account()}
	for _, rival := range s.Rivals {
		b.Rivals = append(b.Rivals, rival.account())
	}
	for _, doubt := range s.Doubts {
		b.Doubts = append(b.Doubts, doubt.state())
	}
	return b
}

const (
	fitStateName   = "state.json"
	fitStateFormat = 2
)

// fitState is the artifact in which an assimilation leaves what a twin needs to carry on from it.
type fitState struct {
	Format int        `json:"format"`
	Rig    sensor.Rig `json:"rig"`
	// Physics is the spec's, on the mesh that the fit chose. Format 1 has none.
	Physics *statfem.Physics `json:"physics,omitempty"`
	// Experiment has the inputs and what the sensors read. Format 1 has none.
	Experiment *storedExperiment `json:"experiment,omitempty"`
	// Deviations are the learned parameters, one standard deviation away in each independent direction. Format 1 has none.
	Deviations []map[string]float64 `json:"deviations,omitempty"`
	Belief     storedBelief         `json:"belief"`
	// Latest is the last row of readings.
	Latest packedFloats `json:"latest"`
	// SetAside marks the readings that the fit did not believe, in order of time.
	SetAside bitset `json:"set_aside,omitempty"`
	// Meta is how the table was read.
	Meta dataset.Meta `json:"meta"`
	// Origin is the date and time of time zero, or its time of day alone, if the table had stamps.
	Origin string `json:"origin,omitempty"`
}

func (r sensorReport) writeState(ctx context.Context, w io.Writer) error {
	last, rig := len(r.table.Times)-1, r.Instrument.Rig
	belief := twin.Belief{Time: r.Times[last], Pace: r.source.Table.Time.Step, Account: twin.Account{State: r.Last}}
	state := fitState{
		Format: fitStateFormat, Rig: rig, Physics: &r.Domain.Physics,
		Latest: slices.Repeat([]float64{math.NaN()}, len(rig.Sensors)), Meta: r.source.Meta, Origin: r.source.Table.Clock().String(),
		Experiment: storeExperiment(r.Domain, r.Times[last]),
	}
	for sensor, v := range r.table.Row(last) {
		state.Latest[sensor] = v
	}
	for reading := range r.Readings() {
		if reading.SetAside {
			state.SetAside.set(reading.Index)
		}
	}
	for _, values := range r.Posterior.Deviations(r.Domain.Physics.Learn) {
		maps.DeleteFunc(values, func(name string, _ float64) bool { return !slices.Contains(r.Domain.Physics.Learn, name) })
		// One at which the model fails is missing from the fit's bands too, and its notes say so.
		if moved, err := r.LastAt(ctx, values); err == nil {
			state.Deviations, belief.Doubts = append(state.Deviations, values), append(belief.Doubts, moved)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	state.Belief = storeBelief(belief)
	return json.NewEncoder(w).Encode(state)
}

func readFitState(r io.Reader) (state fitState, err error) {
	if err = json.NewDecoder(r).Decode(&state); state.Format > fitStateFormat {
		err = fmt.Errorf("%s has format %d, from a newer fieldtwin; this one reads up to %d", fitStateName, state.Format, fitStateFormat)
	}
	return state, err
}
