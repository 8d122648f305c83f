package kalman

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/fieldtwin/fieldtwin/internal/dense"
)

func randomMatrix(random *rand.Rand, rows, cols int, scale float64) Matrix {
	m := dense.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = scale * random.NormFloat64()
	}
	return m
}

func randomCov(random *rand.Rand, side, rank int) Matrix {
	root := randomMatrix(random, side, rank, 0.5)
	return dense.Product(root, root.Transposed())
}

// blockDynamics is linear with a block-diagonal F, and can pass itself off as nonlinear.
type blockDynamics struct {
	Transition
	linear bool
}

func (d blockDynamics) Linear() bool { return d.linear }

func (d blockDynamics) Step(_ context.Context, mean []float64, _, _ float64) (Transition, error) {
	dense.MulVec(mean, d.F.Full(), slices.Clone(mean))
	return d.Transition, nil
}

// randomProblem has a singular Q, a repeated time, an empty row and scattered missing readings.
func randomProblem(seed uint64, sizes []int, rows int) (Model, Matrix) {
	random := rand.New(rand.NewPCG(seed, 1))
	const sensors = 3
	move, noise := dense.NewBlocks(sizes), dense.NewBlocks(sizes)
	for _, block := range move.All {
		block.CopyFrom(randomMatrix(random, block.Rows, block.Rows, 0.5/math.Sqrt(float64(block.Rows))))
	}
	for _, block := range noise.All {
		block.CopyFrom(randomCov(random, block.Rows, (block.Rows+1)/2))
	}
	n := move.Side()
	m := Model{
		Dynamics: blockDynamics{Transition{move, noise}, true},
		Prior:    State{Mean: randomMatrix(random, 1, n, 1).Data, Cov: randomCov(random, n, n)},
		Sensors:  Sensors{Readout{C: randomMatrix(random, sensors, n, 1), Shift: []float64{1, 0, -2}}, []float64{0.1, 0.5, 0.02}},
	}
	readings := randomMatrix(random, rows, sensors, 1)
	for row := range rows {
		m.Times = append(m.Times, float64(row))
		if random.IntN(2) == 0 {
			readings.Set(row, random.IntN(sensors), math.NaN())
		}
	}
	m.Times[2] = m.Times[1]
	readings.Slice(4, 5, 0, sensors).Fill(math.NaN())
	return m, readings
}

