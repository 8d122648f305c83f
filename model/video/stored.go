package video

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// A model's file is a line that names its format, and then a gob.
const (
	firstSignature = "fieldtwin model 1\n"
	signature      = "fieldtwin model 2\n"
)

// storedModel and its parts never change within a format.
type storedModel struct {
	Width, Height, Channels  int
	Black, White, Step, Bias float64
	Scale, Reads             string
	Camera                   camera.Stored
	// Calibrations has the best one first.
	Calibrations []storedCalibration
	Linear       *storedLinear
}

type storedCalibration struct {
	Scale, Offset, Variance float64
	// Rig is in the form in which package sensor stores one.
	Rig []byte
}

type storedLinear struct {
	F, Q, P, C storedMatrix
	Shift      []float64
	R, Step    float64
}

type storedMatrix struct {
	Rows, Cols int
	Data       []float64
}

func storeMatrix(m dense.Matrix) storedMatrix { return storedMatrix{m.Rows, m.Cols, m.Clone().Data} }
func (s storedMatrix) matrix() dense.Matrix   { return dense.From(s.Rows, s.Cols, s.Data) }

func (s *storedLinear) system() *kvae.LinearSystem {
	if s == nil {
		return nil
	}
	return &kvae.LinearSystem{F: s.F.matrix(), Q: s.Q.matrix(), P: s.P.matrix(), C: s.C.matrix(), Shift: s.Shift, R: s.R, Step: s.Step}
}

// Save writes the model.
func (m *Model) Save(w io.Writer) (err error) {
	s := storedModel{
		Width: m.Picture.Width, Height: m.Picture.Height, Channels: m.Picture.Channels,
		Black: m.Levels.Black, White: m.Levels.White, Step: m.Step, Bias: m.Bias, Scale: string(m.Scale), Reads: m.Reads,
	}
	if s.Camera, err = m.Camera.Store(); err != nil {
		return err
	}
	for _, c := range append([]Calibration{m.Best}, m.Doubts...) {
		rig, err := json.Marshal(c.Rig)
		if err != nil {
			return err
		}
		s.Calibrations = append(s.Calibrations, storedCalibration{c.Scale, c.Offset, c.Variance, rig})
	}
	if l := m.Linear; l != nil {
		s.Linear = &storedLinear{storeMatrix(l.F), storeMatrix(l.Q), storeMatrix(l.P), storeMatrix(l.C), l.Shift, l.R, l.Step}
	}
	if _, err := io.WriteString(w, signature); err != nil {
		return err
	}
	return gob.NewEncoder(w).Encode(s)
}

// Load reads what Save wrote, in this version or an earlier one. domain is the one that the model was trained on.
func Load(r io.Reader, domain *statfem.Domain) (m *Model, err error) {
	in := bufio.NewReader(r)
	switch line, failure := in.ReadSlice('\n'); {
	case failure != nil:
		err = failure
	case string(line) == signature:
		m, err = load(gob.NewDecoder(in), domain)
	case string(line) == firstSignature:
		m, err = loadFirst(gob.NewDecoder(in), domain)
	default:
		err = fmt.Errorf("it starts with %.40q, and this version reads up to %q", line, signature)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the model: %w", err)
	}
	return m, nil
}

func load(in *gob.Decoder, domain *statfem.Domain) (m *Model, err error) {
	var s storedModel
	if err := in.Decode(&s); err != nil {
		return nil, err
	}
	m = &Model{
		Picture: camera.Picture{Width: s.Width, Height: s.Height, Channels: s.Channels}, Levels: kvae.Levels{Black: s.Black, White: s.White},
		Step: s.Step, Bias: s.Bias, Scale: ScaleSource(s.Scale), Reads: s.Reads, Linear: s.Linear.system(),
	}
	for i, stored := range s.Calibrations {
		c := Calibration{Scale: stored.Scale, Offset: stored.Offset, Variance: stored.Variance}
		if err := json.Unmarshal(stored.Rig, &c.Rig); err != nil {
			return nil, err
		}
		if i == 0 {
			m.Best = c
		} else {
			m.Doubts = append(m.Doubts, c)
		}
	}
	if kind := slices.IndexFunc(kinds, func(k camera.Kind) bool { return k.Name == s.Camera.Kind }); kind >= 0 {
		m.Camera, err = kinds[kind].Load(s.Camera, domain)
	} else if s.Camera.Kind == kvae.KindName {
		m.Camera, err = kvae.Load(s.Camera, domain)
	} else {
		err = fmt.Errorf("this version has no %.40q camera", s.Camera.Kind)
	}
	return m, err
}
