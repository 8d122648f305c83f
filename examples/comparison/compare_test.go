package main

import (
	"path/filepath"
	"testing"

	"github.com/fieldtwin/fieldtwin/model/nn"
)

func TestPhysicsForecastsFromOneClipAndLearnedDynamicsCannot(t *testing.T) {
	if testing.Short() {
		t.Skip("trains five models")
	}
	c, err := compare(t.Context(), nn.Aligned, 1, 120)
	if err != nil {
		t.Fatal(err)
	}
	if c.physics.ahead > 0.1 || c.learned.ahead < 0.5 {
		t.Errorf("the forecast errors are %.3g with physics and %.3g without", c.physics.ahead, c.learned.ahead)
	}
	if err := c.draw(filepath.Join(t.TempDir(), "picture.png")); err != nil {
		t.Error(err)
	}
}
