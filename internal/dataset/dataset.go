// Package dataset turns an uploaded file into a video, a table of sensor
// readings or a mesh, says what it understood, and stores the result compactly.
//
// Refusals are fault errors whose field is "file" or starts with "meta.".
package dataset

// Kind says what a dataset holds.
type Kind string

// The kinds of dataset.
const (
	KindVideo Kind = "video"
	KindTable Kind = "table"
	KindMesh  Kind = "mesh"
)

// Dataset holds exactly one of Video, Table and Mesh.
type Dataset struct {
	Summary Summary
	Video   *Video
	Table   *Table
	Mesh    *Mesh
	// Preview is a PNG of a video's first kept frame before any crop, or nil.
	// It is not part of the stored form.
	Preview []byte
}

// Video is a set of clips whose frames have one size.
type Video struct {
	Width, Height int
	// Channels is 1 for grey and 3 for colour.
	Channels int
	// Binary is set when every pixel is 0 or 255.
	Binary bool
	Clips  []Clip
	// X holds the points of each clip's Initial and InitialRate, and Dim (1 or 2)
	// how many of their coordinates count. With no X, those are an equation's variables.
	X   [][2]float64
	Dim int
}

// FrameSize is the number of bytes in a frame.
func (v *Video) FrameSize() int { return v.Width * v.Height * v.Channels }

// Frame returns one frame's pixels.
func (v *Video) Frame(clip, index int) []uint8 {
	size := v.FrameSize()
	return v.Clips[clip].Pixels[index*size : (index+1)*size]
}

// Clip is one unbroken recording.
type Clip struct {
	// Pixels is [frame][row, from the top][column][channel].
	Pixels []uint8
	// Times increase strictly, and a dropped frame is a gap. Clips with equal times share the slice.
	Times []float64
	// Initial and InitialRate are the field and its time derivative at Video.X at the first frame, or nil.
	Initial, InitialRate []float64
}

// Mesh is a plane mesh of triangles. Every point belongs to a triangle.
type Mesh struct {
	Points [][2]float64
	// Triangles run anticlockwise.
	Triangles [][3]int
	// Boundaries holds the edges of each physical group of lines, by its name or else its number.
	Boundaries map[string][][2]int
}
