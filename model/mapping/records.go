package mapping

import (
	"context"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// sharedGainBytes is the most that is spent on keeping the filter's gains from one pass to the next.
const sharedGainBytes = 192 << 20

// partsOfGap is how many steps are taken between two rows, since the gradient takes the state to be linear over each.
// A wave that is read twice a period then turns by π/4 in a step, which puts its share of the gradient 5% out and the peak
// nowhere else. Anything else is given at least 32 steps in which to change.
func partsOfGap(d *statfem.Domain, rows int) int {
	const fewestSteps, wave = 32, 4
	parts := (fewestSteps + rows - 1) / max(rows, 1)
	if d.Order() == 2 {
		return max(parts, wave)
	}
	return parts
}

// subdivided shows a record's readings at every parts-th row, and nothing between.
type subdivided struct {
	kalman.Observer
	parts int
}

func (s subdivided) Observe(row int, mean []float64, o *kalman.Observation) {
	if row%s.parts == 0 {
		s.Observer.Observe(row/s.parts, mean, o)
		return
	}
	o.Seen, o.Miss, o.Noise = o.Seen[:0], o.Miss[:0], o.Noise[:0]
}

func (r Record) subdivide(parts int) Record {
	if parts == 1 {
		return r
	}
	times := []float64{r.Model.Times[0]}
	for i, to := range r.Model.Times[1:] {
		for left := parts - 1; left >= 0; left-- {
			times = append(times, to-(to-r.Model.Times[i])*float64(left)/float64(parts))
		}
	}
	r.Model.Times, r.Observer = times, subdivided{r.Observer, parts}
	return r
}

// stated is the data at one trial, ready for any number of passes.
type stated struct {
	Trial
	system  *statfem.System
	records []Record
}

func state(ctx context.Context, data Data, trial Trial) (*stated, error) {
	system, records, err := data.Records(ctx, trial)
	if err != nil {
		return nil, err
	}
	room, sharing := sharedGainBytes, make([]bool, len(records))
	for i, r := range records {
		if !isDifferenced(data, trial.Domain) {
			records[i] = r.subdivide(partsOfGap(trial.Domain, len(r.Model.Times)))
		}
		if bytes := 8 * 4 * system.Rank() * system.Rank() * len(records[i].Model.Times); r.Like == i && bytes <= room {
			sharing[i], room = true, room-bytes
		}
	}
	err = cores.Each(len(records), func(i int) (err error) {
		if sharing[i] {
			records[i].Model, err = records[i].Model.ShareGainsOf(ctx, records[i].Observer)
		}
		return err
	})
	for i, r := range records {
		model := records[r.Like].Model
		model.Times, model.Prior.Mean = r.Model.Times, r.Model.Prior.Mean
		records[i].Model = model
	}
	return &stated{trial, system, records}, err
}

// filtered is the innovations of all records in turn.
type filtered struct {
	logLikelihood float64
	whitened      []float64
	firstReading  []int // of each record, and then the number of all
}

func (s *stated) filter(ctx context.Context) (out filtered, err error) {
	runs := make([]kalman.Filtered, len(s.records))
	err = cores.Each(len(runs), func(i int) (err error) {
		runs[i], err = s.records[i].Model.Filter(ctx, s.records[i].Observer)
		return err
	})
	out.firstReading = []int{0}
	for _, run := range runs {
		for k, miss := range run.Innovation {
			out.whitened = append(out.whitened, miss/math.Sqrt(run.Variance[k]))
		}
		out.logLikelihood, out.firstReading = out.logLikelihood+run.LogLikelihood, append(out.firstReading, len(out.whitened))
	}
	return out, err
}

func filter(ctx context.Context, data Data, trial Trial) (filtered, error) {
	s, err := state(ctx, data, trial)
	if err != nil {
		return filtered{}, err
	}
	return s.filter(ctx)
}
