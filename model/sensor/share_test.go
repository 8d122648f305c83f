package sensor

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/model/statfem"
	"github.com/fieldtwin/fieldtwin/pdes"
)

func TestClipsThatShareGainsKeepTheirOwnLikelihoods(t *testing.T) {
	d := testbed.Must(statfem.NewDomain(statfem.Physics{
		PDE: "heat", Params: map[string]pdes.Value{"diffusivity": {Number: 0.1}}, Mesh: &statfem.MeshSpec{Interval: []float64{0, 1}, Elements: 8},
	}, nil))(t)
	m, random := Model{}, rand.New(rand.NewPCG(1, 2))
	for i := range 4 {
		m.Sensors, m.Clips = append(m.Sensors, Sensor{Probe: statfem.Probe{At: fem.Point{float64(i) / 3}}, Site: true}), append(m.Clips, Clip{})
		for row := range 6 + i {
			m.Clips[i].AddRow(float64(i + row + row/(9-i)))
			for site := range 4 - row/4*i/2 {
				m.Clips[i].Add(site, random.NormFloat64(), 1)
			}
		}
	}
	f, h, err := m.prepare(d)
	if err != nil {
		t.Fatal(err)
	}
	h = f.guess(h)
	all, apart := stage{views: f.record.views(f.record.times)}, 0.0
	for i := range all.views {
		apart += f.try(t.Context(), h, stage{views: all.views[i : i+1]})
	}
	if together := f.try(t.Context(), h, all); !f.mayShare(h, all) || !(math.Abs(together-apart) < 1e-9*math.Abs(apart)) {
		t.Errorf("the clips give %g together, and %g apart", together, apart)
	}
}
