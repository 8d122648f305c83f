package video

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fieldtwin/fieldtwin/fem"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/scene"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs/adapt"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/kvae"
	"github.com/fieldtwin/fieldtwin/model/sensor"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

var stirredRod = struct {
	sync.Once
	model  *Model
	domain *statfem.Domain
}{}

// rodModel is trained once for all the tests of forecasts.
func rodModel(t *testing.T) (*Model, *statfem.Domain) {
	stirredRod.Do(func() {
		stirredRod.domain = domainOf(t, rod(0.02, "diffusivity"))
		stirredRod.model, _ = train(t, kvae.Spec{Steps: 300}, Data{Footage: adapt.Footage(scene.StirredRod(0.05).Shoot(1, 30, 30).Measured(65).Video), Domain: stirredRod.domain})
	})
	if stirredRod.model == nil {
		t.Fatal("the model could not be trained")
	}
	return stirredRod.model, stirredRod.domain
}

func TestBandsCoverARandomlyForcedField(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	unseen := scene.StirredRod(0.05).Shoot(2, 40, 30)
	v := judge(forecast(t, m, Data{Footage: adapt.Footage(unseen.Video), Domain: d}, Query{Steps: 15}), d, unseen.Truth)
	atMost(t, "the smoothed band's distance from 90%", math.Abs(v.coveredSeen-0.9), 0.05)
	atMost(t, "the forecast band's distance from 90%", math.Abs(v.coveredAhead-0.9), 0.05)
}

func TestSampledFuturesFillTheBand(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	f := forecast(t, m, Data{Footage: adapt.Footage(scene.StirredRod(0.05).Shoot(2, 2, 10).Video), Domain: d}, Query{Steps: 5, Clip: 1})
	var ends []float64
	draw := f.Futures(t.Context(), 0)
	for i := range 800 {
		sample := testbed.Must(draw(i))(t)
		ends = append(ends, sample.At(5, 16))
	}
	mean, sd := stat.MeanStdDev(ends, nil)
	atMost(t, "the samples' shift", math.Abs(mean-f.Field[1].Mean.At(14, 16))/sd, 0.12)
	atMost(t, "the error in their spread", math.Abs(sd/f.Field[1].SD.At(14, 16)-1), 0.08)
}

func TestForecastFromAStateAloneFollowsTheEquation(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	initial := d.Problem.Space.Project(func(p fem.Point) float64 { return math.Sin(math.Pi * p[0]) })
	f := forecast(t, m, Data{Domain: d}, Query{Steps: 10, Step: 0.2, Initial: initial})
	exact := math.Exp(-m.Best.Rig.Setting.Params["diffusivity"] * math.Pi * math.Pi * 2)
	atMost(t, "the error at the end", math.Abs(f.Field[0].Mean.At(10, 16)/exact-1), 0.002)
	if f.Observed != 0 || f.Times[10] != 2 || !(f.Field[0].SD.At(0, 16) < f.Field[0].SD.At(10, 16)/10) {
		t.Errorf("%d observed rows, times %v", f.Observed, f.Times)
	}
}

func TestForecastRefusesBadDataAtItsField(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	query := Query{Steps: 1, FillGaps: true, Initial: make([]float64, d.Problem.Size)}
	outside := &Table{Sensors: []sensor.Sensor{{Name: "a", Probe: statfem.Probe{At: fem.Point{9}}}}, Times: []float64{0}, Readings: kalman.NewMatrix(1, 1)}
	for field, data := range map[string]Data{"dataset": {Domain: d, Footage: &camera.Footage{}}, "sensors": {Domain: d, Table: outside}} {
		_, err := m.Forecast(t.Context(), data, query)
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Field != field {
			t.Errorf("got %v, want a refusal of %s", err, field)
		}
	}
	if _, err := m.Forecast(t.Context(), Data{Domain: d, Table: &Table{}}, query); err != nil {
		t.Errorf("a table with no sensors gave %v", err)
	}
}

// A dropped frame is filled in, and a short clip is forecast to the end of a long one.
func TestMissingFramesAndUnequalClips(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	film := scene.StirredRod(0.05).Shoot(3, 2, 20)
	size := film.FrameSize()
	for i := range film.Clips {
		c := &film.Clips[i]
		c.Times, c.Pixels = slices.Delete(slices.Clone(c.Times), 8, 10), slices.Delete(c.Pixels, 8*size, 10*size)
	}
	film.Clips[1].Times, film.Clips[1].Pixels = film.Clips[1].Times[:12], film.Clips[1].Pixels[:12*size]
	for i := range film.Clips[1].Times { // filmed an hour later
		film.Clips[1].Times[i] += 3600
	}
	data := Data{Footage: adapt.Footage(film.Video), Domain: d}
	plain, filled := forecast(t, m, data, Query{Steps: 1}), forecast(t, m, data, Query{Steps: 1, FillGaps: true})
	if len(plain.Times) != 19 || len(filled.Times) != 21 || filled.Observed != 20 || math.Abs(filled.Times[9]-0.9) > 1e-12 {
		t.Fatalf("the times are %v, and filled %v", plain.Times, filled.Times)
	}
	atMost(t, "the change that filling makes to a filmed row", floats.Distance(plain.Field[0].Mean.Row(8), filled.Field[0].Mean.Row(10), 2), 1e-6)
	sd := func(clip, row int) float64 { return filled.Field[clip].SD.At(row, 16) }
	if !(sd(0, 9) > 1.5*sd(0, 11) && sd(1, 18) > 2*sd(0, 18)) {
		t.Errorf("the sd is %g in the gap, %g after it, and %g past the short clip's end", sd(0, 9), sd(0, 11), sd(1, 18))
	}
	if _, r := train(t, kvae.Spec{Steps: 20, Window: 8}, data); r.FramesTrained != 20*10*8 {
		t.Errorf("%d frames were trained", r.FramesTrained)
	}
}

