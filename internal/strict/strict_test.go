package strict

import (
	"errors"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

type even int

func (*even) UnmarshalJSON([]byte) error { return fault.Invalid("", "must be even") }

type sample struct {
	Inner struct {
		Count int        `json:"count"`
		Ends  [2]float64 `json:"ends"`
	} `json:"inner"`
	Named map[string]even `json:"named"`
	Any   any             `json:"any"`
}

func TestRefusalsNameTheFieldAndTheCause(t *testing.T) {
	for _, c := range []struct{ text, field, cause string }{
		{`{"inner": {"cuont": 1}}`, "inner.cuont", "count, ends"},
		{`{"Inner": {}}`, "Inner", "unknown field"},
		{`{"inner": {"count": 1, "count": 2}}`, "inner.count", "twice"},
		{`{"inner": {"count": 1.5}}`, "inner.count", "whole number"},
		{`{"inner": {"ends": [1, 2, 3]}}`, "inner.ends", "2 values"},
		{`{"inner": {"ends": [1, 1e999]}}`, "inner.ends.1", "finite"},
		{`{"named": {"a": 3}}`, "named.a", "even"},
		{`[]`, "", "an object"},
		{`{"inner": {`, "", "not valid JSON"},
		{`{} {}`, "", "not valid JSON"},
		{" ", "", "empty"},
		{`{"any": ` + strings.Repeat("[", 1_000_000), "", "levels deep"},
	} {
		refusal, ok := errors.AsType[*fault.Error](Decode([]byte(c.text), new(sample)))
		if !ok || refusal.Field != c.field || !strings.Contains(refusal.Reason, c.cause) {
			t.Errorf("%.50s gave %#v", c.text, refusal)
		}
	}
}

func TestNestingUpToTheLimitIsRead(t *testing.T) {
	var got sample
	nested := strings.Repeat("[", MaxDepth-1) + strings.Repeat("]", MaxDepth-1)
	if err := Decode([]byte(`{"inner": {"count": 3}, "any": `+nested+`}`), &got); err != nil || got.Inner.Count != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}
