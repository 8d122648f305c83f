package tune

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Starts are the clips' first states, where they were measured finely enough to be taken as known everywhere.
type Starts struct {
	video *camera.Footage
	read  func(unknowns []float64) []float64
	// Level is the first states' median, and Size their spread about it. A field at rest is then encoded
	// as zero, so a free decoder's weights for a site that is seldom stirred stay small.
	Level, Size float64

	lock     sync.Mutex
	resample func(values []float64) []float64
	// kept holds the first clips' unknowns, up to keptValues in all, since resampling takes longer than filtering.
	kept map[int][2][]float64
	// others are the same on other meshes, by the number of unknowns.
	others map[int]*Starts
}

const (
	keptValues = 1 << 20
	// enoughClips show the size and smoothness of the rest.
	enoughClips = 64
)

// CheckInitial refuses first states that cannot belong to the physics. dim is that of
// their points, or zero without any, and extent, unless nil, their x0, y0, x1 and y1.
func CheckInitial(domain *statfem.Domain, dim, points int, extent []float64) error {
	switch want := domain.Dim(); {
	case want == 0 && points != domain.Outputs():
		return fault.Invalid("dataset", "initial has %d values a clip, and %s has %d variables", points, domain.Physics.PDE, domain.Outputs())
	case want > 0 && dim != want:
		return fault.Invalid("dataset", "the points x of initial have %d coordinates, and the mesh has %d", dim, want)
	case want > 0 && extent != nil:
		low, high := domain.Mesh.Bounds()
		for axis := range dim {
			if from, to := extent[axis], extent[2+axis]; to < low[axis] || from > high[axis] || to-from > 10*(high[axis]-low[axis]) {
				return fault.Invalid("dataset", "initial is given from %c = %g to %g, and the mesh runs from %g to %g; are they in the same units?",
					"xy"[axis], from, to, low[axis], high[axis])
			}
		}
	}
	return nil
}

// NewStarts returns nil where the first states are missing, too sparse or too uniform to show what the field looks like at the sites.
// It does for coupled fields too, of which only the first was measured.
func NewStarts(video *camera.Footage, domain *statfem.Domain, sites []statfem.Probe) (*Starts, error) {
	if video.Clips[0].Initial == nil || len(domain.Fields()) > 1 {
		return nil, nil
	}
	points := MeasuredPoints(video)
	if err := CheckInitial(domain, video.Dim, len(points), nil); err != nil {
		return nil, err
	}
	st := &Starts{video: video, others: map[int]*Starts{}, kept: map[int][2][]float64{}}
	var err, spanError error
	if st.read, err = domain.Reader(sites); err != nil {
		return nil, err
	}
	if st.resample, spanError = domain.Resampler(points); spanError != nil || !st.fine(domain, points, len(sites)) {
		return nil, nil
	}
	var values []float64
	for _, clip := range camera.Spread(len(video.Clips), enoughClips) {
		values = append(values, st.AtSites(clip)...)
	}
	const fewestValues = 16
	if len(values) < fewestValues {
		return nil, nil
	}
	slices.Sort(values)
	st.Level = values[len(values)/2]
	if st.Size = math.Sqrt(stat.MomentAbout(2, values, st.Level, nil)); !(st.Size > 1e-9*math.Abs(st.Level)) {
		return nil, nil
	}
	return st, nil
}

// MeasuredPoints has one for each value of a first state. Without a mesh they mean nothing.
func MeasuredPoints(video *camera.Footage) []fem.Point {
	points := make([]fem.Point, len(video.Clips[0].Initial))
	for i := range min(len(points), len(video.Points)) {
		points[i] = video.Points[i]
	}
	return points
}

// fine reports whether the points are as close as the sites, or else whether half of them would give nearly the same field.
func (st *Starts) fine(domain *statfem.Domain, points []fem.Point, sites int) bool {
	if domain.Mesh == nil || len(points) >= sites {
		return true
	}
	half, err := domain.Resampler(everyOther(points))
	if err != nil {
		return false
	}
	var change, size float64
	for _, clip := range camera.Spread(len(st.video.Clips), 8) {
		all := st.AtSites(clip)
		change += math.Pow(floats.Distance(all, st.read(half(everyOther(st.video.Clips[clip].Initial))), 2), 2)
		size += float64(len(all)) * stat.PopVariance(all, nil)
	}
	return change < 0.1*0.1*size
}

func everyOther[T any](all []T) (half []T) {
	for i := 0; i < len(all); i += 2 {
		half = append(half, all[i])
	}
	return half
}

// Unknowns returns a clip's first field and rate as the space's unknowns. The rate may be nil. Neither may be changed.
func (st *Starts) Unknowns(clip int) (initial, rate []float64) {
	st.lock.Lock()
	defer st.lock.Unlock()
	if kept, found := st.kept[clip]; found {
		return kept[0], kept[1]
	}
	c := st.video.Clips[clip]
	if c.InitialRate != nil {
		rate = st.resample(c.InitialRate)
	}
	if initial = st.resample(c.Initial); (len(st.kept)+1)*(len(initial)+len(rate)+16) < keptValues {
		st.kept[clip] = [2][]float64{initial, rate}
	}
	return initial, rate
}

// On returns the first states on the same physics with another mesh. They have only Unknowns.
func (st *Starts) On(domain *statfem.Domain) (_ *Starts, err error) {
	st.lock.Lock()
	defer st.lock.Unlock()
	other := st.others[domain.Problem.Size]
	if other == nil {
		other = &Starts{video: st.video, kept: map[int][2][]float64{}}
		if other.resample, err = domain.Resampler(MeasuredPoints(st.video)); err != nil {
			return nil, err
		}
		st.others[domain.Problem.Size] = other
	}
	return other, nil
}

// AtSites returns what the sites read of a clip's first state.
func (st *Starts) AtSites(clip int) []float64 {
	initial, _ := st.Unknowns(clip)
	return st.read(initial)
}

// Encoding returns the same about Level, in units of Size.
func (st *Starts) Encoding(clip int) []float64 {
	values := st.AtSites(clip)
	for i, v := range values {
		values[i] = (v - st.Level) / st.Size
	}
	return values
}

// sample returns the encodings of enough clips, a row for each.
func (st *Starts) sample() dense.Matrix {
	var values []float64
	clips := camera.Spread(len(st.video.Clips), enoughClips)
	for _, clip := range clips {
		values = append(values, st.Encoding(clip)...)
	}
	return dense.From(len(clips), len(values)/len(clips), values)
}