func TestASavedModelFedFramesOneByOneAgreesWithTheForecast(t *testing.T) {
	slow(t)
	m, d := rodModel(t)
	file := fileOf(t, m)
	if _, err := Load(bytes.NewReader(bytes.Replace(file, []byte("model 2"), []byte("model 3"), 1)), d); err == nil {
		t.Error("a later format was read")
	}
	loaded, footage := testbed.Must(Load(bytes.NewReader(file), d))(t), adapt.Footage(scene.StirredRod(0.05).Shoot(2, 1, 10).Video)
	var clip sensor.Clip
	for frame, time := range footage.Clips[0].Times {
		clip.AddRow(time)
		for site, value := range testbed.Must(loaded.Read(t.Context(), footage.Excerpt(0, []int{frame}), 0))(t).Values.Row(0) {
			reading, variance := loaded.Best.Reading(value, 1)
			clip.Add(site, reading, variance)
		}
	}
	space := testbed.Must(loaded.Best.Rig.StateSpace(t.Context(), d, clip, nil))(t)
	field := make([]float64, d.Outputs())
	space.Readouts[0].Mean(field, testbed.Must(space.Model.Filter(t.Context(), space.Observer))(t).Last.Mean)
	atMost(t, "the difference", floats.Distance(field, forecast(t, m, Data{Footage: footage, Domain: d}, Query{}).Field[0].Mean.Row(9), 2), 1e-5)
	if _, err := loaded.Read(t.Context(), adapt.Footage(scene.Pulse(1, 1).Shoot(1, 1, 2).Video), 0); err == nil || !strings.Contains(err.Error(), "32×8") {
		t.Errorf("frames of another size gave %v", err)
	}
}

// The camera shows heat as darkness, so that the sensors have to turn the sign round as well.
func TestSensorsOrSparseStartsFixScaleAndSign(t *testing.T) {
	slow(t)
	film, d := scene.StirredRod(0.05).Shoot(1, 1, 100), domainOf(t, rod(0.05))
	truth := film.Truth[0]
	film.Truth[0] = func(x, y, t float64) float64 { return -300 * truth(x, y, t) }
	table := &Table{Sensors: []sensor.Sensor{{Name: "a", Probe: statfem.Probe{At: fem.Point{0.3}}}, {Name: "b", Probe: statfem.Probe{At: fem.Point{0.7}}}}, Readings: kalman.NewMatrix(10, 2)}
	for row := range 10 {
		at := film.Clips[0].Times[10*row]
		table.Times = append(table.Times, at)
		copy(table.Readings.Row(row), []float64{film.Truth[0](0.3, 0, at), film.Truth[0](0.7, 0, at)})
	}
	alone, gauged := Data{Footage: adapt.Footage(film.Video), Domain: d}, Data{Footage: adapt.Footage(film.Video), Table: table, Domain: d}
	several := scene.StirredRod(0.05).Shoot(1, 12, 20)
	sparse := Data{Footage: adapt.Footage(several.Measured(5).Video), Domain: d}
	for name, c := range map[string]struct {
		trained, shown Data
		truth          []scene.Field
		scale          ScaleSource
	}{
		"in training":    {gauged, alone, film.Truth, FromSensors},
		"in a forecast":  {alone, gauged, film.Truth, FromSensors},
		"at five points": {sparse, Data{Footage: adapt.Footage(several.Video), Domain: d}, several.Truth, FromInitial},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := train(t, kvae.Spec{Steps: 150}, c.trained)
			f := forecast(t, m, c.shown, Query{})
			v := judge(f, d, c.truth)
			atMost(t, "the field's error", v.seen, 0.2)
			if f.Scale != c.scale || v.coveredSeen < 0.8 {
				t.Errorf("the scale is %s, and the band covers %.2f", f.Scale, v.coveredSeen)
			}
		})
	}
}

func TestBaselines(t *testing.T) {
	slow(t)
	pulse, d := scene.Pulse(4, 3), domainOf(t, ring(1)) // the baselines must not use the equation, so it is wrong
	data, unseen := Data{Footage: adapt.Footage(pulse.Shoot(1, 40, 20).Measured(97).Video), Domain: d}, pulse.Shoot(2, 4, 20)
	for dynamics, ahead := range map[kvae.Dynamics][2]float64{kvae.Learned: {0, 0.1}, kvae.None: {0.7, 1.1}} {
		m, _ := train(t, kvae.Spec{Dynamics: dynamics, Steps: 200}, data)
		v := judge(forecast(t, m, Data{Footage: adapt.Footage(unseen.Video), Domain: d}, Query{Steps: 20}), d, unseen.Truth)
		if v.seen > 0.1 || v.ahead < ahead[0] || v.ahead > ahead[1] {
			t.Errorf("dynamics %s: %+v", dynamics, v)
		}
	}
}
