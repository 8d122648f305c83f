package mapping

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// lens reduces a frame's sites to their parts along the smoothest modes, so that the filter's cost follows the modes
// and not the pixels. What is left out is finer than the field that is kept, and could only be misread.
type lens struct {
	sites   []statfem.Probe
	weights []float64 // that make the sites' noise equal
	clips   []Clip
	// masks are the distinct sets of sites that are seen, and maskOf has each frame's.
	masks  [][]bool
	maskOf [][]int
	like   []int

	lock  sync.Mutex
	focus *focus
}

// focus is a lens for one number of modes.
type focus struct {
	modes int
	// basis has the modes at the sites, weighted, one a row.
	basis dense.Matrix
	// whiteners has one for each mask. It takes the basis's products with a frame to independent readings.
	whiteners []dense.Matrix
	// noise is the least that a site has.
	noise float64
	// reads has each mask's readings as functions of the uncertain coordinates. They depend on the mesh alone.
	mesh  *fem.Mesh
	reads []dense.Matrix
}

func newLens(sites []statfem.Probe, variances []float64, clips []Clip) *lens {
	l := &lens{sites: sites, clips: clips, weights: slices.Repeat([]float64{1}, len(sites))}
	for i, v := range variances {
		l.weights[i] = math.Sqrt(slices.Min(variances) / v)
	}
	known := map[string]int{}
	for i, clip := range clips {
		own := make([]int, len(clip.Times))
		for frame := range own {
			mask, key := make([]bool, len(sites)), make([]byte, len(sites))
			for k, v := range clip.Values.Row(frame) {
				if mask[k] = !math.IsNaN(v); mask[k] {
					key[k] = 1
				}
			}
			if _, found := known[string(key)]; !found {
				known[string(key)], l.masks = len(l.masks), append(l.masks, mask)
			}
			own[frame] = known[string(key)]
		}
		l.maskOf, l.like = append(l.maskOf, own), append(l.like, i)
		for earlier := range i {
			if slices.Equal(l.maskOf[earlier], own) && timedAlike(clips[earlier].Times, clip.Times) {
				l.like[i] = earlier
				break
			}
		}
	}
	return l
}

func timedAlike(a, b []float64) bool {
	for i := 1; i < len(a); i++ {
		if gap := a[i] - a[i-1]; math.Abs(b[i]-b[i-1]-gap) > 1e-6*gap {
			return false
		}
	}
	return true
}

// newFocus reads a fifth fewer coordinates than the field keeps, since meshes disagree on which the last few modes are.
func (l *lens) newFocus(ctx context.Context, readout kalman.Readout, rank, modes int) (*focus, error) {
	count := rank - rank/5
	if _, err := memory.Reserve(ctx, "frames in which different pixels are missing", 8*float64(len(l.masks)*count*(count+rank))); err != nil {
		return nil, err
	}
	f := &focus{modes: modes, basis: masked(readout.C.Slice(0, len(l.sites), 0, count), nil, l.weights).Transposed()}
	for k := range count {
		if mode := f.basis.Row(k); slices.ContainsFunc(mode, func(v float64) bool { return v != 0 }) {
			dense.From(1, len(mode), mode).Scale(1 / math.Sqrt(kernel.Dot(mode, mode)))
		}
	}
	atSites := f.basis.Transposed()
	for _, mask := range l.masks {
		f.whiteners = append(f.whiteners, whitener(dense.Product(f.basis, masked(atSites, mask, nil))))
	}
	f.noise = l.noiseBeyond(f)
	return f, nil
}

// noiseBeyond is the standard deviation of a site's noise, from the changes between frames that are finer than the modes.
// It takes the quieter frames, in which the field has least part in those, and is zero if the modes leave too few sites over.
func (l *lens) noiseBeyond(f *focus) float64 {
	var levels []float64
	change, parts := make([]float64, len(l.sites)), make([]float64, f.basis.Rows)
	for i, clip := range l.clips {
		for frame, mask := range l.maskOf[i][1:] {
			if mask != l.maskOf[i][frame] {
				continue
			}
			whitened, seen := make([]float64, f.whiteners[mask].Rows), 0
			for k := range change {
				if change[k] = 0; l.masks[mask][k] {
					change[k], seen = (clip.Values.At(frame+1, k)-clip.Values.At(frame, k))*l.weights[k], seen+1
				}
			}
			dense.MulVec(parts, f.basis, change)
			dense.MulVec(whitened, f.whiteners[mask], parts)
			if free := seen - len(whitened); 2*free > len(whitened) {
				levels = append(levels, max(0, kernel.Dot(change, change)-kernel.Dot(whitened, whitened))/float64(2*free))
			}
		}
	}
	if len(levels) == 0 {
		return 0
	}
	slices.Sort(levels)
	return math.Sqrt(levels[len(levels)/4])
}

