package still

import (
	"context"
	"image"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/dense"
	"github.com/fieldtwin/fieldtwin/model/camera"
)

// Decoder is a stated camera on a steady stage. A pose is what it finds in a frame besides the values at its sites.
type Decoder interface {
	// Size gives the lengths of the values and of the pose.
	Size() (sites, pose int)
	// Read sets the values that it sees in a steadied frame, with their variances, and the pose.
	Read(frame Image, values, variances, pose []float64)
	// Draw draws a steady frame. A pose of zeros is the usual one.
	Draw(dst Image, values, pose []float64)
}

// Hider is a Decoder that could take an intruder's edge for what it reads.
type Hider interface {
	// Hide makes NaN the values that were read within a part of the picture.
	Hide(values []float64, part image.Rectangle)
}

// Rig reads and renders frames with a Decoder, as a camera must.
type Rig struct {
	Stage   *Stage
	Decoder Decoder
	// Strays is how many cells of the usual frame the Decoder leaves unexplained, such as those of a shadow.
	Strays int
}

// NewRig finds the usual Strays on the survey's sample.
func NewRig(survey *Survey, decoder Decoder) Rig {
	r, few := Rig{Stage: survey.Stage, Decoder: decoder}, survey.Sample.Few(fewestSampled)
	counts := make([]float64, len(few))
	cores.Do(len(few), func(k int) {
		sites, pose := decoder.Size()
		reading := camera.NewReading(1, sites)
		count, _ := r.decode(few[k], NewImage(few[k].Picture), reading.Values.Row(0), reading.Variances.Row(0), make([]float64, pose))
		counts[k] = float64(count)
	})
	r.Strays = int(Quantile(counts, 0.7))
	return r
}

// Read reads every frame of a clip.
func (r Rig) Read(ctx context.Context, footage *camera.Footage, clip int) (*camera.Reading, error) {
	if err := r.Stage.Still.Check(footage.Picture); err != nil {
		return nil, err
	}
	frames, staged := len(footage.Clips[clip].Times), r.Stage.Conditions()
	sites, pose := r.Decoder.Size()
	reading, intrusions := camera.NewReading(frames, sites), make([]image.Rectangle, frames)
	reading.Conditions = dense.New(frames, staged+pose)
	const batch = 16
	err := cores.Each((frames+batch-1)/batch, func(part int) error {
		frame, drawn := NewImage(footage.Picture), NewImage(footage.Picture)
		for k := part * batch; k < min((part+1)*batch, frames) && ctx.Err() == nil; k++ {
			conditions := reading.Conditions.Row(k)
			footage.Read(frame.Pix, clip, k)
			r.Stage.Steady(frame, conditions[:staged])
			// An intruder is more than a cell or two, and more than the usual strays vary by.
			if count, box := r.decode(frame, drawn, reading.Values.Row(k), reading.Variances.Row(k), conditions[staged:]); count > 2*r.Strays+2 {
				intrusions[k] = box
				if hider, can := r.Decoder.(Hider); can {
					hider.Hide(reading.Values.Row(k), box)
				}
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for k, box := range intrusions {
		switch last := len(reading.SetAside) - 1; {
		case box.Empty():
		case last >= 0 && reading.SetAside[last].To == k:
			reading.SetAside[last].To, reading.SetAside[last].Region = k+1, box.Union(reading.SetAside[last].Region)
		default:
			reading.SetAside = append(reading.SetAside, camera.Aside{From: k, To: k + 1, Region: box, Reason: "something passed in front"})
		}
	}
	return reading, nil
}

// decode reads a steadied frame. It counts and bounds the cells of a grid in which most values are far from the decoder's drawing.
func (r Rig) decode(frame, drawn Image, values, variances, pose []float64) (count int, box image.Rectangle) {
	r.Decoder.Read(frame, values, variances, pose)
	r.Decoder.Draw(drawn, values, pose)
	side, far := max(6, min(frame.Width, frame.Height)/16), float32(5*r.Stage.Noise)
	for top := 0; top < frame.Height; top += side {
		for left := 0; left < frame.Width; left += side {
			cell, strays := image.Rect(left, top, min(left+side, frame.Width), min(top+side, frame.Height)), 0
			for y := top; y < cell.Max.Y; y++ {
				for i := frame.Index(left, y); i < frame.Index(cell.Max.X, y); i++ {
					if miss := frame.Pix[i] - drawn.Pix[i]; miss > far || miss < -far {
						strays++
					}
				}
			}
			if 2*strays > side*side*frame.Channels {
				// The intruder's rim lies in the cells around.
				count, box = count+1, box.Union(cell.Inset(-side/2))
			}
		}
	}
	return count, box.Intersect(image.Rect(0, 0, frame.Width, frame.Height))
}

// Render draws a frame from the values at the sites, under a row of a Reading's conditions or nil.
func (r Rig) Render(_ context.Context, dst []float32, values, conditions []float64) error {
	frame, staged := Image{r.Stage.Still.Picture, dst}, r.Stage.Conditions()
	if conditions == nil {
		_, pose := r.Decoder.Size()
		r.Decoder.Draw(frame, values, make([]float64, pose))
		return nil
	}
	r.Decoder.Draw(frame, values, conditions[staged:])
	r.Stage.Film(frame, conditions)
	return nil
}

// Notes tell the user what was allowed for.
func (r Rig) Notes() []string {
	if r.Stage.Shakes {
		return []string{"The camera shook, so each frame was steadied against the background."}
	}
	return nil
}

// Stored is a Rig without its Decoder, as a model's file holds it. A change to it is a new version of every camera that stores it.
type Stored struct {
	Width, Height, Channels int
	Still, Scatter          []float32
	Noise                   float64
	Shakes                  bool
	Low, High               float32
	Strays                  int
}

// Stored returns what Load needs.
func (r Rig) Stored() Stored {
	s := r.Stage
	return Stored{s.Still.Width, s.Still.Height, s.Still.Channels, s.Still.Pix, s.Scatter.Pix, s.Noise, s.Shakes, s.Low, s.High, r.Strays}
}

// Image gives stored values the size of the frames.
func (s Stored) Image(values []float32) Image {
	return Image{camera.Picture{Width: s.Width, Height: s.Height, Channels: s.Channels}, values}
}

// Load makes the Rig again.
func (s Stored) Load(decoder Decoder) Rig {
	stage := &Stage{Still: s.Image(s.Still), Scatter: s.Image(s.Scatter), Noise: s.Noise, Shakes: s.Shakes, Low: s.Low, High: s.High}
	stage.prepare()
	return Rig{stage, decoder, s.Strays}
}
