package infer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/stats"
)

const (
	// openReach is the half-width along an axis past which a number counts as
	// not determined: the ends of its interval are then a factor of nine apart.
	openReach = 1.1
	// rivalDrop is how far below the best another peak may lie and still belong in a 90% interval: ln 9.
	rivalDrop = 2.2

	fromPrior = "the data do not determine it; the interval comes from its prior"
)

// Posterior is a normal belief about some parameters, at the best peak of their likelihood. It never changes.
//
// It is normal in each parameter's position: the logarithm of a Log parameter, and asinh(value/Scale)
// of another. A small distance between positions is therefore a relative change.
type Posterior struct {
	axes       []searchAxis
	at, values []float64
	// curvatureCov is what the model alone implies of the positions. cov allows for what it gets wrong too.
	curvatureCov, cov *mat.SymDense
	open              []string // why the data leave each number open although its interval is narrow, if they do
	rivals            [][]float64
	logLikelihood     float64
	readings          int
}

// NewPosterior wraps the peak that another optimiser found. values and cov follow parameters, in their own units.
// readings counts the independent numbers behind the fit.
func NewPosterior(parameters []Parameter, values []float64, cov [][]float64, logLikelihood float64, readings int) (*Posterior, error) {
	n := len(parameters)
	if len(values) != n || len(cov) != n || !dense.Finite(values) {
		return nil, fmt.Errorf("%d parameters need as many finite values and rows of covariance, not %v and %d", n, values, len(cov))
	}
	axes, err := newSearchAxes(parameters, func(_ []float64, j int, _ Parameter) float64 { return cmp.Or(math.Abs(values[j]), 1) })
	if err != nil {
		return nil, err
	}
	p := &Posterior{axes: axes, at: positions(axes, values), values: slices.Clone(values), open: make([]string, n), logLikelihood: logLikelihood, readings: readings}
	if n == 0 {
		return p, nil
	}
	p.cov = mat.NewSymDense(n, nil)
	for j, a := range axes {
		if len(cov[j]) != n || !dense.Finite(cov[j]) || cov[j][j] < 0 {
			return nil, fmt.Errorf("the covariance of %s is %v", a.Name, cov[j])
		}
		for k := range j + 1 {
			p.cov.SetSym(j, k, cov[j][k]/a.stretch(p.at[j])/axes[k].stretch(p.at[k]))
		}
		// What is left of the precision once the prior's is taken out.
		fromData := (1 - cov[j][j]/(a.PriorSD*a.PriorSD)) / p.cov.At(j, j)
		if a.PriorSD > 0 && fromData*openReach*openReach < stats.Band90*stats.Band90 {
			p.open[j] = fromPrior
		}
	}
	p.curvatureCov = p.cov
	return p, nil
}

// Parameters returns the parameters with the fitted values as their guesses, as a Local search on data that have changed a little wants them.
func (p *Posterior) Parameters() []Parameter {
	parameters := make([]Parameter, len(p.axes))
	for j, a := range p.axes {
		parameters[j] = a.Parameter
		parameters[j].Start = p.values[j]
	}
	return parameters
}

// Peak returns the fitted values, in the order of Parameters.
func (p *Posterior) Peak() []float64 { return slices.Clone(p.values) }

// Values returns the fitted values by name.
func (p *Posterior) Values() Values { return p.named(p.values) }

func (p *Posterior) named(values []float64) Values {
	named := make(Values, len(values))
	for j, a := range p.axes {
		named[a.Name] = values[j]
	}
	return named
}

// Cov returns the covariance of Peak, in the parameters' own units.
func (p *Posterior) Cov() [][]float64 {
	cov := make([][]float64, len(p.axes))
	for j, a := range p.axes {
		for k, b := range p.axes {
			cov[j] = append(cov[j], p.cov.At(j, k)*a.stretch(p.at[j])*b.stretch(p.at[k]))
		}
	}
	return cov
}

// LogLikelihood is that at the peak.
func (p *Posterior) LogLikelihood() float64 { return p.logLikelihood }

// Readings counts the numbers behind the fit.
func (p *Posterior) Readings() int { return p.readings }

// Has reports whether there is a parameter of this name. The methods that take a name need one that there is.
func (p *Posterior) Has(name string) bool { return p.index(name) >= 0 }

func (p *Posterior) index(name string) int {
	return slices.IndexFunc(p.axes, func(a searchAxis) bool { return a.Name == name })
}

// Spread is the standard deviation of a parameter's position.
func (p *Posterior) Spread(name string) float64 {
	j := p.index(name)
	return math.Sqrt(p.cov.At(j, j))
}

// Distance returns how far another posterior puts a parameter from this one, and that posterior's spread, both as this one's positions.
func (p *Posterior) Distance(other *Posterior, name string) (distance, spread float64) {
	j, k := p.index(name), other.index(name)
	a := p.axes[j]
	there := a.position(min(max(other.values[k], a.Min), a.Max))
	return there - p.at[j], other.Spread(name) * other.axes[k].stretch(other.at[k]) / a.stretch(there)
}

func (p *Posterior) quantile() float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(max(p.readings-len(p.axes), 1))}.Quantile(0.95)
}

