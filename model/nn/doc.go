// Package nn holds the encoders and decoders of the Kalman VAE, and trains them.
//
// A training step has phases, because the Kalman filter sits in the middle of it,
// outside automatic differentiation:
//
//	Encode       frames → the mean and log-variance of each latent
//	             (the caller samples the latents, and filters them)
//	Reconstruct  latents → the frames' log-likelihood, and its gradient
//	BackEncode   the objective's gradient in the means and log-variances
//	Update       one clipped Adam step
//
// Every gradient is of an objective to be maximised, summed over frames. A frame
// is Height·Width·Channels bytes, row by row with the channels last. Arrays of
// latents hold one row of Spec.Latents values for each frame.
//
// The frames of a call are dealt evenly to shards, one or a few a core. A shard takes
// them a tile at a time, forward and back while the tile is in the cache, through
// its own gorgonia graphs, and keeps its own gradient. Update adds these in a
// fixed order, so results depend on the number of cores and on the kernels in
// use, but never on how busy the machine is.
package nn
