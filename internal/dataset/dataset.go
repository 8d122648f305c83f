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

// Table is a record of sensor readings.
type Table struct {
	Sensors []Sensor
	// Times never decrease. A time that was logged twice has two rows.
	Times []float64
	// Values is [row][sensor], with NaN where a reading is missing.
	Values []float64
}

// Quantity is what a sensor reads of the field.
type Quantity string

// The quantities that a sensor can read.
const (
	Value  Quantity = "value"
	Rate   Quantity = "rate"
	Strain Quantity = "strain"
)

// Sensor is one column of a Table.
type Sensor struct {
	Name string `json:"name"`
	// Position has one or two coordinates, or none when the upload did not place the sensor.
	Position []float64 `json:"position,omitempty"`
	Quantity Quantity  `json:"quantity"`
	// Variable names the variable that it reads of an equation with no mesh.
	Variable string `json:"variable,omitempty"`
	// Unit is the column's entry in the file's row of units, if it has one.
	Unit string `json:"unit,omitempty"`
	// Readings counts the cells that are not missing.
	Readings int `json:"readings"`
}

// Point is the position with zeros for the coordinates that it lacks.
func (s Sensor) Point() (point [2]float64) {
	copy(point[:], s.Position)
	return point
}

// Mesh is a plane mesh of triangles. Every point belongs to a triangle.
type Mesh struct {
	Points [][2]float64
	// Triangles run anticlockwise.
	Triangles [][3]int
	// Boundaries holds the edges of each physical group of lines, by its name or else its number.
	Boundaries map[string][][2]int
}
