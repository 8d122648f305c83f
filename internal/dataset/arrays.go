package dataset

import (
	"bufio"
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/npz"
)

func (u *upload) readNPY() (*Dataset, error) {
	return u.readArrays(nil, func() (*npz.Array, error) { return npz.Open(bufio.NewReaderSize(u.stream(), 1<<16), u.length) })
}

func (u *upload) readNPZ(archive npz.Archive) (*Dataset, error) {
	names, frames := sortedKeys(archive), "frames"
	if len(names) == 1 {
		frames = names[0]
	}
	if archive[frames] == nil {
		return nil, refuse("there is no array named frames; the arrays are %s", listed(names))
	}
	unused := slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains([]string{frames, "t", "lengths", "x", "initial", "initial_rate"}, name)
	})
	if len(unused) > 0 {
		u.note("these arrays were left out: %s", listed(unused))
	}
	return u.readArrays(archive, func() (*npz.Array, error) { return archive.Open(frames) })
}

func (u *upload) readArrays(archive npz.Archive, open func() (*npz.Array, error)) (*Dataset, error) {
	times, err := u.readNumbers(archive, "t", MaxFrames)
	if err != nil {
		return nil, err
	}
	stack, err := newStack(open, times.shape)
	if err != nil {
		return nil, err
	}
	if stack.lengths, err = u.readLengths(archive, stack); err != nil {
		return nil, err
	}
	f, err := stack.newFilm(u)
	if err != nil {
		return nil, err
	}
	if err := f.planArrays(stack, times); err != nil {
		return nil, err
	}
	if err := f.readInitial(archive); err != nil {
		return nil, err
	}
	if err := stack.copyTo(f); err != nil {
		return nil, err
	}
	return f.finish(0)
}

// numbers is an array beside the frames. Both fields are nil when the file lacks it.
type numbers struct {
	shape  []int
	values []float64
}

func (u *upload) readNumbers(archive npz.Archive, name string, limit int) (numbers, error) {
	if archive[name] == nil {
		return numbers{}, nil
	}
	array, err := archive.Open(name)
	if err != nil {
		return numbers{}, refuse("array %s: %v", name, err)
	}
	if array.Len() > limit {
		return numbers{}, tooLarge("array %s may have at most %d numbers, and its shape is %v", name, limit, array.Shape)
	}
	if _, err := u.reserve("array "+name, 8*float64(array.Len())); err != nil {
		return numbers{}, err
	}
	values, err := array.Floats()
	if err != nil {
		return numbers{}, refuse("array %s: %v", name, err)
	}
	if name == "t" && array.Type.Kind == 'f' && array.Type.Size == 4 {
		// The float32 nearest to 0.01 meant 0.01, and steps should not vary by its rounding.
		for i, v := range values {
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
		}
	}
	return numbers{array.Shape, values}, nil
}

func (n numbers) hasShape(shape ...int) bool { return n.values != nil && slices.Equal(n.shape, shape) }

func (n numbers) checkFinite(name string) error {
	if i := slices.IndexFunc(n.values, func(v float64) bool { return !usable(v) }); i >= 0 {
		return refuse("array %s holds %g at element %d", name, n.values[i], i)
	}
	return nil
}

func (u *upload) readLengths(archive npz.Archive, s *stack) ([]int, error) {
	given, err := u.readNumbers(archive, "lengths", MaxFrames)
	if err != nil {
		return nil, err
	}
	if given.values != nil && len(given.values) != s.clips {
		return nil, refuse("array lengths has shape %v, but frames has %d clips", given.shape, s.clips)
	}
	lengths := slices.Repeat([]int{s.frames}, s.clips)
	for i, length := range given.values {
		if length != math.Trunc(length) || length < 1 || length > float64(s.frames) {
			return nil, refuse("lengths[%d] is %g, and must be a whole number from 1 to %d", i, length, s.frames)
		}
		lengths[i] = int(length)
	}
	return lengths, nil
}

func (f *film) planArrays(s *stack, t numbers) error {
	own, stride := t.values != nil, 0
	switch {
	case !own:
		if err := f.needDT("the file has no array t"); err != nil {
			return err
		}
		t.values = evenTimes(s.frames, *f.meta.DT)
	case t.hasShape(s.clips, s.frames):
		stride = s.frames
	case !t.hasShape(s.frames) && !t.hasShape(1, s.frames) && !t.hasShape(s.frames, 1):
		return refuse("array t has shape %v, but frames has %d clips of %d frames: t must be [%[3]d] or [%[2]d %[3]d]", t.shape, s.clips, s.frames)
	}
	clips := make([][]float64, s.clips)
	for i := range clips {
		clips[i] = t.values[i*stride:][:s.lengths[i]]
		bad := firstNotIncreasing(clips[i])
		if bad >= 0 && (f.meta.DT == nil || f.meta.Window != nil) {
			return refuse("array t must increase, but frame %d of clip %d is at %g", bad, i, clips[i][bad])
		}
		if bad >= 0 {
			clips[i] = evenTimes(s.lengths[i], 1)
		}
	}
	return f.plan(clips, own)
}

func (f *film) readInitial(archive npz.Archive) error {
	switch {
	case archive["initial"] == nil && archive["initial_rate"] != nil:
		return refuse("array initial_rate needs the array initial")
	case archive["initial"] == nil && archive["x"] != nil:
		f.note("array x was left out, as there is no array initial")
		return nil
	case archive["initial"] == nil:
		return nil
	case slices.Max(f.first) > 0:
		return fault.Invalid("meta.window", "leaves out the first frame, at which the array initial was measured")
	}
	if err := f.readPoints(archive); err != nil {
		return err
	}
	if err := f.readField(archive, "initial", func(c *Clip, values []float64) { c.Initial = values }); err != nil {
		return err
	}
	return f.readField(archive, "initial_rate", func(c *Clip, values []float64) { c.InitialRate = values })
}

func (f *film) readPoints(archive npz.Archive) error {
	x, err := f.readNumbers(archive, "x", 2*MaxNodes)
	if x.values == nil {
		return err
	}
	switch n := len(x.values); {
	case n > 0 && (x.hasShape(n) || x.hasShape(n, 1)):
		f.video.Dim = 1
	case n > 0 && x.hasShape(n/2, 2):
		f.video.Dim = 2
	default:
		return refuse("array x has shape %v, and must be [n] or [n 2]", x.shape)
	}
	f.video.X = make([][2]float64, len(x.values)/f.video.Dim)
	for i := range f.video.X {
		copy(f.video.X[i][:f.video.Dim], x.values[i*f.video.Dim:])
	}
	return x.checkFinite("x")
}

func (f *film) readField(archive npz.Archive, name string, set func(*Clip, []float64)) error {
	field, err := f.readNumbers(archive, name, MaxCells)
	if field.values == nil {
		return err
	}
	// With no x, the values are an equation's variables, and initial says how many there are.
	clips := len(f.video.Clips)
	n := cmp.Or(len(f.video.X), len(f.video.Clips[0].Initial), len(field.values)/clips, 1)
	if !field.hasShape(clips, n) && (len(field.values) != clips*n || len(field.shape) > 1 || min(clips, n) > 1) {
		return refuse("array %s has shape %v, and must be [%d %d]: a row for each clip, and a column for each point of x", name, field.shape, clips, n)
	}
	for i := range clips {
		set(&f.video.Clips[i], field.values[i*n:][:n:n])
	}
	return field.checkFinite(name)
}
