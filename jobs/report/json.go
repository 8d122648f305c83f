package report

import (
	"encoding/json"
	"fmt"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/observe"
)

// resultJSON has what a verdict is made from, of any kind's result.
type resultJSON struct {
	fitJSON
	Notes    []string
	Evidence struct{ Notes []string }
	Edges    map[string]observe.Edge
	Maps     map[string]mapJSON

	Verdict string
	Ranking []struct {
		Name        string
		Probability float64
		LogEvidence float64 `json:"log_evidence"`
		fitJSON
	}
	Failed []struct{ Name, Reason string }

	Positions []place
	// Units is in a result whose spec has no physics.
	Units map[string]string
}

type fitJSON struct {
	Parameters, Derived, Before map[string]infer.Estimate
	Checks                      []infer.Check
	SetAside                    []observe.SetAside `json:"set_aside"`
}

type mapJSON struct {
	Uniform, Determined bool
	Min, Max            float64
	Note                string
	Flaws               []struct {
		At                  place
		Value, Lower, Upper float64
	}
}

// place is x, or [x, y].
type place []float64

func (p *place) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]float64)(p))
}

func (p place) String() string {
	switch len(p) {
	case 1:
		return fmt.Sprintf("x = %.4g", p[0])
	case 2:
		return fmt.Sprintf("x = %.4g, y = %.4g", p[0], p[1])
	}
	return "an unknown place"
}

type physicsJSON struct {
	PDE   string
	Units map[string]string
}

// kindJSON is the one member of a spec.
type kindJSON struct {
	Physics    physicsJSON
	Candidates map[string]physicsJSON
	// Sensors is the id of a table beside a video.
	Sensors string
}

func physicsOf(spec json.RawMessage) (only kindJSON) {
	var kinds map[string]kindJSON
	_ = json.Unmarshal(spec, &kinds) // What an abridged spec lacks is only labels.
	for _, kind := range kinds {
		only = kind
	}
	return only
}
