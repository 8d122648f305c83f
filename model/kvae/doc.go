// Package kvae trains the networks of the Kalman VAE, which are the camera for footage that no stated one explains.
//
// An encoder turns each frame into readings of the field at fixed sites. The
// Kalman filter scores those readings under the equation, and a decoder must
// rebuild the frame from them. Train maximises the evidence lower bound
//
//	E[log p(frame | x) − log q(x | frame) + log p(x)]
//
// in the networks by gradient steps, and in the parameters and noise levels by
// calibration between the steps. The networks work in units of the field's
// size. The verdict on the parameters is package video's, as for any camera.
package kvae
