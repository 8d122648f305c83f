package jobs

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// The limits on one job.
const (
	// MaxSteps bounds any `steps` of a spec.
	MaxSteps = 10_000_000
	// MaxOutput bounds the bytes of a job's artifacts together.
	MaxOutput = 16 << 30
)

// plan is what a kind says of a job before it is accepted. The estimates are
// floats so that absurd sizes cannot overflow.
type plan struct {
	*inputs
	// memory is the peak in bytes, loaded datasets included.
	memory float64
	// output is the size of the artifacts in bytes.
	output float64
	// seconds is the run time on two cores. It chooses the lane, so a factor of three is close enough.
	seconds float64
}

// admit refuses a job that is estimated to be past the limits.
func (p *plan) admit(maxMemory int64) error {
	const remedy = "use fewer steps, clips or elements"
	switch {
	case !(p.output <= MaxOutput):
		return fault.Limit("", "the output would be about %s, and the limit is %s; %s", byteText(p.output), byteText(MaxOutput), remedy)
	case !(p.memory <= float64(maxMemory)):
		return fault.Limit("", "the job would need about %s of memory, and the limit is %s; %s, or raise --max-memory",
			byteText(p.memory), byteText(float64(maxMemory)), remedy)
	}
	return nil
}

func byteText(bytes float64) string { return humanize.IBytes(uint64(min(bytes, 1<<63))) }

// A lane is a queue with its own slots in every worker, so that no job waits behind a much longer one.
type lane struct {
	name string
	// limit is the longest estimate that it takes. The last lane has none.
	limit time.Duration
	// poll is how often an idle worker looks into it. Each look takes about a millisecond from a running training.
	poll time.Duration
}

var lanes = []lane{
	{"short", 5 * time.Second, 25 * time.Millisecond},
	{"medium", 5 * time.Minute, 100 * time.Millisecond},
	{"long", 0, 250 * time.Millisecond},
}

func (p *plan) lane() string {
	for _, l := range lanes {
		if p.seconds <= l.limit.Seconds() {
			return l.name
		}
	}
	return lanes[len(lanes)-1].name
}

// inputs finds the datasets and models that a spec names, and remembers them,
// so that they cannot be deleted while the job is unfinished. In each method,
// field is where the spec gave the id; a wrong id is a fault at that field.
type inputs struct {
	service *Service
	// needs holds every id that was found, and meshes those of meshes.
	needs, meshes []string
}

func (s *Service) inputs() *inputs { return &inputs{service: s} }

// datasetInfo returns a dataset's record, with the summary of its content.
func (in *inputs) datasetInfo(ctx context.Context, field, id string, want dataset.Kind) (Dataset, error) {
	record, err := findInput(ctx, in, in.service.datasets, field, id)
	if err != nil {
		return record, err
	}
	if record.Kind != want {
		return record, fault.Invalid(field, "dataset %s holds a %s, and a %s is needed here", id, record.Kind, want)
	}
	if want == dataset.KindMesh && !slices.Contains(in.meshes, id) {
		in.meshes = append(in.meshes, id)
	}
	return record, nil
}

// loadDataset reads a dataset into memory.
func (in *inputs) loadDataset(ctx context.Context, field, id string, want dataset.Kind) (loaded *dataset.Dataset, err error) {
	if _, err := in.datasetInfo(ctx, field, id, want); err != nil {
		return nil, err
	}
	err = in.service.readFile(ctx, dataKey(id), func(r io.Reader) error {
		loaded, err = dataset.Load(r)
		return err
	})
	return loaded, err
}

// modelInfo returns a model's record.
func (in *inputs) modelInfo(ctx context.Context, field, id string) (Model, error) {
	return findInput(ctx, in, in.service.models, field, id)
}

// loadModel passes read what was given to saveModel.
func (in *inputs) loadModel(ctx context.Context, field, id string, read func(io.Reader) error) error {
	if _, err := in.modelInfo(ctx, field, id); err != nil {
		return err
	}
	return in.service.readFile(ctx, dataKey(id), read)
}

func findInput[T any](ctx context.Context, in *inputs, records store.Collection[T], field, id string) (T, error) {
	record, err := records.Get(ctx, id)
	switch {
	case id == "":
		return record, fault.Invalid(field, "is required: give the id of a %s", records.Noun)
	case errors.Is(err, store.ErrNotFound):
		return record, fault.Invalid(field, "%v", err)
	case err == nil && !slices.Contains(in.needs, id):
		in.needs = append(in.needs, id)
	}
	return record, err
}
