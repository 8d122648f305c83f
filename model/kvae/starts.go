package kvae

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

// starts are the clips' first states, where they were measured finely enough to be taken as known everywhere.
type starts struct {
	video *camera.Footage
	sites *sites
	// level is the first states' median, and size their spread about it. A field at rest is then encoded
	// as zero, so a free decoder's weights for a site that is seldom stirred stay small.
	level, size float64

	lock     sync.Mutex
	resample func(values []float64) []float64
	// kept holds the first clips' unknowns, up to keptValues in all, since resampling takes longer than filtering.
	kept map[int][2][]float64
}

const keptValues = 1 << 20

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

// newStarts returns nil where the first states are missing, too sparse or too uniform to show a network what the field looks like.
func newStarts(video *camera.Footage, domain *statfem.Domain, s *sites) (*starts, error) {
	if video.Clips[0].Initial == nil {
		return nil, nil
	}
	points := measuredPoints(video)
	if err := CheckInitial(domain, video.Dim, len(points), nil); err != nil {
		return nil, err
	}
	st := &starts{video: video, sites: s, kept: map[int][2][]float64{}}
	var spanError error
	if st.resample, spanError = domain.Resampler(points); spanError != nil || !st.fine(domain, points) {
		return nil, nil
	}
	var values []float64
	for _, clip := range camera.Spread(len(video.Clips), Openings) {
		for site, v := range st.atSites(clip) {
			if !slices.Contains(s.blind, site) {
				values = append(values, v)
			}
		}
	}
	const fewestValues = 16
	if len(values) < fewestValues {
		return nil, nil
	}
	slices.Sort(values)
	st.level = values[len(values)/2]
	if st.size = math.Sqrt(stat.MomentAbout(2, values, st.level, nil)); !(st.size > 1e-9*math.Abs(st.level)) {
		return nil, nil
	}
	return st, nil
}

func measuredPoints(video *camera.Footage) []fem.Point {
	points := make([]fem.Point, len(video.Clips[0].Initial))
	for i := range min(len(points), len(video.Points)) {
		points[i] = video.Points[i]
	}
	return points
}

// fine reports whether the points are as close as the sites, or else whether half of them would give nearly the same field.
func (st *starts) fine(domain *statfem.Domain, points []fem.Point) bool {
	if domain.Mesh == nil || len(points) >= st.sites.count {
		return true
	}
	half, err := domain.Resampler(everyOther(points))
	if err != nil {
		return false
	}
	var change, size float64
	for _, clip := range camera.Spread(len(st.video.Clips), 8) {
		all := st.atSites(clip)
		change += math.Pow(floats.Distance(all, st.sites.read(half(everyOther(st.video.Clips[clip].Initial))), 2), 2)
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

// unknowns returns a clip's first field and rate as the space's unknowns. The rate may be nil. Neither may be changed.
func (st *starts) unknowns(clip int) (initial, rate []float64) {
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

func (st *starts) atSites(clip int) []float64 {
	initial, _ := st.unknowns(clip)
	return st.sites.read(initial)
}

// encoding returns what the encoder should read from a clip's first frame.
func (st *starts) encoding(clip int) []float64 {
	values := st.atSites(clip)
	for i, v := range values {
		values[i] = (v - st.level) / st.size
	}
	for _, site := range st.sites.blind {
		values[site] = 0
	}
	return values
}

// sample returns the encodings of up to count clips, a row for each.
func (st *starts) sample(count int) dense.Matrix {
	clips := camera.Spread(len(st.video.Clips), count)
	values := dense.New(len(clips), st.sites.count)
	for i, clip := range clips {
		copy(values.Row(i), st.encoding(clip))
	}
	return values
}
