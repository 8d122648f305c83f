package dataset

import (
	"encoding/json"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Window is [from, to]. An end that is open is infinite, and in JSON is null.
type Window []float64

// UnmarshalJSON takes a null for an open end.
func (w *Window) UnmarshalJSON(text []byte) error {
	var ends []*float64
	if json.Unmarshal(text, &ends) != nil {
		return fault.Invalid("window", "must be [from, to], with null for an end that is open")
	}
	if *w = nil; ends != nil {
		*w = make(Window, len(ends))
	}
	for i, end := range ends {
		if (*w)[i] = math.Inf(i - 1); end != nil {
			(*w)[i] = *end
		}
	}
	return nil
}

// MarshalJSON writes a null for an open end.
func (w Window) MarshalJSON() ([]byte, error) {
	ends := make([]*float64, len(w))
	for i := range w {
		if !math.IsInf(w[i], 0) {
			ends[i] = &w[i]
		}
	}
	return json.Marshal(ends)
}
