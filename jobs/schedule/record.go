package schedule

import (
	"encoding/json"
	"time"

	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// State is where a job stands.
type State string

// The states of a job. A running job is queued again if its worker stops.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Canceled  State = "canceled"
)

// Final reports whether a job in this state stays in it.
func (s State) Final() bool { return s == Succeeded || s == Failed || s == Canceled }

// Record is a job as it was accepted. It never changes.
type Record struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	Specs
	// Apart says that Spec is abridged, and that the whole Specs are in a file of their own.
	Apart bool `json:"apart,omitempty"`
	// Needs cannot be deleted until the job has ended. Inputs names them for users.
	Needs  []string        `json:"needs,omitempty"`
	Inputs []catalogue.Ref `json:"inputs,omitempty"`
	Cost
	// Parts must all have ended before the job itself runs.
	Parts []Part `json:"parts,omitempty"`
	// Key is where its idempotency key is stored, if it has one.
	Key string `json:"key,omitempty"`
	// Follows is the job whose success started this one, and RerunOf the one that it repeats.
	Follows string `json:"follows,omitempty"`
	RerunOf string `json:"rerun_of,omitempty"`
	// Refusal is why a job that was promised to follow another cannot run after all.
	Refusal string `json:"refusal,omitempty"`
}

// Specs are a job's spec with its defaults filled in, and as it was asked for. Format 1 has no Request.
type Specs struct {
	Spec    json.RawMessage `json:"spec"`
	Request json.RawMessage `json:"request,omitempty"`
}

// Cost is what a task is expected to take.
type Cost struct {
	Lane    string  `json:"lane"`
	Memory  int64   `json:"memory"`
	Seconds float64 `json:"seconds,omitempty"`
}

// Part is a piece of a job that is a task of its own.
type Part struct {
	Name string `json:"name"`
	Cost
}

// Entry is one state in a task's history. A task with no entries is queued.
type Entry struct {
	// number counts from 1, and is the file's name.
	number int

	State    State     `json:"state"`
	At       time.Time `json:"at"`
	Progress Progress  `json:"progress"`
	// Attempt, Attempts and Started describe the latest attempt so far.
	Attempt  string    `json:"attempt,omitempty"`
	Attempts int       `json:"attempts"`
	Started  time.Time `json:"started,omitzero"`
	// Worker holds a running task.
	Worker process `json:"worker,omitzero"`
	// Lost lists the attempts whose workers vanished, and which count against the task.
	Lost []string `json:"lost,omitempty"`
	// Setbacks counts the attempts that a passing fault spoilt.
	Setbacks int `json:"setbacks,omitempty"`
	// Lane, if set, replaces the one that was estimated.
	Lane string `json:"lane,omitempty"`
	// Interrupted marks a queued task whose worker stopped or died.
	Interrupted bool `json:"interrupted,omitempty"`
	// Waiting is what holds up a queued task, if it is more than its turn.
	Waiting string `json:"waiting,omitempty"`

	Outcome
	Artifacts []Artifact `json:"artifacts,omitempty"`
	Error     string     `json:"error,omitempty"`
}

// Outcome is what a task that succeeded has made, besides its artifacts.
type Outcome struct {
	Result json.RawMessage `json:"result,omitempty"`
	// Model is the record of a model, whose id is that of the attempt.
	Model json.RawMessage `json:"model,omitempty"`
	// Next is a job to be started now.
	Next *Record `json:"next,omitempty"`
}

// Progress says how far a job has come.
type Progress struct {
	// Fraction runs from 0 to 1 over the whole job.
	Fraction float64 `json:"fraction"`
	Stage    string  `json:"stage,omitempty" example:"training"`
	// Step counts up to Steps within the stage.
	Step  int `json:"step,omitempty"`
	Steps int `json:"steps,omitempty"`
	// Loss is the history of a training, thinned to 200 points. Lists leave it out.
	Loss []LossPoint `json:"loss,omitempty"`
}

// LossPoint is the loss at one step of a training.
type LossPoint struct {
	Step    int      `json:"step"`
	Train   float64  `json:"train"`
	HeldOut *float64 `json:"held_out,omitempty"`
}

// Artifact is a file that a job made.
type Artifact struct {
	Name string `json:"name" example:"field.npz"`
	// Bytes is left out for an MP4, which is made from its GIF when it is first asked for.
	Bytes     int64  `json:"bytes,omitempty"`
	MediaType string `json:"media_type" example:"application/octet-stream"`
}
