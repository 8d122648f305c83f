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

// Mesh is a plane mesh of triangles. Every point belongs to a triangle.
type Mesh struct {
	Points [][2]float64
	// Triangles run anticlockwise.
	Triangles [][3]int
	// Boundaries holds the edges of each physical group of lines, by its name or else its number.
	Boundaries map[string][][2]int
}
