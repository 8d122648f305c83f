package brightness_test

import (
	"math"
	"testing"
)

// A line of 301 pixels has cells of two, and one pixel to spare.
func TestTheEndsHoldAtAnyWidth(t *testing.T) {
	finds(t, must(run(t, film(301, 1, 40, 0.02, swinging(27, 1, 0.4)), heldString(t, 20)))(t), "speed", 27, 1e-3)

	physics := carried(t, 1).Physics
	physics.Mesh.Periodic = true
	ring := film(301, 1, 40, 0.02, func(x, _, t float64) float64 { return 5 + math.Exp(math.Cos(2*math.Pi*(x-3.3*t))) })
	finds(t, must(run(t, ring, bounded(t, physics)))(t), "velocity", 3.3, 2e-4)
}
