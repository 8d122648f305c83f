package camera

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"image"
	"math"

	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/kalman"
	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// View is how the field shows in the picture.
type View string

// The views.
const (
	// Brightness is a field that lights or tints each place.
	Brightness View = "brightness"
	// Outline is a line, a surface or an object whose position is the field.
	Outline View = "outline"
	// Network is whatever a trained network has found.
	Network View = "network"
)

// Response is how a pixel's value follows from the field.
type Response string

// The responses.
const (
	// Learned is a curve that is fitted. The readings then have a scale, sign and offset of their own.
	Learned Response = "learned"
	// Linear means that the readings are the field itself, in the pixels' own units.
	Linear Response = "linear"
)

// Spec names a camera. What is left out is chosen from the data.
type Spec struct {
	View     View     `json:"view,omitempty" enums:"brightness,outline"`
	Response Response `json:"response,omitempty" enums:"learned,linear"`
}

// Camera is calibrated, and does not change. It is safe for concurrent use.
type Camera interface {
	// Spec has its view and response.
	Spec() Spec
	// Sites are where it reads the field. All lie on the mesh.
	Sites() []statfem.Probe
	// Read reads every frame of a clip, which has the size that the camera was calibrated on. The clip
	// may be a new one, or a few frames of a stream, or a single one: the readings are on the same scale.
	Read(ctx context.Context, footage *Footage, clip int) (*Reading, error)
	// Render draws a frame, in the footage's units, from a value at each site. A value may be NaN or
	// beyond any that was seen. conditions is a row of a Reading's, or nil for the usual ones.
	Render(ctx context.Context, dst []float32, values, conditions []float64) error
	// Store returns what its Kind's Load needs to make it again.
	Store() (Stored, error)
}

// Reading is what a camera sees in one clip.
type Reading struct {
	// Values has a row for each frame and a column for each site, with NaN where nothing is seen. Variances are those
	// of their errors from the pixels' noise. A fit takes them for relative weights, and finds the level itself.
	Values, Variances kalman.Matrix
	// Conditions, unless it is empty, has a row for each frame of what else the camera found, such as its gain and shift. Only Render reads it.
	Conditions kalman.Matrix
	// Events are the frames, in order, before which the field jumped, as at a drop, a bleach or a release. A fit starts afresh at each.
	Events []int
	// SetAside says what was not believed. Its readings are NaN, or rest on the other pixels.
	SetAside []Aside
}

// NewReading has nothing seen yet, and variances of 1.
func NewReading(frames, sites int) *Reading {
	r := &Reading{Values: dense.New(frames, sites), Variances: dense.New(frames, sites)}
	r.Values.Fill(math.NaN())
	r.Variances.Fill(1)
	return r
}

// ConditionsAt returns a frame's conditions, or nil if there are none.
func (r *Reading) ConditionsAt(frame int) []float64 {
	if r.Conditions.Rows == 0 {
		return nil
	}
	return r.Conditions.Row(frame)
}

// Aside is a part of a clip that was not believed.
type Aside struct {
	// From and To are the frames [From, To).
	From, To int
	// Region is in pixels from the top left. If it is empty, it is the whole picture.
	Region image.Rectangle
	// Reason completes "set aside because", as in "something passed in front".
	Reason string
}

// In says where it lies, in a clip with frames at these times.
func (a Aside) In(p Picture, clip int, times []float64) observe.SetAside {
	s := observe.SetAside{Clip: clip, Count: a.To - a.From, From: times[a.From], To: times[a.To-1], Reason: a.Reason}
	if r := a.Region; !r.Empty() && r != image.Rect(0, 0, p.Width, p.Height) {
		width, height := float64(p.Width), float64(p.Height)
		s.Region = []float64{float64(r.Min.X) / width, float64(r.Min.Y) / height, float64(r.Max.X) / width, float64(r.Max.Y) / height}
	}
	return s
}

// Stored is a camera as a model's file holds it.
type Stored struct {
	// Kind is the Name of the Kind that loads it, and Version that of Data's layout.
	Kind    string
	Version int
	Data    []byte
}

// Pack stores a value. Its type must serve for this alone, and never change within a version.
func Pack(kind string, version int, value any) (Stored, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return Stored{kind, version, data.Bytes()}, err
}

// Unpack fills in what Pack was given with the same version.
func (s Stored) Unpack(version int, value any) error {
	if s.Version != version {
		return fmt.Errorf("the %s camera is stored in format %d, and this version reads %d", s.Kind, s.Version, version)
	}
	return gob.NewDecoder(bytes.NewReader(s.Data)).Decode(value)
}