// masked copies a matrix with the rows of unseen sites cleared, and the others weighted if there are weights.
func masked(m dense.Matrix, mask []bool, weights []float64) dense.Matrix {
	m = m.Clone()
	for i := range m.Rows {
		if mask != nil && !mask[i] {
			clear(m.Row(i))
		} else if weights != nil {
			m.Slice(i, i+1, 0, m.Cols).Scale(weights[i])
		}
	}
	return m
}

// whitener returns w with w·gram·wᵀ = I. It passes over each mode that the smoother ones all but give at the sites that are seen. Each had a norm of 1 at all sites.
func whitener(gram dense.Matrix) dense.Matrix {
	const novel = 1e-3
	n, kept := gram.Rows, 0
	w, images, shares := dense.New(n, n), dense.New(n, n), make([]float64, n)
	for k := range n {
		row, image := w.Row(kept), images.Row(kept)
		clear(row)
		row[k] = 1
		copy(image, gram.Row(k))
		for j := range kept {
			shares[j] = images.At(j, k)
			kernel.Axpy(-shares[j], w.Row(j), row)
			kernel.Axpy(-shares[j], images.Row(j), image)
		}
		if left := image[k]; left > novel {
			w.Slice(kept, kept+1, 0, n).Scale(1 / math.Sqrt(left))
			images.Slice(kept, kept+1, 0, n).Scale(1 / math.Sqrt(left))
			kept++
		}
	}
	return w.Slice(0, kept, 0, n)
}

// observers returns one for each clip.
func (l *lens) observers(ctx context.Context, system *statfem.System, modes int, noise float64) ([]kalman.Observer, error) {
	readout, err := system.Observe(l.sites)
	if err != nil {
		return nil, err
	}
	if readout.Turns {
		return nil, fault.Invalid("reads", "a map needs a camera that reads the fields in proportion")
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.focus == nil || l.focus.modes != modes {
		if l.focus, err = l.newFocus(ctx, readout, system.Rank(), modes); err != nil {
			return nil, err
		}
	}
	if l.focus.mesh != system.Domain.Mesh {
		f := *l.focus
		f.mesh, f.reads = system.Domain.Mesh, nil
		for i, mask := range l.masks {
			seen := masked(readout.C.Slice(0, len(l.sites), 0, system.Rank()), mask, l.weights)
			f.reads = append(f.reads, dense.Product(f.whiteners[i], dense.Product(f.basis, seen)))
		}
		l.focus = &f
	}
	observers := make([]kalman.Observer, len(l.clips))
	for i := range observers {
		observers[i] = viewer{l, l.focus, readout, i, max(noise, l.focus.noise)}
	}
	return observers, nil
}

// limits returns the number of readings that the first states take up, and the least noise.
func (l *lens) limits() (count int, noise float64) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, masks := range l.maskOf {
		count += l.focus.whiteners[masks[0]].Rows
	}
	return count, l.focus.noise
}

// viewer shows the filter one clip through a lens.
type viewer struct {
	lens    *lens
	focus   *focus
	readout kalman.Readout
	clip    int
	noise   float64
}

func (v viewer) Observe(row int, mean []float64, o *kalman.Observation) {
	l, f := v.lens, v.focus
	mask := l.maskOf[v.clip][row]
	misses, parts := make([]float64, len(l.sites)), make([]float64, f.basis.Rows)
	v.readout.Mean(misses, mean)
	for i, value := range l.clips[v.clip].Values.Row(row) {
		if misses[i] = (value - misses[i]) * l.weights[i]; math.IsNaN(value) {
			misses[i] = 0
		}
	}
	dense.MulVec(parts, f.basis, misses)
	count := f.whiteners[mask].Rows
	o.Kept = count > 0 && o.C.Rows == count && &o.C.Data[0] == &f.reads[mask].Data[0]
	o.C, o.Miss, o.Seen, o.Noise = f.reads[mask], slices.Grow(o.Miss[:0], count)[:count], o.Seen[:0], o.Noise[:0]
	dense.MulVec(o.Miss, f.whiteners[mask], parts)
	for i := range count {
		o.Seen, o.Noise = append(o.Seen, mask*f.basis.Rows+i), append(o.Noise, v.noise*v.noise)
	}
}

// seesNear reports whether any frame shows a site within a distance of a point.
func (l *lens) seesNear(at fem.Point, distance float64) bool {
	for i, site := range l.sites {
		if math.Hypot(site.At[0]-at[0], site.At[1]-at[1]) <= distance && slices.ContainsFunc(l.masks, func(mask []bool) bool { return mask[i] }) {
			return true
		}
	}
	return false
}
