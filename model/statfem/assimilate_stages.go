package statfem

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// Effort is planned in floating-point operations, never in seconds, so that a result does not depend on the machine's load.
const (
	scanWork   = 2e8 // for one run of the filter in the scan for peaks, which makes hundreds
	scanRows   = 400 // are kept for the scan whatever they cost
	scanRank   = 40  // and so are these states
	stageRatio = 12  // between the rows of one stage and the next
)

// stage is a version of the problem: some stretches of the record, and perhaps fewer modes.
type stage struct {
	parts   []Record
	maxRank int
	// leastProcess, if above the rig's forcing, replaces it.
	leastProcess float64
}

func wholeStage(r Record) stage { return stage{parts: []Record{r}} }

func (s stage) evaluator(d *Domain, t tuning) Evaluator {
	return func(ctx context.Context, values []float64) (innovation, variance []float64, err error) {
		rig := t.at(values)
		rig.Setting.MaxRank, rig.Setting.Process = s.maxRank, max(rig.Setting.Process, s.leastProcess)
		model, _, err := rig.Model(ctx, d, nil)
		if err != nil {
			return nil, nil, err
		}
		for _, part := range s.parts {
			model.Times = part.Times
			filtered, err := kalman.Filter(ctx, model, part.Readings)
			if err != nil || len(s.parts) == 1 {
				return filtered.Innovation, filtered.Variance, err
			}
			innovation, variance = append(innovation, filtered.Innovation...), append(variance, filtered.Variance...)
		}
		return innovation, variance, nil
	}
}

// workload estimates the cost of filtering.
type workload struct {
	rank, sensors, nodes float64
	coupled, nonlinear   bool
}

func (a *assimilation) measureWork(ctx context.Context, rig Rig) (workload, error) {
	d := a.domain
	model, system, err := rig.Model(ctx, d, nil)
	if err != nil {
		return workload{}, err
	}
	w := workload{rank: float64(system.Rank()), sensors: float64(len(a.used)), nodes: float64(d.nodalSize()), coupled: true, nonlinear: !d.Linear()}
	if d.Linear() {
		if step, err := system.Step(ctx, model.Prior.Mean, 0, a.gap); err == nil {
			w.coupled = len(step.F.Data) > 4*system.Rank()
		}
	}
	return w, nil
}

// row is the cost of one row at a rank.
func (w workload) row(rank float64) float64 {
	const overhead, substeps = 4e4, 10
	cost := overhead + 6*w.sensors*rank*(rank+w.sensors)
	switch {
	case w.nonlinear:
		cost += substeps * (overhead + 10*rank*rank*rank + 2*w.nodes*rank*rank)
	case w.coupled:
		cost += 4 * rank * rank * rank
	}
	return cost
}

// pass is the cost of building the whole system and filtering these rows.
func (w workload) pass(rows int) float64 {
	return float64(rows)*w.row(w.rank) + 10*w.nodes*w.rank*w.rank
}

// coarseStages returns the versions on which the search begins, cheapest first. A small problem has none.
func (a *assimilation) coarseStages() (stages []stage) {
	w, total := a.work, len(a.Times)
	if w.pass(total) < 2*scanWork {
		return nil
	}
	rows := min(total, max(scanRows, int(scanWork/w.row(w.rank))))
	if 2*rows > total {
		rows = total
	}
	rank, least := w.rank, float64(scanRank*max(a.domain.Dim(), 1))
	for rank > least && float64(rows)*w.row(rank)+10*w.nodes*rank*rank > scanWork {
		rank--
	}
	if rank < 0.8*w.rank {
		stages = append(stages, stage{parts: a.excerpt(rows), maxRank: int(rank)})
		rows *= 3
	}
	modes := 0
	if a.domain.large() && a.domain.Linear() {
		modes = RankLimit
	}
	for ; 2*rows <= total; rows *= stageRatio {
		stages = append(stages, stage{parts: a.excerpt(rows), maxRank: modes})
	}
	if modes > 0 {
		stages = append(stages, stage{parts: []Record{a.steady}, maxRank: modes})
	}
	return stages
}

// softened puts versions of a stage with more forcing before it. Where the user has fixed the
// forcing at little or none, the peak at the true speed is otherwise too narrow to be found.
func (a *assimilation) softened(t tuning, first stage) (stages []stage) {
	given := a.domain.Physics.Noise.Process
	if given == nil || !t.seeksSpeed() {
		return nil
	}
	for process := a.forcingGuess(a.sensorKinds()[0]); process > 3**given && len(stages) < 4; process /= 10 {
		first.leastProcess = process
		stages = append(stages, first)
	}
	return stages
}

// excerpt picks about this many rows: the liveliest stretch, which shows what is fast, and,
// where a long gap costs no more than a short one, rows from all over, which show what is slow.
func (a *assimilation) excerpt(rows int) []Record {
	total := len(a.Times)
	if a.domain.Physics.Scheme != Exact || total < 8*rows {
		return []Record{a.liveliest(rows)}
	}
	rows /= 2
	thin := Record{a.Sensors, make([]float64, rows), kalman.NewMatrix(rows, len(a.Sensors))}
	for i := range rows {
		thin.Times[i] = a.steady.Times[i*(total/rows)]
		copy(thin.Readings.Row(i), a.Readings.Row(i*(total/rows)))
	}
	return []Record{a.liveliest(rows), thin}
}

// liveliest returns the stretch of this many rows in which the readings vary most. It favours the first, which starts where the record does.
func (a *assimilation) liveliest(rows int) Record {
	var best Record
	most := math.Inf(-1)
	for first := 0; first+rows <= len(a.Times); first += max(rows/2, 1) {
		part, variation := a.steady.rows(first, first+rows), 0.0
		for _, sensor := range a.used {
			if all := a.surveys[sensor].scatter; all > 0 {
				variation += math.Sqrt(surveySensor(part, sensor).scatter / all)
			}
		}
		if variation > 1.2*most {
			best, most = part, variation
		}
	}
	return best
}

// affordable is how many times a budget pays for a cost, within limits.
func affordable(budget, cost float64, least, most int) int {
	return int(min(max(budget/cost, float64(least)), float64(most)))
}

// steadied moves jittery times, by a thousandth of a step at most, onto a grid. That
// leaves few different gaps, each of which costs every run of the filter a matrix exponential.
func (a *assimilation) steadied() Record {
	const fewGaps, gridBits = 16, 9
	gaps := map[float64]bool{}
	for i := 1; i < len(a.Times) && len(gaps) <= fewGaps; i++ {
		gaps[roundGap(a.Times[i]-a.Times[i-1])] = true
	}
	if len(gaps) <= fewGaps {
		return a.Record
	}
	grid, times := math.Ldexp(1, math.Ilogb(a.gap)-gridBits), make([]float64, len(a.Times))
	for i, time := range a.Times {
		times[i] = grid * math.Round((time-a.Times[0])/grid)
	}
	return Record{a.Sensors, times, a.Readings}
}
