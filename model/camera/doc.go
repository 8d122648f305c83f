// Package camera says what every way of filming a field has in common.
//
// A [Camera] reads the field at fixed sites from the frames of some [Footage], and renders
// frames from values at those sites. The packages beneath this one each state one [Kind] of
// camera, with a few numbers that are calibrated from the footage; a trained network is one more.
// [Choose] lets each kind that suits the physics make an offer, and keeps the one whose
// rendering comes closest to the frames.
package camera
