package jobs

import (
	"context"
	"encoding/json"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// ErrQueueFull refuses a job while too many others are unfinished.
const ErrQueueFull = schedule.ErrQueueFull

// Submit checks a JSON spec and queues it. Once it has returned a job, that job
// will reach a final state. Calls with the same key, unless it is empty, and
// the same spec return the same job.
func (s *Service) Submit(ctx context.Context, spec []byte, key string) (Job, error) {
	name, k, err := s.decode(spec)
	if err != nil {
		return Job{}, err
	}
	// Written again, it is the same whatever its spacing and order.
	request, err := json.Marshal(map[string]kind{name: k})
	if err != nil {
		return Job{}, err
	}
	return s.submit(ctx, key, request, func() (schedule.Record, error) { return s.resolve(ctx, spec, name, k) })
}

func (s *Service) submit(ctx context.Context, key string, request []byte, resolve func() (schedule.Record, error)) (Job, error) {
	id, err := s.scheduler.Submit(ctx, key, request, resolve)
	if err != nil {
		return Job{}, err
	}
	return s.Job(context.WithoutCancel(ctx), id)
}

// resolve checks the kind that was decoded from a request, and describes its job.
func (s *Service) resolve(ctx context.Context, request []byte, name string, k kind) (record schedule.Record, err error) {
	err = s.resolvers.enter(ctx, func() (err error) {
		if record, err = s.inputs().describe(ctx, name, k, s.memory.Most()); err == nil {
			err = s.checkNextJob(ctx, k, record)
		}
		return fault.Within(name, err)
	})
	record.Request = request
	return record, err
}

func (in *inputs) describe(ctx context.Context, name string, k kind, maxMemory int64) (schedule.Record, error) {
	p := &plan{inputs: in}
	if err := k.resolve(ctx, p); err != nil {
		return schedule.Record{}, err
	}
	if err := p.admit(maxMemory); err != nil {
		return schedule.Record{}, err
	}
	spec, err := json.Marshal(map[string]kind{name: k})
	if err != nil {
		return schedule.Record{}, fault.Invalid("", "its numbers are too large or too small to work with: %v", err)
	}
	record := schedule.Record{Kind: name, Specs: schedule.Specs{Spec: spec}, Needs: p.needs, Inputs: p.found, Cost: schedule.Estimate(p.memory, p.seconds)}
	for _, part := range p.parts {
		record.Parts = append(record.Parts, schedule.Part{Name: part.name, Cost: schedule.Estimate(part.memory, part.seconds)})
	}
	return record, nil
}
