package kvae

import (
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/nn"
)

// point is a place in a frame, as fractions of it from the left and the top.
type point = [2]float64

// patches are the equal parts of a frame that each show the field at one site:
// columns on a line, tiles in a plane, and the whole frame when there is no mesh.
type patches struct {
	// width and height count cells, each the mean of a square of pixels. Only a large patch has more than one pixel in a cell.
	width, height, channels, cell int
	stride                        int   // bytes in a row of the frame
	corners                       []int // each patch's first byte
}

func newPatches(video *camera.Footage, width, height int, centres []point) patches {
	const mostCells = 64 // along the shorter side
	p := patches{channels: video.Channels, stride: video.Width * video.Channels, cell: ceilDiv(min(width, height), mostCells)}
	p.width, p.height = width/p.cell, height/p.cell
	edge := func(centre float64, side, patch int) int {
		return min(max(int(math.Round(centre*float64(side)-float64(patch)/2)), 0), side-patch)
	}
	for _, c := range centres {
		p.corners = append(p.corners, edge(c[1], video.Height, height)*p.stride+edge(c[0], video.Width, width)*p.channels)
	}
	return p
}

func (p patches) size() int { return p.width * p.height * p.channels }

// gather writes the cells of one patch, from 0 to 1.
func (p patches) gather(dst []float64, frame []uint8, patch int) {
	span, weight := p.width*p.channels, 1/float64(255*p.cell*p.cell)
	clear(dst)
	for row := range p.height * p.cell {
		cells, pixels := dst[row/p.cell*span:][:span], frame[p.corners[patch]+row*p.stride:][:span*p.cell]
		if p.cell == 1 {
			for i, v := range pixels {
				cells[i] = float64(v) * weight
			}
			continue
		}
		for i, v := range pixels {
			cells[i/(p.cell*p.channels)*p.channels+i%p.channels] += float64(v) * weight
		}
	}
}

// coarseOrders is the number of cosines along each side of a patch.
const coarseOrders = 6

// coarseBasis has a row for each long cosine across a patch. With a blur of 1 the longest count
// most, so that a small object looks like a wide smudge, which changes steadily as the object moves.
func (p patches) coarseBasis(blur float64) dense.Matrix {
	down, across := min(coarseOrders, p.height), min(coarseOrders, p.width)
	basis := dense.New(down*across*p.channels, p.size())
	cosine := func(order, at, side int) float64 {
		return math.Sqrt(float64(min(order+1, 2))/float64(side)) * math.Cos(math.Pi*float64(order)*(float64(at)+0.5)/float64(side))
	}
	for feature := range basis.Rows {
		channel, j, i := feature%p.channels, feature/p.channels%across, feature/p.channels/across
		for pixel := range p.width * p.height {
			wave := cosine(i, pixel/p.width, p.height) * cosine(j, pixel%p.width, p.width)
			basis.Set(feature, pixel*p.channels+channel, wave/(1+blur*float64(i*i+j*j)))
		}
	}
	return basis
}

// project returns a row for each patch of each frame, and a column for each row of basis.
func (p patches) project(basis dense.Matrix, frames [][]uint8) dense.Matrix {
	out, pixels := dense.New(len(frames)*len(p.corners), basis.Rows), make([]float64, p.size())
	for row := range out.Rows {
		p.gather(pixels, frames[row/len(p.corners)], row%len(p.corners))
		dense.MulVec(out.Row(row), basis, pixels)
	}
	return out
}

// patchesOf returns the parts of the frames that would show each site if the picture spanned the domain.
func patchesOf(video *camera.Footage, network nn.Spec, s *sites, dim int) patches {
	switch {
	case dim == 0:
		return newPatches(video, video.Width, video.Height, []point{{0.5, 0.5}})
	case network.Network == nn.Aligned:
		return newPatches(video, network.PatchWidth, network.PatchHeight, s.centres)
	case dim == 1:
		return newPatches(video, ceilDiv(video.Width, s.count), video.Height, s.centres)
	}
	side := int(math.Sqrt(float64(s.count)))
	return newPatches(video, ceilDiv(video.Width, side), ceilDiv(video.Height, side), s.centres)
}
