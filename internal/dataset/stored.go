package dataset

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// The stored form is a signature that ends in the format's version, a JSON
// header after its length, and then the arrays, little-endian, in the order
// in which codec.dataset visits them.
const (
	signature     = "fieldtwin dataset %d\n"
	storedVersion = 2
)

// Save writes the stored form as a stream.
func (d *Dataset) Save(out io.Writer) error {
	header, err := json.Marshal(d.Summary)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 1<<16)
	c := codec{out: buffered, version: storedVersion}
	c.bytes(fmt.Appendf(nil, signature, storedVersion))
	c.count(len(header))
	c.bytes(header)
	c.dataset(d)
	if c.err != nil {
		return c.err
	}
	return buffered.Flush()
}

// Load reads what Save wrote, straight into the memory that the dataset keeps.
func Load(in io.Reader) (*Dataset, error) { return load(&codec{in: bufio.NewReaderSize(in, 1<<16)}) }

// LoadOpenings reads no more of a stored video than its first clips, and keeps only the first frame of each.
func LoadOpenings(in io.Reader, clips int) (*Video, error) {
	d, err := load(&codec{in: bufio.NewReaderSize(in, 1<<16), openings: max(1, clips)})
	if err != nil {
		return nil, err
	}
	if d.Video == nil {
		return nil, fmt.Errorf("stored dataset: it holds a %s, not a video", d.Summary.Kind)
	}
	return d.Video, nil
}

func load(c *codec) (*Dataset, error) {
	d, err := c.header()
	if err != nil {
		return nil, err
	}
	if c.dataset(d); c.err != nil {
		return nil, fmt.Errorf("stored dataset: %w", c.err)
	}
	return d, nil
}

// header reads as far as the summary.
func (c *codec) header() (*Dataset, error) {
	found := fmt.Appendf(nil, signature, 0)
	c.bytes(found)
	if _, err := fmt.Sscanf(string(found), signature, &c.version); c.err == nil && (err != nil || c.version < 1 || c.version > storedVersion) {
		return nil, fmt.Errorf("stored dataset: unknown format %q", found)
	}
	header := make([]byte, c.count(0))
	c.bytes(header)
	d := new(Dataset)
	if c.err == nil {
		c.err = json.Unmarshal(header, &d.Summary)
	}
	if c.err != nil {
		return nil, fmt.Errorf("stored dataset: %w", c.err)
	}
	return d, nil
}

// codec either writes to out or reads from in, so that the layout is stated once.
// It keeps its first error and does nothing after it.
type codec struct {
	in      io.Reader
	out     io.Writer
	version int
	// openings, if set, is how many clips to load the first frame of.
	openings int
	err      error
	scratch  [1 << 13]byte
}

func (c *codec) loading() bool { return c.in != nil }

func (c *codec) bytes(data []byte) {
	switch {
	case c.err != nil:
	case c.loading():
		_, c.err = io.ReadFull(c.in, data)
	default:
		_, c.err = c.out.Write(data)
	}
}

// count writes n, or reads a number in its place.
func (c *codec) count(n int) int {
	word := c.scratch[:4]
	binary.LittleEndian.PutUint32(word, uint32(n))
	if c.bytes(word); c.err != nil {
		return 0
	}
	return int(binary.LittleEndian.Uint32(word))
}

// sized transfers a slice's length, and makes the slice when loading.
func sized[T any](c *codec, list *[]T) []T {
	if n := c.count(len(*list)); c.loading() && n > 0 {
		*list = make([]T, n)
	}
	return *list
}

func (c *codec) floats(values []float64) { codeFloats(c, values, 8) }

func (c *codec) singles(values []float32) { codeFloats(c, values, 4) }

// codeFloats takes values of so many bytes each. The pieces fit the scratch, so encoding and decoding cannot fail.
func codeFloats[T float32 | float64](c *codec, values []T, size int) {
	for piece := range slices.Chunk(values, len(c.scratch)/size) {
		raw := c.scratch[:size*len(piece)]
		if !c.loading() {
			_, _ = binary.Encode(raw, binary.LittleEndian, piece)
		}
		if c.bytes(raw); c.loading() {
			_, _ = binary.Decode(raw, binary.LittleEndian, piece)
		}
	}
}

func (c *codec) indices(values []int) {
	for i, v := range values {
		if n := c.count(v); c.loading() {
			values[i] = n
		}
	}
}

func (c *codec) points(points *[][2]float64) {
	for i := range sized(c, points) {
		c.floats((*points)[i][:])
	}
}

func (c *codec) dataset(d *Dataset) {
	switch s := d.Summary; {
	case s.Video != nil:
		if c.loading() {
			d.Video = s.Video.empty()
		}
		c.video(d.Video, s.Video.Frames)
	case s.Table != nil:
		if c.loading() {
			d.Table = &Table{Sensors: s.Table.Sensors, Clock: s.Table.Clock()}
		}
		c.table(d.Table, s.Table.Inputs)
	case s.Mesh != nil:
		if c.loading() {
			d.Mesh = &Mesh{Boundaries: map[string][][2]int{}}
		}
		c.mesh(d.Mesh, sortedKeys(s.Mesh.Boundaries))
	}
}

func (c *codec) mesh(m *Mesh, boundaries []string) {
	c.points(&m.Points)
	for i := range sized(c, &m.Triangles) {
		c.indices(m.Triangles[i][:])
	}
	for _, name := range boundaries {
		edges := m.Boundaries[name]
		for i := range sized(c, &edges) {
			c.indices(edges[i][:])
		}
		if c.loading() {
			m.Boundaries[name] = edges
		}
	}
}
