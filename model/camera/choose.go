package camera

import (
	"context"
	"errors"
	"fmt"

	"github.com/fieldtwin/fieldtwin/model/observe"
	"github.com/fieldtwin/fieldtwin/model/statfem"
)

// Kind is one stated camera, before it is calibrated.
type Kind struct {
	// Name is never changed, since stored cameras carry it.
	Name string
	View View
	// Suits reports whether it could film this physics at all, with a response that may be left out.
	Suits func(domain *statfem.Domain, response Response) bool
	// Offer calibrates it. Every kind that suits is asked, so it should soon give up on footage of another kind, with a [Declined].
	Offer func(ctx context.Context, footage *Footage, domain *statfem.Domain, response Response) (*Offer, error)
	// Load undoes a camera's Store.
	Load func(stored Stored, domain *statfem.Domain) (Camera, error)
}

// Offer is a camera that was calibrated on some footage.
type Offer struct {
	Camera Camera
	// Model, unless nil, fits the pixels themselves, in place of a fit to the camera's readings. Camera is then
	// a first guess, by which the offer is scored, and what Model fits must be a [Calibrated].
	Model observe.Model
	// Notes tell the user what it found and assumed, in whole sentences.
	Notes []string
	// Score is filled in by Choose.
	Score Score
}

// Calibrated is a fit of the pixels, which has calibrated its camera along with the physics.
type Calibrated interface {
	observe.Fitted
	Camera() Camera
	// Trial is its own forecast of some frames. It is nil if it does not draw the pixels.
	Trial(ctx context.Context) (*Trial, error)
}

// Trial is some frames of a clip, of which a model was shown the first and has forecast the others.
type Trial struct {
	Times []float64
	Shown int
	// Read and Render fill in one of them as it was filmed, and as the model has it.
	Read   func(dst []float32, frame int)
	Render func(dst []float32, frame int) error
}

// ErrUseReadings is what an Offer's Model returns when it finds that it cannot describe the footage, as when
// something unseen keeps stirring the field. The readings of the Offer's Camera are then fitted, with a random forcing.
var ErrUseReadings = errors.New("the pixels cannot be fitted without a random forcing")

// Declined is the reason why a kind of camera cannot have filmed some footage, such as "no line stands out from the background".
type Declined string

func (d Declined) Error() string { return string(d) }

// Choose returns the offer with the least misfit, from the kinds that suit the spec and the physics. If there is none, the error is a [Declined].
func Choose(ctx context.Context, kinds []Kind, spec Spec, footage *Footage, domain *statfem.Domain) (*Offer, error) {
	var best *Offer
	refusals := Declined("")
	for _, kind := range Suited(kinds, spec, domain) {
		offer, err := kind.Offer(ctx, footage, domain, spec.Response)
		if reason, declined := errors.AsType[Declined](err); declined {
			if refusals != "" {
				refusals += ", and "
			}
			refusals += reason
			continue
		}
		if err == nil {
			offer.Score, err = Judge(ctx, offer.Camera, footage)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s camera: %w", kind.Name, err)
		}
		if best == nil || offer.Score.Misfit < best.Score.Misfit {
			best = offer
		}
	}
	switch {
	case best != nil:
		return best, nil
	case refusals == "":
		return nil, Declined("no stated camera suits this physics")
	}
	return nil, refusals
}

// Suited returns the kinds that the spec allows, and that could film the physics.
func Suited(kinds []Kind, spec Spec, domain *statfem.Domain) (suited []Kind) {
	for _, kind := range kinds {
		if (spec.View == "" || spec.View == kind.View) && kind.Suits(domain, spec.Response) {
			suited = append(suited, kind)
		}
	}
	return suited
}
