package nn_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fieldtwin/fieldtwin/model/nn"
)

// The simplest use of the phases is a plain autoencoder, whose latents are the means.
func Example() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	network, err := nn.New(nn.Spec{Network: nn.MLP, Height: 2, Width: 2, Channels: 1, Latent: 1, Likelihood: nn.Bernoulli})
	must(err)
	ctx, frames := context.Background(), [][]uint8{{255, 0, 0, 255}, {0, 255, 255, 255}}
	x, dx, unused := make([]float64, 2), make([]float64, 2), make([]float64, 2)
	for range 200 {
		must(network.Encode(ctx, frames, x, nil))
		_, err := network.Reconstruct(ctx, x, frames, dx)
		must(err)
		must(network.BackEncode(ctx, dx, unused))
		network.Update(0.01, 0.5, 100)
	}
	decoded := [][]uint8{make([]uint8, 4), make([]uint8, 4)}
	must(network.Decode(ctx, x, decoded))
	fmt.Println(decoded)
	// Output: [[255 0 0 255] [0 255 255 255]]
}