// jointGaussian conditions the Gaussian of all states at once on the readings, with gonum alone.
func jointGaussian(m Model, readings Matrix) (mean *mat.VecDense, cov *mat.Dense, logLikelihood float64, gradient []float64) {
	n, rows := len(m.Prior.Mean), readings.Rows
	asGonum := func(a Matrix) *mat.Dense { return mat.NewDense(a.Rows, a.Cols, a.Clone().Data) }
	block := func(a *mat.Dense, i, j int) *mat.Dense { return a.Slice(i*n, (i+1)*n, j*n, (j+1)*n).(*mat.Dense) }
	dynamics := m.Dynamics.(blockDynamics)
	// states = spread · shocks, where the first shock is the prior.
	spread, shocks, start := mat.NewDense(n*rows, n*rows, nil), mat.NewDense(n*rows, n*rows, nil), mat.NewVecDense(n*rows, nil)
	block(shocks, 0, 0).Copy(asGonum(m.Prior.Cov))
	copy(start.RawVector().Data, m.Prior.Mean)
	var look, miss, noise []float64
	for i := range rows {
		move := asGonum(dense.Identity(n))
		block(spread, i, i).Copy(move)
		if m.gap(i) > 0 {
			move = asGonum(dynamics.F.Full())
			block(shocks, i, i).Copy(asGonum(dynamics.Q.Full()))
		}
		for j := range i {
			block(spread, i, j).Mul(move, mat.DenseCopyOf(block(spread, i-1, j)))
		}
		for sensor, v := range readings.Row(i) {
			if !math.IsNaN(v) {
				row := make([]float64, n*rows)
				copy(row[i*n:], m.Sensors.C.Row(sensor))
				look, miss, noise = append(look, row...), append(miss, v-m.Sensors.Shift[sensor]), append(noise, m.Sensors.Noise[sensor])
			}
		}
	}
	mean, cov = new(mat.VecDense), new(mat.Dense)
	mean.MulVec(spread, start)
	cov.Product(spread, shocks, spread.T())
	c := mat.NewDense(len(miss), n*rows, look)
	var expected, pull, shift mat.VecDense
	var s, inverse, cross, shrink mat.Dense
	expected.MulVec(c, mean)
	cross.Mul(cov, c.T())
	s.Mul(c, &cross)
	s.Add(&s, mat.NewDiagDense(len(noise), noise))
	normal, _ := distmv.NewNormal(expected.RawVector().Data, mat.NewSymDense(len(miss), s.RawMatrix().Data), nil)
	logLikelihood, gradient = normal.LogProb(miss), normal.ScoreInput(nil, miss)
	if err := inverse.Inverse(&s); err != nil {
		panic(err)
	}
	pull.SubVec(mat.NewVecDense(len(miss), miss), &expected)
	pull.MulVec(&inverse, mat.VecDenseCopyOf(&pull))
	shift.MulVec(&cross, &pull)
	mean.AddVec(mean, &shift)
	shrink.Product(&cross, &inverse, cross.T())
	cov.Sub(cov, &shrink)
	return mean, cov, logLikelihood, gradient
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-8*(1+math.Abs(want))) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func TestSmootherEqualsJointGaussian(t *testing.T) {
	for seed, sizes := range [][]int{{5}, {1, 1, 1, 1}, {1, 2, 2, 3}} {
		m, readings := randomProblem(uint64(seed), sizes, 8)
		n := len(m.Prior.Mean)
		mean, cov, logLikelihood, gradient := jointGaussian(m, readings)
		want := Want{Gradient: dense.New(readings.Rows, readings.Cols), Cross: true}
		visited := make([]bool, readings.Rows)
		want.Visit = func(s Smoothed) {
			visited[s.Row] = true
			for i := range n {
				near(t, "mean", s.Mean[i], mean.AtVec(s.Row*n+i))
				for j := range n {
					near(t, "covariance", s.Cov.At(i, j), cov.At(s.Row*n+i, s.Row*n+j))
					if s.Row+1 < readings.Rows {
						near(t, "cross covariance", s.Cross.At(i, j), cov.At((s.Row+1)*n+i, s.Row*n+j))
					}
				}
			}
		}
		out, err := Smooth(t.Context(), m, readings, want)
		if err != nil || slices.Contains(visited, false) {
			t.Fatalf("visited %v: %v", visited, err)
		}
		near(t, "log-likelihood", out.LogLikelihood, logLikelihood)
		fromInnovations := 0.0
		for i, v := range out.Innovation {
			fromInnovations -= (v*v/out.Variance[i] + math.Log(2*math.Pi*out.Variance[i])) / 2
		}
		near(t, "log-likelihood from the innovations", fromInnovations, logLikelihood)
		for i, v := range readings.Data {
			if !math.IsNaN(v) {
				near(t, "gradient", want.Gradient.Data[i], gradient[0])
				gradient = gradient[1:]
			}
		}
	}
}

// summary is every row's smoothed mean and variance at the sensors.
func summary(t *testing.T, m Model, readings Matrix) []float64 {
	t.Helper()
	out := dense.New(readings.Rows, 2*readings.Cols)
	_, err := Smooth(t.Context(), m, readings, Want{Cov: true, Visit: func(s Smoothed) {
		m.Sensors.Mean(out.Row(s.Row), s.Mean)
		m.Sensors.Variance(out.Row(s.Row)[readings.Cols:], s.Cov, s.Scratch)
	}})
	if err != nil {
		t.Fatal(err)
	}
	return out.Data
}

