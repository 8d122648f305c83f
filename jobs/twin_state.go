package jobs

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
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

// storedBelief is the stored form of a twin.Belief.
type storedBelief struct {
	Time float64      `json:"time"`
	Mean packedFloats `json:"mean"`
	Rank int          `json:"rank"`
	Cov  packedFloats `json:"cov"`
}

func storeBelief(b twin.Belief) storedBelief {
	return storedBelief{b.Time, b.Mean, b.Cov.Rows, b.Cov.Clone().Data}
}

// belief checks that the stored form still fits the system that was rebuilt for it.
func (s storedBelief) belief(system *statfem.System) (b twin.Belief, err error) {
	if len(s.Mean) != system.Size() || s.Rank != system.Rank() || len(s.Cov) != s.Rank*s.Rank {
		return b, errors.New("the stored state does not fit its equation")
	}
	b.Time, b.Mean, b.Cov = s.Time, s.Mean, dense.From(s.Rank, s.Rank, s.Cov)
	return b, nil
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
	// Origin is the date and time of time zero, if the table had stamps.
	Origin string `json:"origin,omitempty"`
}

func (r sensorReport) writeState(w io.Writer) error {
	last, rig := len(r.table.Times)-1, r.Instrument.Rig
	state := fitState{
		Format: fitStateFormat, Rig: rig, Physics: &r.Domain.Physics, Belief: storeBelief(twin.Belief{Time: r.Times[last], State: r.Last}),
		Latest: slices.Repeat([]float64{math.NaN()}, len(rig.Sensors)), Meta: r.source.Meta, Origin: r.source.Table.Time.Origin,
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
		state.Deviations = append(state.Deviations, values)
	}
	return json.NewEncoder(w).Encode(state)
}

func readFitState(r io.Reader) (state fitState, err error) {
	if err = json.NewDecoder(r).Decode(&state); state.Format > fitStateFormat {
		err = fmt.Errorf("%s has format %d, from a newer fieldtwin; this one reads up to %d", fitStateName, state.Format, fitStateFormat)
	}
	return state, err
}
