package report

import (
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestVerdictGivesNoDoubtedNumberAsLearned(t *testing.T) {
	for _, c := range []struct{ result, spec, lines, brief string }{
		{
			`{"parameters": {"k": {"estimate": 2, "lower": 1, "upper": 3, "determined": false, "note": "the mesh check failed: use more elements"},
				"f": {"estimate": 15.152071, "lower": 15.152031, "upper": 15.152111, "determined": true}},
			"checks": [{"name": "mesh", "passed": false, "detail": "use more elements"}, {"name": "forecast", "passed": true}],
			"set_aside": [{"sensor": "T3", "count": 1, "from": 4, "to": 4, "reason": "a spike"}], "edges": {"left": "unknown"}, "evidence": {"notes": ["old"]}}`,
			`{"assimilate": {"physics": {"units": {"f": "Hz", "t": "s"}}}}`,
			`f = 15.152071 Hz (90% interval 15.152031 to 15.152111)
k = not determined (the best fit is 2, in 1 to 3): the mesh check failed
FAILED the mesh check: use more elements
checks passed: forecast
set aside: 1 reading of "T3", at t = 4 s: a spike
note: old
note: the edge "left" is not listed, and was taken to be unknown, and its history inferred`,
			"f = 15.152071 Hz; k not determined; 1 check failed; some data set aside",
		},
		{
			`{"verdict": "a is best", "ranking": [{"name": "a", "probability": 0.9, "log_evidence": -3,
				"parameters": {"k": {"estimate": 2, "lower": 1, "upper": 3, "determined": true}}}], "failed": [{"name": "b", "reason": "it blew up"}],
				"notes": ["once"], "evidence": {"notes": ["once"]}}`,
			`{"compare": {"candidates": {"a": {"units": {"k": "m"}}}}}`,
			"a is best\na: probability 90.0%, log evidence -3.0\n  k = 2 m (90% interval 1 to 3)\nnote: once\nnote: b could not be fitted: it blew up", "a is best",
		},
		{
			`{"positions": [0.5, [1, 2]], "parameters": {"k": {"estimate": 2, "lower": 1.5, "upper": 2.5, "determined": true}}, "before": {"k": {"estimate": 2, "lower": 1, "upper": 3}}}`, `{"plan": {}}`,
			"put a sensor at x = 0.5\nput a sensor at x = 1, y = 2\nk = 2 (90% interval to expect 1.5 to 2.5, against 1 to 3 before)", "x = 0.5; x = 1, y = 2",
		},
	} {
		verdict := testbed.Must(Read([]byte(c.result), []byte(c.spec)))(t)
		if lines := strings.Join(verdict.Lines(), "\n"); lines != c.lines || verdict.Brief() != c.brief {
			t.Errorf("the lines are\n%s\nand the brief is %q", lines, verdict.Brief())
		}
	}
}
