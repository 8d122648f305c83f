// Package observe is the interface between the fitting pipeline and a model of how data were taken.
//
// A Model is data together with a statement of the instrument: a table of sensors, or a camera's frames. It need not use a filter.
// It fits itself, and then answers the questions from which package fit makes its checks and its verdict.
package observe

import (
	"context"
	"errors"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Model is data, with how they were taken.
type Model interface {
	// Fit finds the domain's learned parameters, with whatever else the instrument needs.
	Fit(ctx context.Context, domain *statfem.Domain) (Fitted, error)
}

// Fitted is a Model at the peak of its likelihood. It never changes, and is safe for concurrent use.
type Fitted interface {
	// Posterior holds the domain's learned parameters under their own names, and may hold others.
	Posterior() *infer.Posterior
	// Findings are what the fit learned besides.
	Findings() Findings
	// Parts lists the pieces of the data whose fits should agree. Those of one Kind share the data between them.
	Parts() []Part
	// Refit climbs from the peak under a variant, and returns a posterior with every learned parameter.
	// It returns ErrNoVariant for one that means nothing to this model. Any other error is a failed check.
	Refit(ctx context.Context, variant Variant) (*infer.Posterior, error)
	// Skill scores the fit against what it did not assume.
	Skill(ctx context.Context) (Skill, error)
}

// Remeshed is a Fitted that may have refined a free mesh by itself.
type Remeshed interface {
	// ChosenDomain is the one that was fitted.
	ChosenDomain() *statfem.Domain
}

// ErrNoVariant is Refit's answer to a variant that the model does not have, such as a finer reading of a table.
var ErrNoVariant = errors.New("the observation model has no such variant")

// PartKind says how data were divided, and names the check that compares the parts.
type PartKind string

// The kinds of part.
const (
	Stretches PartKind = "stretches"
	Halves    PartKind = "halves"
	Sensors   PartKind = "sensors"
	Pixels    PartKind = "pixels"
)

// Part is a stretch of the record, or a subset of its sensors or pixels.
type Part struct {
	Kind PartKind
	// Name is for the user, and follows "without" or "from": `sensor "T3"`, or "the second half".
	Name string
	// Index is for the model's own use.
	Index int
	// Omit says that the refit leaves this part out. Otherwise it uses this part alone.
	Omit bool
}

// Variant is one change to a fit. One field is set.
type Variant struct {
	Part *Part
	// Domain is the same physics on another mesh. Its edges are as the user gave them, and the model treats them as in its fit.
	Domain *statfem.Domain
	// FinerReading reads the data more finely, as a camera does with more sites or modes.
	FinerReading bool
	// OpenLoop allows no random forcing: the equation runs from its first state, its boundaries and its events alone.
	OpenLoop bool
}

// Skill is how well a fit predicts.
type Skill struct {
	// Horizon is the number of rows or frames that were forecast at a stretch, without their data. Zero means that the record is too short.
	Horizon int
	// ForecastRatio is the root mean square error of those forecasts over that of the better naive one: the last reading, or the mean.
	ForecastRatio float64
	// ForecastDoubt is the standard error of that ratio, if known.
	ForecastDoubt float64
	// Explained is the share of the record's variation, beyond its noise, that the open-loop run accounts for.
	Explained float64
	// RandomlyForced says that the misses are those of the random forcing that the model states, as with a stirred
	// or chaotic system. An open-loop run cannot follow such a record, and is not asked to.
	RandomlyForced bool
}

// Findings are what a fit learned besides its posterior.
type Findings struct {
	// Checks are the model's own. They decide the verdict like the rest.
	Checks   []infer.Check
	SetAside []SetAside
	Notes    []string
	// Edges says what was taken of each edge that the physics does not list.
	Edges map[string]Edge
}

// Edge is the state of an edge that the physics does not list.
type Edge string

// The states of an edge.
const (
	NoFlux  Edge = "no flux"
	Unknown Edge = "unknown"
)

// SetAside is data that a fit did not believe.
type SetAside struct {
	// Sensor is empty for frames.
	Sensor string `json:"sensor,omitempty"`
	// Clip counts from zero, where there are several.
	Clip int `json:"clip,omitempty"`
	// Count is the number of readings or frames, which lie from the time From to the time To.
	Count int     `json:"count"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	// Region is the part of a frame, as [left, top, right, bottom] in fractions of the picture. It is left out for all of it.
	Region []float64 `json:"region,omitempty"`
	Reason string    `json:"reason"`
}
