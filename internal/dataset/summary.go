package dataset

// Summary says what was understood of a file. It is enough to check a job without loading the data.
type Summary struct {
	Kind Kind `json:"kind"`
	// Format is the file's format, found from its content.
	Format string `json:"format" example:"npz"`
	// Bytes is the memory that the loaded dataset takes.
	Bytes int64         `json:"bytes"`
	Video *VideoSummary `json:"video,omitempty"`
	Table *TableSummary `json:"table,omitempty"`
	Mesh  *MeshSummary  `json:"mesh,omitempty"`
	// Notes lists what was left out, reordered or assumed.
	Notes []string `json:"notes,omitempty"`
}

// Timing describes the times of frames or rows.
type Timing struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	// Step is the median of the gaps that are not zero, and LongestStep the largest. Both are 0 for a single time.
	Step        float64 `json:"step"`
	LongestStep float64 `json:"longest_step"`
	// Even is set when all gaps are equal, to a thousandth of a step.
	Even bool `json:"even"`
	// Origin is the date and time of time zero, where the file has date-time stamps. Times are then in seconds.
	Origin string `json:"origin,omitempty"`
}

// MeshSummary describes a Mesh.
type MeshSummary struct {
	Points    int `json:"points"`
	Triangles int `json:"triangles"`
	// Boundaries counts the edges of each named boundary.
	Boundaries map[string]int `json:"boundaries"`
	// Extent is x0, y0, x1, y1.
	Extent []float64 `json:"extent"`
}
