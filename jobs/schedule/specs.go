package schedule

import (
	"context"
	"encoding/json"

	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// smallSpec is the most bytes of specs that a record holds, and so that lists and the reconciler carry.
const smallSpec = 16 << 10

func specKey(job string) string { return catalogue.Folder(job) + "/spec" }

// Specs returns a job's whole specs, once there is the memory to work with them.
func (s *Scheduler) Specs(ctx context.Context, job Record) (Specs, error) {
	if !job.Apart {
		return job.Specs, nil
	}
	file, err := s.store.Open(ctx, specKey(job.ID))
	if err != nil {
		return Specs{}, err
	}
	defer file.Close()
	// The file, its two texts, and one of them again as it is sent or decoded.
	if _, err := memory.Reserve(ctx, "the spec", 3*float64(file.Size())); err != nil {
		return Specs{}, err
	}
	return store.ReadJSON[Specs](ctx, s.store, specKey(job.ID))
}

// Brief returns a spec that is small enough for a list, and whether anything was left out of it.
func (r Record) Brief() (spec json.RawMessage, abridged bool) {
	return abridge(r.Spec, smallSpec), r.Apart || len(r.Spec) > smallSpec // Format 1 has no specs apart.
}

// abridge fits JSON into about room bytes, which an object's members share equally. It returns nil if nothing fits.
func abridge(text json.RawMessage, room int) json.RawMessage {
	if len(text) <= room {
		return text
	}
	var members map[string]json.RawMessage
	if room < len("{}") || text[0] != '{' || json.Unmarshal(text, &members) != nil {
		return nil
	}
	share := room / max(1, len(members))
	for name, value := range members {
		if members[name] = abridge(value, max(0, share-len(name)-len(`"":,`))); members[name] == nil {
			delete(members, name)
		}
	}
	short, _ := json.Marshal(members) // They have just been read.
	return short
}
