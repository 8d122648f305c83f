package jobs

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// A stirred tank is heated from an hour before its loggers start, and loses nothing: it warms by 0.002 for each second at unit power.
func TestAFitTakesSeveralTablesAStartAndInputs(t *testing.T) {
	s, random := startService(t), rand.New(rand.NewPCG(1, 2))
	logger := func(first int, header, rest string, read func(u float64) float64) []byte {
		text := header
		for second := first; second < 3000; second += 120 {
			text += fmt.Sprintf("\n2024-05-01 11:%02d:%02d,%.4f%s", second/60, second%60, read(20+0.004*float64(3600+second))+0.01*random.NormFloat64(), rest)
		}
		return []byte(text)
	}
	a := upload(t, s, "a.csv", logger(0, "time,T,P", ",2", func(u float64) float64 { return u }), `{"sensors": {"T": 0.5}, "inputs": {"power": "P"}}`)
	b := upload(t, s, "b.csv", logger(330, "time,T", "", func(u float64) float64 { return u + 3 }), `{"sensors": {"T": 1}}`)
	job := runJob(t, s, fmt.Sprintf(`{"assimilate": {"datasets": [%q, %q], "start": "2024-05-01 10:00:00", "initial": "first", "offsets": "never",
		"reads": {"T#2": "u + contact*power"}, "inputs": {"power": [[3000, 2], [3000, 0]]}, "steps": 2, "dt": 1000,
		"physics": {"pde": "heat", "params": {"diffusivity": 1, "source": "share*power", "share": 0.01, "first": 10, "contact": 1}, "learn": ["share", "first", "contact"],
		"bounds": {"share": [0, null]}, "derived": {"hourly": "3600*share"}, "noise": {"process": 0}, "mesh": {"interval": [0, 1], "elements": 2}}}}`, a, b))
	var result AssimilateResult
	if err := json.Unmarshal(job.Result, &result); err != nil {
		t.Fatal(err)
	}
	result.Parameters["hourly"] = result.Derived["hourly"]
	for name, want := range map[string]float64{"share": 0.002, "first": 20, "contact": 1.5, "hourly": 7.2} {
		if e := result.Parameters[name]; !(math.Abs(e.Estimate-want) < e.Upper-e.Lower && e.Upper-e.Lower < 0.1*want) {
			t.Errorf("%s is %+v, want %g", name, e, want)
		}
	}
	if last := lastOf(t, s, job, "mean")[0]; math.Abs(last-46.4) > 0.05 {
		t.Errorf("the forecast ends at %g, but the heater went off at 46.4", last)
	}
	testbed.Must(NewTwins(s).Create(t.Context(), fmt.Appendf(nil, `{"job": %q}`, job.ID)))(t)
}

func TestBadExperimentsAreRefusedAtTheirField(t *testing.T) {
	s := openService(t, Options{Data: t.TempDir()})
	plain := upload(t, s, "a.csv", []byte("t,A,P\n1,5,1\n2,6,0\n3,7,1\n"), `{"sensors": {"A": 0.5}, "inputs": {"power": "P"}}`)
	dated := upload(t, s, "b.csv", []byte("t,B\n2024-05-01 10:00:00,5\n2024-05-01 10:01:00,6\n"), `{"sensors": {"B": 0.5}}`)
	one := fmt.Sprintf(`"dataset": %q, `, plain)
	for field, c := range map[string][2]string{ // the spec, and the source
		"datasets.1":            {fmt.Sprintf(`"datasets": [%q, %q], `, plain, dated), "0"},
		"datasets":              {one + `"datasets": [], `, "0"},
		"start":                 {one + `"start": 1.5, `, "0"},
		"initial":               {one + `"initial": "log(x - 1)", `, "0"},
		"initial.c":             {one + `"initial": {"c": 0}, `, "0"},
		"reads.A":               {one + `"reads": {"A": "u/power"}, `, "0"},
		"reads.Z":               {one + `"reads": {"Z": "u"}, `, "0"},
		"inputs.power":          {one + `"inputs": {"power": [[2, 1]]}, `, "power"},
		"physics.params.source": {one, "log(power)"},
	} {
		spec := fmt.Sprintf(`{"assimilate": {%s"physics": {"pde": "heat", "params": {"diffusivity": 1, "source": %q}, "mesh": {"interval": [0, 1]}}}}`, c[0], c[1])
		_, err := s.Submit(t.Context(), []byte(spec), "")
		if refusal, ok := errors.AsType[*fault.Error](err); !ok || strings.TrimPrefix(refusal.Field, "assimilate.") != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
