package sensor

import (
	"context"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Effort is planned in floating-point operations, never in seconds, so that a result does not depend on the machine's load.
const (
	scanWork   = 2e8  // for one run of the filter in the scan for peaks, which makes hundreds
	mendWork   = 1e9  // for one run in the choice of terms
	climbWork  = 3e11 // for the climb on the whole record, which always gets a few steps
	refitWork  = 2e11 // for the refits of one check together, which always get one step each
	scanRows   = 400  // are kept for the scan whatever they cost
	scanRank   = 40   // and so are these states
	stageRatio = 12   // between the rows of one stage and the next
)

// stage is a version of the problem: some stretches of the record, and perhaps fewer modes.
type stage struct {
	views   []view
	maxRank int
	// leastProcess, if above the rig's forcing, replaces it.
	leastProcess float64
	// scoredFrom is the first row whose readings count. Those before it only lead up to it.
	scoredFrom int
}

func (s stage) assemble(ctx context.Context, d *statfem.Domain, rig Rig) (*Instrument, error) {
	if own := rig.Setting.MaxRank; own == 0 || s.maxRank > 0 && s.maxRank < own {
		rig.Setting.MaxRank = s.maxRank
	}
	rig.Setting.Process = max(rig.Setting.Process, s.leastProcess)
	return rig.assemble(ctx, d)
}

func (s stage) steps() (count int) {
	for _, v := range s.views {
		count += len(v.steps)
	}
	return count
}

func (s stage) readings() (count float64) {
	for _, v := range s.views {
		for _, step := range v.steps {
			count += float64(step.end - step.first)
		}
	}
	return count
}

// workload estimates the cost of filtering.
type workload struct {
	rank, readings, nodes     float64 // readings is for one row
	coupled, nonlinear, timed bool
}

func (f *fitter) measureWork(ctx context.Context, h hypothesis) (workload, error) {
	in, err := h.rig.assemble(ctx, h.domain)
	if err != nil {
		return workload{}, err
	}
	d, rank := h.domain, in.System.Rank()
	w := workload{
		rank: float64(rank), readings: float64(len(f.record.value)) / float64(len(f.record.times)),
		nodes: float64(d.Order() * d.Problem.Size), coupled: true, nonlinear: !d.Linear(), timed: d.Timed(),
	}
	if start := f.record.times[0]; d.Linear() {
		if step, err := in.System.Step(ctx, in.System.PriorAt(start, nil, nil).Mean, start, start+f.gap); err == nil {
			w.coupled = len(step.F.Data) > 4*rank
		}
	}
	return w, nil
}

// row is the cost of one row at a rank.
func (w workload) row(rank float64) float64 {
	const overhead, substeps = 4e4, 10
	cost := overhead + 6*w.readings*rank*(rank+min(w.readings, MostAtOnce))
	if w.timed { // its formulas are evaluated at every row
		cost += overhead
	}
	switch {
	case w.nonlinear:
		cost += substeps * (overhead + 10*rank*rank*rank + 2*w.nodes*rank*rank)
	case w.coupled:
		cost += 4 * rank * rank * rank
	}
	return cost
}

// pass is the cost of building the system and filtering these rows, at a rank.
func (w workload) pass(rows int, rank float64) float64 {
	return float64(rows)*w.row(rank) + 10*w.nodes*rank*rank
}

// cost is that of one run of the filter on a stage.
func (f *fitter) cost(s stage) float64 {
	rank := f.work.rank
	if s.maxRank > 0 {
		rank = min(rank, float64(s.maxRank))
	}
	return f.work.pass(int(float64(s.steps())/math.Ceil(max(f.work.readings, 1)/MostAtOnce)), rank)
}

// onNodes reports whether a linear equation is stepped on a large mesh, where its leading modes do nearly as well for far less.
func (f *fitter) onNodes() bool {
	return f.domain.Linear() && f.domain.Order()*f.domain.Problem.Size > statfem.DenseLimit
}

// coarseStages returns the versions on which the search begins, cheapest first. A small problem has none.
func (f *fitter) coarseStages() (stages []stage) {
	w, total := f.work, len(f.record.times)
	if w.pass(total, w.rank) < 2*scanWork {
		return nil
	}
	rows := min(total, max(scanRows, int(scanWork/w.row(w.rank))))
	if 2*rows > total {
		rows = total
	}
	rank, least := w.rank, float64(scanRank*max(f.domain.Dim(), 1))
	for rank > least && w.pass(rows, rank) > scanWork {
		rank--
	}
	if rank < 0.8*w.rank {
		stages = append(stages, stage{views: f.excerpt(rows), maxRank: int(rank)})
		rows *= 3
	}
	modes := 0
	if f.onNodes() {
		modes = statfem.RankLimit
	}
	for ; 2*rows <= total; rows *= stageRatio {
		stages = append(stages, stage{views: f.excerpt(rows), maxRank: modes})
	}
	if modes > 0 {
		stages = append(stages, stage{views: f.whole.views, maxRank: modes})
	}
	return stages
}

// softened puts versions of a stage with more forcing before it. Where the user has fixed the
// forcing at little or none, the peak at the true speed is otherwise too narrow to be found.
func (f *fitter) softened(h hypothesis, first stage) (stages []stage) {
	given := f.domain.Physics.Noise.Process
	if given == nil || !h.seeksSpeed() {
		return nil
	}
	for process := f.forcingGuess(); process > 3**given && len(stages) < 4; process /= 10 {
		first.leastProcess = process
		stages = append(stages, first)
	}
	return stages
}

// excerpt picks about this many rows: whole clips if they are short enough, or else the liveliest stretch, which shows
// what is fast, and, where a long gap costs no more than a short one, rows from all over, which show what is slow.
func (f *fitter) excerpt(rows int) (views []view) {
	r := f.record
	for clip := 0; clip < len(r.clips) && r.first[clip+1] <= rows; clip++ {
		views = f.whole.views[:clip+1]
	}
	total := r.first[1]
	switch {
	case views != nil:
		return views
	case f.domain.Physics.Scheme != statfem.Exact || total < 8*rows:
		return []view{f.liveliest(rows)}
	}
	rows /= 2
	return []view{f.liveliest(rows), r.view(f.steady, 0, total, total/rows)}
}

// liveliest returns the first clip's stretch of this many rows in which the readings vary most. It favours
// the first, which starts where the record does, and takes no other if the state there is known.
func (f *fitter) liveliest(rows int) view {
	best, most := 0, math.Inf(-1)
	for first := 0; !startsKnown(f.domain, f.record.clips[0]) && first+rows <= f.record.first[1]; first += max(rows/2, 1) {
		variation := 0.0
		for sensor, column := range f.columns[:min(len(f.columns), mostOwn)] {
			from, _ := slices.BinarySearch(column, int32(f.record.starts[first]))
			to, _ := slices.BinarySearch(column, int32(f.record.starts[first+rows]))
			if all := f.surveys[sensor].scatter; all > 0 {
				variation += math.Sqrt(f.survey(column[from:to], f.screened).scatter / all)
			}
		}
		if variation > 1.2*most {
			best, most = first, variation
		}
	}
	return f.record.view(f.steady, best, best+rows, 1)
}

// affordable is how many times a budget pays for a cost, within limits.
func affordable(budget, cost float64, least, most int) int {
	return int(min(max(budget/cost, float64(least)), float64(most)))
}

// steadied moves jittery times, by a thousandth of a step at most, onto a grid. That
// leaves few different gaps, each of which costs every run of the filter a matrix exponential.
func (f *fitter) steadied() []float64 {
	const fewGaps, gridBits = 16, 9
	times, gaps := f.record.times, map[float32]bool{}
	for i := 1; i < len(times) && len(gaps) <= fewGaps; i++ {
		gaps[float32(max(times[i]-times[i-1], 0))] = true
	}
	if len(gaps) <= fewGaps {
		return times
	}
	grid, steady := math.Ldexp(1, math.Ilogb(f.gap)-gridBits), make([]float64, len(times))
	for i, time := range times {
		if steady[i] = times[0] + grid*math.Round((time-times[0])/grid); i > 0 && time > times[i-1] && time-times[i-1] < f.gap/8 {
			return times // the grid would be coarse beside this gap, as it is early in a record whose gaps grow
		}
	}
	return steady
}
