// Package infer finds named parameters from a likelihood, and says how well they are known. It knows no equation.
//
// Maximise searches for the peak, and returns a Posterior: the Laplace approximation there, with the
// other peaks that fit about as well. NewPosterior makes one from what another optimiser found.
package infer

import "slices"

// Parameter is a number to be found, with its prior.
type Parameter struct {
	Name string
	// Start is the guess, which may be several times off.
	Start float64
	// Min and Max bound the search. When both are zero there are no bounds.
	Min, Max float64
	// Log searches a positive number by ratios. Other numbers may be zero or
	// negative, and are searched by differences up to Scale and by ratios beyond.
	Log bool
	// Scale is the typical size of a number that is not Log. Zero stands for
	// |Start| or, if that is zero too, for a size found by trying the likelihood.
	Scale float64
	// ManyPeaks asks for a fine scan, as speeds and frequencies need.
	ManyPeaks bool
	// Noise marks a hyperparameter, such as a noise level or length, whose guess is trusted more than the others'.
	Noise bool
	// PriorMean and PriorSD give a normal prior, unless PriorSD is zero.
	PriorMean, PriorSD float64
}

// Values gives parameters their numbers, by name.
type Values map[string]float64

// Estimate is a fitted number with its 90% interval.
type Estimate struct {
	Estimate float64 `json:"estimate"`
	Lower    float64 `json:"lower"`
	Upper    float64 `json:"upper"`
	// Determined is false when the data leave the number open, or a check that bears on it fails; Note says how.
	Determined bool   `json:"determined"`
	Note       string `json:"note,omitempty"`
}

// Check is one test of a fit against what it did not assume.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Detail gives the figures and, for a failure, what to try next.
	Detail string `json:"detail"`
	// Parameters names those that a failure leaves undetermined. If it is empty, that is all of them.
	Parameters []string `json:"parameters,omitempty"`
}

// Objection words the first failed check that bears on any of some parameters. It is empty if there is none.
func Objection(checks []Check, names ...string) string {
	for _, c := range checks {
		if !c.Passed && slices.ContainsFunc(names, func(name string) bool { return len(c.Parameters) == 0 || slices.Contains(c.Parameters, name) }) {
			return "the " + c.Name + " check failed: " + c.Detail
		}
	}
	return ""
}
