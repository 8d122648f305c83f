package nn

// An image is a picture with a panel for each pixel. Two more pixels follow it:
// one that stays zero, read in place of those outside the picture, and one that
// is written in their place.
type image struct{ height, width int }

func (m image) pixels() int { return m.height * m.width }
func (m image) stride() int { return (m.pixels() + 2) * panel }
func (m image) half() image { return image{ceilDiv(m.height, 2), ceilDiv(m.width, 2)} }

func (m image) byPixel() view { return view{m.stride(), m.pixels(), panel, 0, every(panel), every(1)} }
func (m image) whole() view   { return view{m.stride(), 1, m.pixels() * panel, 0, every(0), every(1)} }

// offset is where a pixel of a frame is read, or written.
func (m image) offset(frame, y, x int, written bool) int {
	pixel := y*m.width + x
	if y < 0 || y >= m.height || x < 0 || x >= m.width {
		if pixel = m.pixels(); written {
			pixel++
		}
	}
	return frame*m.stride() + pixel*panel
}