// Estimates returns every Estimate, in the order of Parameters.
func (p *Posterior) Estimates() []Estimate {
	estimates := make([]Estimate, len(p.axes))
	for j, a := range p.axes {
		estimates[j] = p.Estimate(a.Name)
	}
	return estimates
}

// Estimate gives a parameter's interval, which holds its rivals, and says whether the likelihood alone determines it.
func (p *Posterior) Estimate(name string) Estimate {
	j := p.index(name)
	a, value, reach := p.axes[j], p.values[j], p.quantile()*p.Spread(name)
	e := Estimate{Estimate: value, Lower: min(value, a.value(p.at[j]-reach)), Upper: max(value, a.value(p.at[j]+reach))}
	rivals := p.Rivals(name)
	for _, rival := range rivals {
		e.Lower, e.Upper = min(e.Lower, rival), max(e.Upper, rival)
	}
	switch {
	case len(rivals) > 0:
		e.Note = fmt.Sprintf("the data do not determine it: %.4g fits about as well; give bounds that leave one of them", rivals[0])
	case p.open[j] != "":
		e.Note = p.open[j]
	case !(reach <= openReach):
		e.Note = "the data do not determine it: very different values fit about as well; fix another parameter, or record a run in which it matters more"
	case e.Lower <= a.Min && a.Min != 0 || e.Upper >= a.Max && a.Max != 0:
		// Zero is a bound of nature's, as for a damping. Any other stands in for what the data did not say.
		e.Note = "its interval reaches a bound, so the data may want a value beyond it; widen the bounds"
	default:
		e.Determined = true
		if value == a.Min || value == a.Max {
			e.Note = "the estimate lies on a bound"
		} else if near, far := min(math.Abs(e.Lower), math.Abs(e.Upper)), max(-e.Lower, e.Upper); e.Lower*e.Upper <= 0 || far > near*math.Exp(2*openReach) {
			e.Note = "the data show only that it is small; use the interval, and not the estimate"
		}
	}
	return e
}

// WithRival returns the posterior with another peak, whose log posterior is lower by drop. One that is clearly worse is left out.
func (p *Posterior) WithRival(values []float64, drop float64) *Posterior {
	// Where the model understates the variance by some factor, it overstates differences in log likelihood by as much.
	inflation := 1.0
	for j, a := range p.axes {
		if !a.Noise {
			inflation = max(inflation, p.cov.At(j, j)/p.curvatureCov.At(j, j))
		}
	}
	if !(drop < rivalDrop*inflation) {
		return p
	}
	with := *p
	with.rivals = append(slices.Clone(p.rivals), slices.Clone(values))
	return &with
}

// RivalPeaks returns all the values at each other peak that fits about as well, in the order of Parameters.
func (p *Posterior) RivalPeaks() [][]float64 { return slices.Clone(p.rivals) }

// WithoutRivals returns the posterior of the best peak alone.
func (p *Posterior) WithoutRivals() *Posterior {
	alone := *p
	alone.rivals = nil
	return &alone
}

// Rivals returns a parameter's values at the other peaks that fit about as well, where those lie clear of its interval.
func (p *Posterior) Rivals(name string) (values []float64) {
	j := p.index(name)
	for _, rival := range p.rivals {
		if math.Abs(positions(p.axes, rival)[j]-p.at[j]) > 2*p.quantile()*p.Spread(name) {
			values = append(values, rival[j])
		}
	}
	return values
}

// Shift is one standard deviation of an error that moves some parameters together, as distances between positions.
type Shift map[string]float64

// Widened returns the posterior with independent errors added, which its likelihood could not see.
func (p *Posterior) Widened(errors ...Shift) *Posterior {
	if len(p.axes) == 0 {
		return p
	}
	wide := *p
	wide.cov = mat.NewSymDense(len(p.axes), nil)
	wide.cov.CopySym(p.cov)
	for _, shift := range errors {
		moved := mat.NewVecDense(len(p.axes), nil)
		for j, a := range p.axes {
			moved.SetVec(j, shift[a.Name])
		}
		wide.cov.SymRankOne(wide.cov, 1, moved)
	}
	return &wide
}

// Deviations returns the values with the named parameters moved by one standard deviation, in each of their independent
// directions. The squares of the changes that they make to any smooth result add up to its variance.
// A parameter that the data leave open moves no further than one that is barely determined.
func (p *Posterior) Deviations(names []string) (moved []Values) {
	var picked []int
	for _, name := range names {
		if p.Spread(name) > 0 {
			picked = append(picked, p.index(name))
		}
	}
	root := stats.Directions(p.Cov(), picked)
	for direction := range root.Rows {
		values := slices.Clone(p.values)
		for i, j := range picked {
			a := p.axes[j]
			step := root.At(direction, i) * min(p.Spread(a.Name), openReach/stats.Band90)
			if a.clamp(p.at[j]+step) == p.at[j] { // it lies on a bound, and can only move the other way
				step = -step
			}
			values[j] = a.value(p.at[j] + step)
		}
		moved = append(moved, p.named(values))
	}
	return moved
}
