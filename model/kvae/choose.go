package kvae

import (
	"cmp"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/internal/kernel"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/tune"
	"github.com/fieldtwin/fieldtwin/model/nn"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// chooseNetwork picks the aligned network, which needs the least footage, unless
// the known first states show that the picture does not lie over the domain.
func chooseNetwork(shape Shape, domain *statfem.Domain) (nn.Architecture, error) {
	if domain.Dim() == 0 {
		return nn.MLP, nil
	}
	if !shape.Initial {
		return nn.Aligned, nil
	}
	video, err := shape.Openings()
	if err != nil {
		return "", err
	}
	network := Spec{Network: nn.Aligned, Latent: defaultLatent(nn.Aligned, domain)}.networkSpec(shape, domain)
	s := newSites(network, domain)
	starts, err := tune.NewStarts(video, domain, s.probes)
	if starts == nil || err != nil {
		return nn.Aligned, err
	}
	if misaligned(video, patchesOf(video, network, s, domain.Mesh.Dim), starts) {
		return nn.CNN, nil
	}
	return nn.Aligned, nil
}

// misaligned notices a picture that is a few percent wider than the mesh. A few clips can show only a plain mismatch.
func misaligned(video *camera.Footage, p patches, starts *tune.Starts) bool {
	const manyClips = 8
	tolerated := 0.025
	if len(video.Clips) < manyClips {
		tolerated = 0.15
	}
	return misalignment(video, p, starts) > tolerated
}

// misalignment is the share of the first frames' pattern that the field at each patch's own site leaves unexplained.
//
// Each patch is compared with the one, anywhere, whose field is closest. If the picture is aligned they differ
// by noise alone, which neighbouring patches do not share; so only what neighbours share is counted.
func misalignment(video *camera.Footage, p patches, starts *tune.Starts) float64 {
	clips, count := min(len(video.Clips), Openings), len(p.corners)
	frames, field := make([][]uint8, clips), []float64{}
	for clip := range frames {
		frames[clip], field = video.Bytes(clip, 0), append(field, starts.AtSites(clip)...)
	}
	// The field's slope shows along a patch however well it is aligned, so only the patterns across a line count, and on a plane the mean.
	basis := p.coarseBasis(0)
	for feature := range basis.Rows {
		if order := feature / p.channels; order%min(coarseOrders, p.width) > 0 || video.Dim == 2 && order > 0 {
			clear(basis.Row(feature))
		}
	}
	seen := p.project(basis, frames)
	centre(seen)
	order := make([]int, seen.Rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(field[a], field[b]) })
	unexplained := seen.Clone()
	for rank, i := range order {
		kernel.Axpy(-0.5, seen.Row(order[max(rank-1, 0)]), unexplained.Row(i))
		kernel.Axpy(-0.5, seen.Row(order[min(rank+1, len(order)-1)]), unexplained.Row(i))
	}
	shared := func(m dense.Matrix) (sum float64) {
		for i := range m.Rows {
			if i%count > 0 {
				sum += kernel.Dot(m.Row(i), m.Row(i-1))
			}
		}
		return sum
	}
	if total := shared(seen); total > 0 {
		return shared(unexplained) / total
	}
	return 0
}

// centre takes each column's mean away, and returns the means.
func centre(m dense.Matrix) []float64 {
	means := make([]float64, m.Cols)
	for i := range m.Rows {
		kernel.Axpy(1/float64(m.Rows), m.Row(i), means)
	}
	for i := range m.Rows {
		kernel.Axpy(-1, means, m.Row(i))
	}
	return means
}
