package jobs

import (
	"context"
	"reflect"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
)

// Spec asks for a job. Exactly one of its fields is set.
type Spec struct {
	// Train fits a model to a video.
	Train *TrainSpec `json:"train,omitempty"`

	// Forecast runs a trained model over a video and on into the future.
	Forecast *ForecastSpec `json:"forecast,omitempty"`

	// Simulate solves an equation from a given start.
	Simulate *SimulateSpec `json:"simulate,omitempty"`

	// Assimilate fits an equation to sensor readings.
	Assimilate *AssimilateSpec `json:"assimilate,omitempty"`

	// Compare ranks candidate equations by their evidence on the same data.
	Compare *CompareSpec `json:"compare,omitempty"`

	// Plan chooses where further sensors should go.
	Plan *PlanSpec `json:"plan,omitempty"`
}

// kind is what each field of Spec points to.
type kind interface {
	// resolve runs before the job is queued, and must be quick. It refuses what
	// it can, with faults whose fields are relative to the kind's own spec. It
	// writes every default into the spec, and its estimates into p.
	resolve(ctx context.Context, p *plan) error
	// run does the work, on a spec that was resolved and has been through JSON.
	// It returns soon after ctx ends, and may be called again, in any process.
	run(ctx context.Context, a *attempt) (result, error)
}

// result is a struct that embeds Timing. It is shown as JSON.
type result interface{ timing() Timing }

// Timing is part of every result.
type Timing struct {
	// ComputeSeconds is the numerical work, without reading, drawing and storing.
	ComputeSeconds float64 `json:"compute_seconds" example:"1.5"`
}

func (t Timing) timing() Timing { return t }

// decodeSpec reads a user's or a stored spec, and picks out its kind.
func decodeSpec(text []byte) (name string, k kind, err error) {
	var spec Spec
	if err := strict.Decode(text, &spec); err != nil {
		return "", nil, err
	}
	var given []string
	for field, value := range reflect.ValueOf(spec).Fields() {
		if !value.IsNil() {
			given, k = append(given, kindName(field)), value.Interface().(kind)
		}
	}
	if len(given) != 1 {
		return "", nil, fault.Invalid("", "a job has exactly one of %s; this has %d", strings.Join(kindNames(), ", "), len(given))
	}
	return given[0], k, nil
}

func kindName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func kindNames() (names []string) {
	for field := range reflect.TypeFor[Spec]().Fields() {
		names = append(names, kindName(field))
	}
	return names
}
