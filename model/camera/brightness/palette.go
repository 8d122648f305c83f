package brightness

// palette paints a whole frame from its cells.
type palette struct {
	// usual is the mean frame, and usualCells that through the lens.
	usual, usualCells []float32
	// tints has how much each channel changes with its cell: in each row of pixels, since on a line the field may fill only some of them.
	tints []float32
}

func (f *film) newPalette() palette {
	p := palette{usual: make([]float32, f.Size()), tints: make([]float32, f.Height*f.Channels)}
	pixels, counts := make([]float32, f.Size()), make([]float32, f.Size())
	for _, frame := range f.sample {
		f.read(pixels, f.footage, frame.Clip, frame.First)
		for i, v := range pixels {
			if v == v {
				counts[i]++
				p.usual[i] += (v - p.usual[i]) / counts[i]
			}
		}
	}
	p.usualCells, _ = f.reduce(p.usual, f.footage)
	// On a plane, all rows share their sums.
	rows := 1
	if f.Rows == 1 {
		rows = f.Height
	}
	products, squares := make([]float64, rows*f.Channels), make([]float64, rows*f.Channels)
	for _, frame := range f.sample {
		f.read(pixels, f.footage, frame.Clip, frame.First)
		for y := range f.Rows * f.Tall {
			for x := range f.Columns * f.Wide {
				cell := y/f.Tall*f.Columns + x/f.Wide
				change := float64(frame.Pixels[cell] - p.usualCells[cell])
				for channel := range f.Channels {
					i, sum := (y*f.Width+x)*f.Channels+channel, y%rows*f.Channels+channel
					if product := change * float64(pixels[i]-p.usual[i]); product == product {
						products[sum], squares[sum] = products[sum]+product, squares[sum]+change*change
					}
				}
			}
		}
	}
	for i := range p.tints {
		p.tints[i] = float32(orZero(products[i%len(products)] / squares[i%len(products)]))
	}
	return p
}

// paint draws the frame whose cells differ from the usual ones by these changes.
func (p palette) paint(dst []float32, l lens, changes []float64, gain float64) {
	fine := interpolate(changes, newAxis(l.Columns, l.Columns*l.Wide, l.Width), newAxis(l.Rows, l.Rows*l.Tall, l.Height))
	for pixel, change := range fine {
		for channel := range l.Channels {
			i := pixel*l.Channels + channel
			dst[i] = float32(gain) * (p.usual[i] + p.tints[pixel/l.Width*l.Channels+channel]*float32(change))
		}
	}
}
