package camera

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

const side = 16

// filmed is noisy footage of a brightness that depends on the column and the frame.
func filmed(seed uint64, light func(column, frame int) float64) *Footage {
	random, frames, times := rand.New(rand.NewPCG(seed, 0)), make([][]float32, 30), make([]float64, 30)
	for frame := range frames {
		times[frame] = float64(frame)
		for pixel := range side * side {
			frames[frame] = append(frames[frame], float32(light(pixel%side, frame)+0.1*random.NormFloat64()))
		}
	}
	return FromFloats(Picture{side, side, 1}, []Clip{{Times: times}}, [][][]float32{frames})
}

// blocks reads the mean of each of some equal blocks of a frame.
type blocks struct {
	Camera
	sites int
	of    func(pixel int) int
}

func (b blocks) Read(_ context.Context, footage *Footage, clip int) (*Reading, error) {
	r, pixels := NewReading(len(footage.Clips[clip].Times), b.sites), make([]float32, footage.Size())
	clear(r.Values.Data)
	for frame := range r.Values.Rows {
		footage.Read(pixels, clip, frame)
		for i, v := range pixels {
			r.Values.Row(frame)[b.of(i)] += float64(v) * float64(b.sites) / float64(len(pixels))
		}
	}
	return r, nil
}

func (b blocks) Render(_ context.Context, dst []float32, values, _ []float64) error {
	for i := range dst {
		dst[i] = float32(values[b.of(i)])
	}
	return nil
}

func kindOf(view View, c Camera, refusal error) Kind {
	return Kind{
		View: view, Suits: func(*statfem.Domain, Response) bool { return true },
		Offer: func(context.Context, *Footage, *statfem.Domain, Response) (*Offer, error) {
			return &Offer{Camera: c}, refusal
		},
	}
}

func TestTheSimplestCameraThatExplainsTheFootageIsChosen(t *testing.T) {
	footage := filmed(1, func(column, frame int) float64 { return math.Sin(float64(column+frame) / 2) })
	kinds := []Kind{
		kindOf(Brightness, blocks{sites: side * side / 2, of: func(pixel int) int { return pixel % (side * side / 2) }}, nil),
		kindOf(Brightness, blocks{sites: side, of: func(pixel int) int { return pixel % side }}, nil),
		kindOf(Outline, blocks{sites: side, of: func(pixel int) int { return pixel / side }}, nil),
		kindOf(Network, nil, Declined("nothing stands out")),
	}
	best, err := Choose(t.Context(), kinds, Spec{}, footage, nil)
	if err != nil || best.Camera.(blocks).sites != side || math.Abs(best.Score.Misfit/0.1-1) > 0.08 || best.Score.Unexplained > 0.01 {
		t.Errorf("chose %+v, %v", best, err)
	}
	if rows, err := Choose(t.Context(), kinds, Spec{View: Outline}, footage, nil); err != nil || rows.Score.Unexplained < 0.9 {
		t.Errorf("a camera that reads rows gave %+v, %v", rows, err)
	}
	if _, err := Choose(t.Context(), kinds, Spec{View: Network}, footage, nil); !errors.Is(err, Declined("nothing stands out")) {
		t.Errorf("a camera that declines gave %v", err)
	}
}

func TestMotionIsToldFromNoise(t *testing.T) {
	for seed := range uint64(20) {
		wall := func(column, _ int) float64 { return math.Sin(float64(column)) }
		faint := func(column, frame int) float64 { return wall(column, 0) + 0.05*math.Sin(float64(column+frame)/3) }
		if still, moving := filmed(seed, wall).Moves(), filmed(seed, faint).Moves(); still || !moving {
			t.Errorf("seed %d: a wall moves: %t; a ripple of half the noise moves: %t", seed, still, moving)
		}
	}
}
