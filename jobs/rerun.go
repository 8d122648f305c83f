package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
	"github.com/fieldtwin/fieldtwin/jobs/schedule"
)

// Change is a JSON merge patch for the spec that a job was asked with, and for how its files were read.
type Change struct {
	Spec
	// Meta is merged into the meta of the spec's `dataset`, whose file is read again into a new dataset.
	Meta *dataset.Meta `json:"meta,omitempty"`
	// MetaOf does the same for any of the spec's datasets, by their ids.
	MetaOf map[string]dataset.Meta `json:"meta_of,omitempty"`
}

// Request returns a job's spec as it was asked for, without the defaults.
func (s *Service) Request(ctx context.Context, id string) (RawSpec, error) {
	status, err := s.scheduler.Status(ctx, id)
	if err != nil {
		return nil, err
	}
	specs, err := s.scheduler.Specs(ctx, status.Job)
	if specs.Request == nil {
		return specs.Spec, err
	}
	return specs.Request, err
}

// Rerun submits a job again with the JSON of a Change, which may be empty. The change applies to
// what was asked for, so that defaults which depend on it are chosen afresh. key is as for Submit.
func (s *Service) Rerun(ctx context.Context, id string, change []byte, key string) (job Job, err error) {
	members := map[string]json.RawMessage{}
	if len(bytes.TrimSpace(change)) > 0 {
		if err := strict.Decode(change, &members); err != nil {
			return Job{}, err
		}
	}
	request, err := json.Marshal([]any{id, members})
	if err != nil {
		return Job{}, err
	}
	var derived []string
	job, err = s.submit(ctx, key, request, func() (record schedule.Record, err error) {
		spec, metas, err := s.changeSpec(ctx, id, members)
		if err != nil {
			return record, err
		}
		for old, patch := range metas {
			fresh, err := s.DeriveDataset(ctx, old, patch)
			if errors.Is(err, store.ErrNotFound) {
				err = fault.Invalid("meta", "%v", err)
			}
			if err != nil {
				return record, err
			}
			derived = append(derived, fresh.ID)
			spec = bytes.ReplaceAll(spec, []byte(strconv.Quote(old)), []byte(strconv.Quote(fresh.ID)))
		}
		name, k, err := s.decode(spec)
		if err == nil {
			record, err = s.resolve(ctx, spec, name, k)
		}
		record.RerunOf = id
		return record, err
	})
	// A request that was refused, or that lost to a resent one, leaves no dataset behind.
	for _, fresh := range derived {
		if !slices.ContainsFunc(job.Inputs, func(input catalogue.Ref) bool { return input.ID == fresh }) {
			_ = s.DeleteDataset(context.WithoutCancel(ctx), fresh) // If it stays, it is listed like any other.
		}
	}
	return job, err
}

// changeSpec returns a job's request with a Change applied, and the patches for its datasets' metas.
func (s *Service) changeSpec(ctx context.Context, id string, change map[string]json.RawMessage) (spec []byte, metas map[string]json.RawMessage, err error) {
	meta, metaOf := change["meta"], change["meta_of"]
	delete(change, "meta")
	delete(change, "meta_of")
	if spec, err = s.Request(ctx, id); err != nil {
		return nil, nil, err
	}
	if _, err := memory.Reserve(ctx, "the spec", strict.Bytes(spec)); err != nil {
		return nil, nil, err
	}
	patch, err := json.Marshal(change)
	if err == nil {
		spec, err = strict.Patch(spec, patch)
	}
	if err == nil {
		_, _, err = s.decode(spec) // before any file is read for it
	}
	if err == nil && metaOf != nil {
		err = fault.Within("meta_of", strict.Decode(metaOf, &metas))
	}
	if err != nil {
		return nil, nil, err
	}
	for named := range metas {
		if !bytes.Contains(spec, []byte(strconv.Quote(named))) {
			return nil, nil, fault.Invalid("meta_of", "the spec does not name the dataset %.40q", named)
		}
	}
	if meta == nil || string(meta) == "null" {
		return spec, metas, nil
	}
	var kinds map[string]struct{ Dataset string }
	_ = json.Unmarshal(spec, &kinds) // It has just been read.
	for _, k := range kinds {
		if k.Dataset != "" && metas[k.Dataset] == nil {
			all := map[string]json.RawMessage{k.Dataset: meta}
			maps.Copy(all, metas)
			return spec, all, nil
		}
	}
	return nil, nil, fault.Invalid("meta", "is for a spec's `dataset`, and this has none, or meta_of has it already")
}
