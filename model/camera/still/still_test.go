package still

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"gonum.org/v1/gonum/mat"
)

func TestQuantileMatchesSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 40; n++ {
		values := make([]float64, n)
		for i := range values {
			values[i] = float64(rng.IntN(9))
		}
		sorted, share := slices.Sorted(slices.Values(values)), rng.Float64()
		if got, want := Quantile(values, share), sorted[int(math.Round(share*float64(n-1)))]; got != want {
			t.Errorf("%.2f of %v is %g", share, sorted, got)
		}
	}
}

func TestNormalMatchesDenseAlgebra(t *testing.T) {
	const rows, size = 12, 5
	rng, normal := rand.New(rand.NewPCG(1, 1)), Normal{Size: size}
	a, b := mat.NewDense(rows, size, nil), mat.NewVecDense(rows, nil)
	for i := range rows {
		for j := range size {
			a.Set(i, j, rng.NormFloat64())
		}
		b.SetVec(i, rng.NormFloat64())
		normal.Add(a.RawRowView(i), b.AtVec(i), 1)
	}
	var want mat.VecDense
	var gram, covariance mat.Dense
	gram.Mul(a.T(), a)
	if want.SolveVec(a, b) != nil || covariance.Inverse(&gram) != nil {
		t.Fatal("the problem is singular")
	}
	got := normal.Solve()
	for i := range size {
		var unit [MostUnknowns]float64
		unit[i] = 1
		if math.Abs(got[i]-want.AtVec(i)) > 1e-12 || math.Abs(normal.Variance(unit)-covariance.At(i, i)) > 1e-12 {
			t.Errorf("unknown %d is %g with variance %g, want %g and %g", i, got[i], normal.Variance(unit), want.AtVec(i), covariance.At(i, i))
		}
	}
}

func TestCostsSurviveManyOutliers(t *testing.T) {
	var costs Costs
	for range 1000 {
		costs.Add(1e6)
	}
	if want := 1000 * 4.5 * math.Log(1+1e6/9); math.Abs(costs.Sum()/want-1) > 1e-12 {
		t.Errorf("got %g, want %g", costs.Sum(), want)
	}
}

func painted(width, height int, at func(x, y float64) float64) Image {
	m := NewMap(camera.Picture{Width: width, Height: height})
	for p := range m.Pix {
		m.Pix[p] = float32(at(float64(p%width), float64(p/width)))
	}
	return m
}

func TestCropIsExactOnAQuadratic(t *testing.T) {
	bowl := func(x, y float64) float64 { return x*x - x*y + 2*y }
	part := NewMap(camera.Picture{Width: 12, Height: 4})
	painted(12, 10, bowl).Crop(part, 1.3, 2.6)
	for p, v := range part.Pix {
		x, y := 1.3+float64(p%part.Width), 2.6+float64(p/part.Width)
		if x < 10 && math.Abs(float64(v)-bowl(x, y)) > 1e-4 || Missing(v) != (x > 11.5) {
			t.Errorf("at %g, %g: got %g, want %g", x, y, v, bowl(x, y))
		}
	}
}

// The shift is several times the pattern's finest detail, and a ninth of each frame is hidden.
func TestStageFindsLightAndShift(t *testing.T) {
	const side, count = 128, 16
	wall := func(x, y float64) float64 {
		return 100 + 15*math.Sin(x/9+math.Sin(y/7)) + 15*math.Cos(y/11+math.Sin(x/13)) + 10*math.Sin(x*1.1)*math.Sin(y*0.9)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	frames, truths := make([][]float32, count), make([][3]float64, count)
	for k := range frames {
		truths[k] = [3]float64{2.5 * rng.NormFloat64(), 2.5 * rng.NormFloat64(), 0.7 + 0.6*rng.Float64()}
		frames[k] = painted(side, side, func(x, y float64) float64 {
			if math.Abs(x-8*float64(k)) < side/18 {
				return 20
			}
			return truths[k][2]*wall(x-truths[k][0], y-truths[k][1]) + rng.NormFloat64()
		}).Pix
	}
	footage := camera.FromFloats(camera.Picture{Width: side, Height: side, Channels: 1}, []camera.Clip{{Times: make([]float64, count)}}, [][][]float32{frames})
	stage := testbed.Must(NewSurvey(t.Context(), footage))(t).Stage
	var first []float64
	for k, frame := range frames {
		found := make([]float64, stage.Conditions())
		if stage.measure(Image{footage.Picture, frame}, found); k == 0 {
			first = found
		}
		dx, dy := found[shiftX]-first[shiftX]-truths[k][0]+truths[0][0], found[shiftY]-first[shiftY]-truths[k][1]+truths[0][1]
		if gain := (1 + found[gains]) / (1 + first[gains]) / truths[k][2] * truths[0][2]; math.Hypot(dx, dy) > 0.05 || math.Abs(gain-1) > 0.003 {
			t.Errorf("frame %d: the shift is off by %.3f, %.3f, and the gain by a factor of %.4f", k, dx, dy, gain)
		}
	}
}
