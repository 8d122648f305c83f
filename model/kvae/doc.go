// Package kvae is the Kalman VAE: it learns to read a physical field from
// video, fits the equation's parameters, and forecasts with uncertainty.
//
// An encoder turns each frame into readings of the field at fixed sites. The
// Kalman filter scores those readings under the equation, and a decoder must
// rebuild the frame from them. Train maximises the evidence lower bound
//
//	E[log p(frame | x) − log q(x | frame) + log p(x)]
//
// in the networks by gradient steps, and in the parameters and noise levels by
// calibration between the steps. The networks work in units of the field's
// size: the field at a site is Offset + Scale × the encoder's output.
package kvae
