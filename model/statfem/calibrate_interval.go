package statfem

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldtwin/fieldtwin/internal/stats"
)

const (
	// openReach is the half-width along an axis past which a number counts as
	// not determined: the ends of its interval are then a factor of nine apart.
	openReach = 1.1
	// flatInformation keeps the information invertible where the data say nothing.
	flatInformation = 1e-4
	// rivalDrop is how far below the best another peak may lie and still belong in a 90% interval.
	rivalDrop = 2.2
)

func (l *landscape) summarise(best *climber, rivals []*climber) *Fit {
	p := len(l.axes)
	fit := &Fit{
		Values: l.values(best.at), Estimates: make([]Estimate, p), Cov: make([][]float64, p),
		LogLikelihood: best.logLikelihood, Readings: best.count, axes: l.axes,
		spread: make([]float64, p), reach: make([]float64, p), rivals: make([][]float64, p),
	}
	if p == 0 {
		return fit
	}
	cov := invertInformation(best.slope.information, best.slope.prior)
	alone := invertInformation(best.slope.information, make([]float64, p))
	inflation := sandwichInflation(cov, best.slope.blocks)
	quantile := distuv.StudentsT{Sigma: 1, Nu: float64(max(best.count-p, 1))}.Quantile(0.95)
	for j, a := range l.axes {
		fit.spread[j] = math.Sqrt(cov.At(j, j))
		fit.Estimates[j] = Estimate{Estimate: fit.Values[j], Lower: fit.Values[j], Upper: fit.Values[j], Determined: true}
		fit.widen(j, quantile*inflation[j]*fit.spread[j])
		e := &fit.Estimates[j]
		if a.PriorSD > 0 && quantile*inflation[j]*math.Sqrt(alone.At(j, j)) > openReach {
			e.Determined, e.Note = false, "the data do not determine it; the interval comes from its prior"
		}
		if e.Determined && (best.at[j] <= a.low || best.at[j] >= a.high) {
			e.Note = "the estimate lies on a bound"
		}
		for _, rival := range rivals {
			if best.height-rival.height < rivalDrop*inflation[j]*inflation[j] && math.Abs(rival.at[j]-best.at[j]) > 2*fit.reach[j] {
				fit.rivals[j] = append(fit.rivals[j], a.value(rival.at[j]))
				fit.admitRival(j, a.value(rival.at[j]))
			}
		}
		fit.Cov[j] = make([]float64, p)
		for k, b := range l.axes {
			fit.Cov[j][k] = cov.At(j, k) * inflation[j] * inflation[k] * a.stretch(best.at[j]) * b.stretch(best.at[k])
		}
	}
	return fit
}

// widen makes an interval reach at least this far along its axis on both sides of the estimate.
func (f *Fit) widen(j int, reach float64) {
	a, e := f.axes[j], &f.Estimates[j]
	at := a.position(e.Estimate)
	f.reach[j] = max(f.reach[j], reach)
	e.Lower, e.Upper = min(e.Lower, a.value(at-reach)), max(e.Upper, a.value(at+reach))
	if reach > openReach && e.Determined {
		e.Determined, e.Note = false, "the data do not determine it: very different values fit about as well"
	}
}

func (f *Fit) admitRival(j int, value float64) {
	e := &f.Estimates[j]
	e.Lower, e.Upper = min(e.Lower, value), max(e.Upper, value)
	e.Determined, e.Note = false, fmt.Sprintf("the data do not determine it: %.4g fits about as well", value)
}

// allowFor widens the intervals as if innovations with this lag-one autocorrelation were fewer, independent ones.
func (f *Fit) allowFor(autocorrelation float64) {
	memory := min(max(autocorrelation, 0), 0.9999)
	for j, sd := range f.spread {
		f.widen(j, stats.Band90*sd*math.Sqrt((1+memory)/(1-memory)))
	}
}

// deviations returns copies of the values in which the first count are moved by one
// standard deviation of their intervals, along each of count independent directions.
func (f *Fit) deviations(count int) (moved [][]float64) {
	first := make([]int, count)
	for j := range first {
		first[j] = j
	}
	root := stats.Directions(f.Cov, first)
	for direction := range root.Rows {
		values := slices.Clone(f.Values)
		for j, a := range f.axes[:count] {
			values[j] = a.value(a.position(values[j]) + root.At(direction, j)*min(f.reach[j], openReach)/stats.Band90)
		}
		moved = append(moved, values)
	}
	return moved
}

// invertInformation works on the correlation form, as the entries span many powers of ten.
func invertInformation(information *mat.SymDense, prior []float64) *mat.SymDense {
	p := len(prior)
	size := make([]float64, p)
	scaled := mat.NewSymDense(p, nil)
	for j := range p {
		size[j] = math.Sqrt(information.At(j, j) + prior[j] + flatInformation)
		for k := range j {
			scaled.SetSym(j, k, information.At(j, k)/(size[j]*size[k]))
		}
		scaled.SetSym(j, j, 1+1e-12)
	}
	cov := mat.NewSymDense(p, nil)
	var factor mat.Cholesky
	inverted := factor.Factorize(scaled) && factor.InverseTo(cov) == nil
	for j := range p {
		for k := range j + 1 {
			switch {
			case inverted:
				cov.SetSym(j, k, cov.At(j, k)/(size[j]*size[k]))
			case j == k:
				cov.SetSym(j, j, 1/flatInformation)
			default:
				cov.SetSym(j, k, 0)
			}
		}
	}
	return cov
}

// sandwichInflation compares how far the stretches of the record pull each
// estimate with how far they would under the model. Autocorrelated or
// heavy-tailed innovations pull further, and widen the interval by that factor.
func sandwichInflation(cov *mat.SymDense, blocks [][]float64) []float64 {
	p := cov.SymmetricDim()
	inflation := make([]float64, p)
	for j := range p {
		var sum, squares float64
		for _, score := range blocks {
			var pull float64
			for k := range p {
				pull += cov.At(j, k) * score[k]
			}
			sum += pull
			squares += pull * pull
		}
		inflation[j] = 1
		if ratio := (squares - sum*sum/float64(len(blocks))) / cov.At(j, j); ratio > 1 && !math.IsInf(ratio, 1) {
			inflation[j] = math.Sqrt(ratio)
		}
	}
	return inflation
}