func TestCheckpointedSpansEqualOneSpan(t *testing.T) {
	m, readings := randomProblem(4, []int{40}, 500)
	whole := m
	whole.Dynamics = blockDynamics{m.Dynamics.(blockDynamics).Transition, false}
	if spanLength(&m, nil) > readings.Rows/3 || spanLength(&whole, nil) != readings.Rows {
		t.Fatalf("spans of %d and %d rows do not compare the two paths", spanLength(&m, nil), spanLength(&whole, nil))
	}
	if !slices.Equal(summary(t, m, readings), summary(t, whole, readings)) {
		t.Error("the results differ")
	}
}

func TestSharedGainsChangeNothing(t *testing.T) {
	m, readings := randomProblem(5, []int{2, 4}, 12)
	shared, err := m.ShareGains(t.Context(), readings)
	if err != nil {
		t.Fatal(err)
	}
	other := readings.Clone()
	other.Scale(2)
	other.Slice(7, 8, 0, other.Cols).Fill(math.NaN())
	for _, record := range []Matrix{readings, other} {
		if !slices.Equal(summary(t, shared, record), summary(t, m, record)) {
			t.Error("shared gains gave another result")
		}
	}
}

func TestFilterContinuesFromItsLastState(t *testing.T) {
	m, readings := randomProblem(6, []int{4}, 9)
	run := func(m Model, from, to int) Filtered {
		m.Times = m.Times[from:to]
		out, err := Filter(t.Context(), m, readings.Slice(from, to, 0, readings.Cols))
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	whole, head := run(m, 0, 9), run(m, 0, 5)
	m.Prior = head.Last
	tail := run(m, 4, 9) // row 4 is empty
	near(t, "log-likelihood", head.LogLikelihood+tail.LogLikelihood, whole.LogLikelihood)
	if !slices.Equal(tail.Last.Mean, whole.Last.Mean) || !slices.Equal(tail.Last.Cov.Data, whole.Last.Cov.Data) {
		t.Error("the last states differ")
	}
}

func TestSamplesHaveThePredictedSpread(t *testing.T) {
	m, readings := randomProblem(7, []int{3}, 5)
	readings.Fill(math.NaN())
	predicted, err := Filter(t.Context(), m, readings)
	if err != nil {
		t.Fatal(err)
	}
	const draws = 4000
	random, square := rand.New(rand.NewPCG(1, 2)), make([]float64, 3)
	for range draws {
		err := Sample(t.Context(), m, random, func(row int, state []float64) {
			for i := 0; row == 4 && i < 3; i++ {
				miss := state[i] - predicted.Last.Mean[i]
				square[i] += miss * miss / draws
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, v := range square {
		if ratio := v / predicted.Last.Cov.At(i, i); math.Abs(ratio-1) > 0.1 {
			t.Errorf("entry %d has %.2f times its predicted variance", i, ratio)
		}
	}
}

func TestBlowUpAndCancelAreErrors(t *testing.T) {
	m, readings := randomProblem(8, []int{2}, 6)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Smooth(cancelled, m, readings, Want{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled pass returned %v", err)
	}
	m.Dynamics = Linear{F: dense.Diagonal([]float64{1e200, 1}), Q: dense.Identity(2)}
	if _, err := Filter(t.Context(), m, readings); err == nil || !strings.Contains(err.Error(), "t = 1") {
		t.Errorf("a blow-up returned %v", err)
	}
}

func TestReadoutVarianceOnManyRows(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 1))
	readout, cov := Readout{C: randomMatrix(random, 200, 120, 1)}, randomCov(random, 110, 110)
	got, c := make([]float64, 200), readout.C.Slice(0, 200, 0, 110)
	readout.Variance(got, cov, new(Matrix))
	want := dense.Product(dense.Product(c, cov), c.Transposed())
	for i, variance := range got {
		near(t, "variance", variance, want.At(i, i))
	}
}
