package jobs

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/statfem"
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

// storedBelief is the stored form of a statfem.Belief.
type storedBelief struct {
	Time float64      `json:"time"`
	Mean packedFloats `json:"mean"`
	Rank int          `json:"rank"`
	Cov  packedFloats `json:"cov"`
}

func storeBelief(b statfem.Belief) storedBelief {
	return storedBelief{b.Time, b.Mean, b.Cov.Rows, b.Cov.Clone().Data}
}

// belief checks that the stored form still fits the system that was rebuilt for it.
func (s storedBelief) belief(system *statfem.System) (b statfem.Belief, err error) {
	if len(s.Mean) != system.Size() || s.Rank != system.Rank() || len(s.Cov) != s.Rank*s.Rank {
		return b, errors.New("the stored state does not fit its equation")
	}
	b.Time, b.Mean, b.Cov = s.Time, s.Mean, dense.From(s.Rank, s.Rank, s.Cov)
	return b, nil
}

const (
	fitStateName   = "state.json"
	fitStateFormat = 1
)

// fitState is the artifact in which an assimilation leaves what a twin needs to carry on from it.
type fitState struct {
	Format int          `json:"format"`
	Rig    statfem.Rig  `json:"rig"`
	Belief storedBelief `json:"belief"`
	// Latest is the last row of readings.
	Latest packedFloats `json:"latest"`
	// Meta is how the table was read.
	Meta dataset.Meta `json:"meta"`
	// Origin is the date and time of time zero, if the table had stamps.
	Origin string `json:"origin,omitempty"`
}

func (r sensorReport) writeState(w io.Writer) error {
	latest := r.record.Readings.Row(len(r.record.Times) - 1)
	return json.NewEncoder(w).Encode(fitState{fitStateFormat, r.Rig, storeBelief(r.Last), latest, r.source.Meta, r.source.Table.Time.Origin})
}

func readFitState(r io.Reader) (state fitState, err error) {
	if err = json.NewDecoder(r).Decode(&state); state.Format > fitStateFormat {
		err = fmt.Errorf("%s has format %d, from a newer fieldtwin; this one reads up to %d", fitStateName, state.Format, fitStateFormat)
	}
	return state, err
}
