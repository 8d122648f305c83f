package jobs

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLongSensorNamesStayDistinct(t *testing.T) {
	const logger = "Temp., °C (LGR S/N: 10117166, SEN S/N: 10117166, LBL: "
	titles := distinctTitles([]string{logger + "top)", logger + "bottom)", "T3", strings.Repeat("x", 50) + "1" + strings.Repeat("y", 50), strings.Repeat("x", 50) + "2" + strings.Repeat("y", 50)})
	if len(slices.Compact(slices.Sorted(slices.Values(titles)))) != 5 || titles[2] != "T3" || !strings.HasSuffix(titles[1], "bottom)") ||
		slices.ContainsFunc(titles, func(title string) bool { return utf8.RuneCountInString(title) > titleLength }) {
		t.Errorf("got %q", titles)
	}
}
