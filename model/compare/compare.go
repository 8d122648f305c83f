// Package compare ranks candidate equations by their evidence on the same data.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/model/fit"
	"github.com/fieldtwin/fieldtwin/model/infer"
)

// Candidate is one equation's fit, and its standing among the others.
type Candidate struct {
	Name string `json:"name"`
	// Probability is that it is the right one, if one of those ranked is, and all were equally likely before the data.
	Probability float64 `json:"probability"`
	// LogEvidence is the natural logarithm of the data's likelihood, averaged over the priors. Only differences mean anything.
	LogEvidence float64 `json:"log_evidence"`
	// ForecastScore is its error in forecasting withheld data, ForecastSteps ahead, over that of the better naive forecast.
	// Lower is better. It is left out if the record is too short.
	ForecastScore *float64 `json:"forecast_score,omitempty"`
	ForecastSteps int      `json:"forecast_steps,omitempty"`
	// Passed is set if it passed every check.
	Passed bool `json:"passed"`
	// Priors states that of each learned parameter.
	Priors map[string]string `json:"priors"`
	fit.Report
}

// Weigh scores a fit. Its Probability is for Rank to set.
func Weigh(name string, result *fit.Result) (Candidate, error) {
	c := Candidate{Name: name, Report: result.Report, Priors: map[string]string{}}
	c.Passed = !slices.ContainsFunc(c.Checks, func(check infer.Check) bool { return !check.Passed })
	if score := result.Skill.ForecastRatio; result.Skill.Horizon > 0 && !math.IsNaN(score-score) {
		c.ForecastScore, c.ForecastSteps = &score, result.Skill.Horizon
	}
	posterior := finest(result)
	priors := statePriors(result.Domain, posterior)
	for _, p := range priors {
		c.Priors[p.name] = p.words
	}
	c.LogEvidence = logEvidence(posterior, priors)
	if priced, ok := result.Fitted.(Priced); ok {
		c.LogEvidence -= priced.Price()
	}
	if math.IsNaN(c.LogEvidence - c.LogEvidence) {
		return c, fmt.Errorf("its evidence is %g; try closer guesses, or bounds", c.LogEvidence)
	}
	return c, nil
}

// Priced is a fit that has allowed itself more than the equation: terms for the instrument's faults, or data that it set aside.
type Priced interface {
	// Price is the log likelihood that those cost, so that no equation gains by explaining less of the data.
	Price() float64
}

// finest is the posterior on the finest mesh that was tried, where an extra term has least of the mesh's error to take up.
func finest(result *fit.Result) *infer.Posterior {
	for _, refit := range result.Refits {
		if refit.Domain != nil && refit.Domain.Problem.Size > result.Domain.Problem.Size {
			return refit.Posterior
		}
	}
	return result.Fitted.Posterior()
}

// Ranking is the answer to a comparison.
type Ranking struct {
	// Ranking has the likeliest first.
	Ranking []Candidate `json:"ranking"`
	// Best names the first if it passed its checks, and is otherwise empty: the best of a bad lot is not the answer.
	Best string `json:"best"`
	// Verdict says in words what may be concluded.
	Verdict string `json:"verdict"`
}

const (
	// decisive is the probability from which one candidate is said to be the answer.
	decisive = 0.9
	// excluded is the probability under which a candidate's parameters are not to be used.
	excluded = 0.01
)

// Rank orders at least one candidate by evidence.
func Rank(candidates []Candidate) Ranking {
	ranked := slices.Clone(candidates)
	slices.SortStableFunc(ranked, func(a, b Candidate) int { return cmp.Compare(b.LogEvidence, a.LogEvidence) })
	first, total := &ranked[0], 0.0
	for _, c := range ranked {
		total += math.Exp(c.LogEvidence - first.LogEvidence)
	}
	for i := range ranked {
		c := &ranked[i]
		if c.Probability = math.Exp(c.LogEvidence-first.LogEvidence) / total; c.Probability < excluded {
			note := fmt.Sprintf("the data rule this equation out in favour of %q", first.Name)
			c.Parameters, c.Derived = withdrawn(c.Parameters, note), withdrawn(c.Derived, note)
		}
	}
	r := Ranking{Ranking: ranked, Verdict: verdict(ranked)}
	if first.Passed {
		r.Best = first.Name
	}
	return r
}

func withdrawn(estimates map[string]infer.Estimate, note string) map[string]infer.Estimate {
	estimates = maps.Clone(estimates)
	for name, e := range estimates {
		if e.Determined {
			e.Determined, e.Note = false, note
			estimates[name] = e
		}
	}
	return estimates
}

func verdict(ranked []Candidate) string {
	first := ranked[0]
	var failed []string
	for _, check := range first.Checks {
		if !check.Passed {
			failed = append(failed, check.Name)
		}
	}
	switch passing := slices.IndexFunc(ranked, func(c Candidate) bool { return c.Passed }); {
	case passing < 0:
		return fmt.Sprintf("Every candidate fails its checks, so none of them is the answer. The least bad, %q, fails: %s.", first.Name, strings.Join(failed, ", "))
	case passing > 0:
		return fmt.Sprintf("None is the answer. %q is the likeliest, but fails its checks (%s); %q passes them, but is less likely by %.3g in log evidence.",
			first.Name, strings.Join(failed, ", "), ranked[passing].Name, first.LogEvidence-ranked[passing].LogEvidence)
	case len(ranked) == 1:
		return fmt.Sprintf("%q passes its checks, but no other candidate could be fitted to compare it with.", first.Name)
	case first.Probability < decisive:
		return fmt.Sprintf("%q is the likeliest, at %.0f%%, and passes its checks, but the data do not rule out %q.", first.Name, 100*first.Probability, ranked[1].Name)
	}
	return fmt.Sprintf("%q is the likeliest, ahead of %q by %.3g in log evidence, and passes its checks.", first.Name, ranked[1].Name, first.LogEvidence-ranked[1].LogEvidence)
}
