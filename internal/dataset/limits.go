package dataset

// The limits on one dataset. A file past one is refused before the memory is asked for.
const (
	// MaxBytes bounds the kept frames.
	MaxBytes = 4 << 30
	// MaxUnpacked bounds what a compressed file may unpack to.
	MaxUnpacked = 32 << 30
	// MaxSourcePixels bounds a picture as it is in the file, and MaxSide a kept frame's sides.
	MaxSourcePixels = 1 << 26
	MaxSide         = 1024
	// MaxFrames bounds the frames of all clips together.
	MaxFrames = 10_000_000
	// MaxMaskPoints bounds the points of a mask's polygons together.
	MaxMaskPoints = 10_000
	// MaxMatrixRows bounds the lines of a frame that is saved as text.
	MaxMatrixRows = 100_000
	// MaxImages bounds the members of a zip file.
	MaxImages = 500_000

	// MaxRows, MaxColumns and MaxCells bound a table; MaxCells also bounds each array beside the frames.
	MaxRows    = 20_000_000
	MaxColumns = 4096
	MaxCells   = 200_000_000
	// MaxSensors bounds the distinct positions or names of a long table.
	MaxSensors = 250_000
	// MaxWorkbook bounds what an .xlsx file may unpack to.
	MaxWorkbook = 512 << 20
	// MaxLine bounds a line of text, in bytes.
	MaxLine = 1 << 20

	// MaxNodes bounds a mesh, which may have four times as many elements.
	MaxNodes = 1_000_000
)
