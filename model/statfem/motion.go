package statfem

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/pdes"
)

// motion is how the mean of a linear equation's coordinates moves, without the offsets and the noise.
type motion struct {
	affine
	key     string
	problem *pdes.Problem
	carrier func() *carrier
}

// motions keeps the latest few. Most steps of a fit change only a noise level or an instrument's error, and need no new one.
type motions struct {
	sync.Mutex
	latest []*motion
}

// motionEntries bounds the entries of the kept motions together. A carrier holds some thirty times as many.
const motionEntries, mostMotions = 1 << 18, 8

// loadMotion returns the System's motion. reduced overwrites dst with reduce·E⁻¹·forces.
func (s *System) loadMotion(reduced func(dst, forces dense.Matrix)) *motion {
	d, kept := s.Domain, &s.Domain.bases.motions
	size, usual := s.coordinates-len(s.Setting.Offsets), roundGap(s.Setting.Gap)
	key := fmt.Sprintf("%v %v %v %v %v", s.Setting.Params, d.cycles, size, s.onNodes, usual)
	for _, w := range s.nodal.swings {
		key += fmt.Sprint(" ", w.stiffness, w.fade)
	}
	kept.Lock()
	var m *motion
	if i := slices.IndexFunc(kept.latest, func(m *motion) bool { return m.key == key && m.problem == d.Problem }); i >= 0 {
		m = kept.latest[i]
	}
	kept.Unlock()
	if m == nil {
		law := s.findMotion(size, reduced)
		m = &motion{law, key, d.Problem, sync.OnceValue(func() *carrier { return newCarrier(law, usual) })}
	}
	kept.Lock()
	defer kept.Unlock()
	kept.latest = slices.Insert(slices.DeleteFunc(kept.latest, func(other *motion) bool { return other == m }), 0, m)
	kept.latest = slices.Delete(kept.latest, min(len(kept.latest), mostMotions, motionEntries/(size*size)), len(kept.latest))
	return m
}

func (s *System) findMotion(size int, reduced func(dst, forces dense.Matrix)) affine {
	d, expand := s.Domain, s.expand().Packed()
	law := affine{move: dense.New(size, size), shift: make([]float64, size), drive: dense.New(size, s.fringe.Cols)}
	forces, scratch := dense.New(expand.Rows, size), make([]float64, expand.Rows*max(size, s.fringe.Cols))
	s.nodal.linearForce(forces, expand, s.nodal.A, scratch)
	reduced(law.move, forces)
	if !s.onNodes {
		forces.Resize(expand.Rows, 1)
		s.nodal.affineForce(forces.Data, s.fixed, scratch)
		reduced(column(law.shift), forces)
	}
	if s.fringe.Cols > 0 {
		forces.Resize(expand.Rows, s.fringe.Cols)
		s.nodal.linearForce(forces, s.fringe, s.nodal.A, scratch)
		_, top, _ := d.split(forces)
		top.AddScaled(1, dense.From(top.Rows, top.Cols, s.course.Loads.Dense()))
		for _, held := range d.held {
			clear(top.Row(held.index))
		}
		reduced(law.drive, forces)
	}
	return law
}
