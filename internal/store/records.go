package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
)

// format is the version of every JSON record that this build writes.
// Version 2 keeps a large spec apart from its job's record, and has jobs with parts.
const format = 2

type envelope[T any] struct {
	Format int `json:"format"`
	Record T   `json:"record"`
}

// CreateJSON is Create for a record, which it tags with the format's version.
func CreateJSON(ctx context.Context, s Store, key string, record any) error {
	content, err := json.Marshal(envelope[any]{format, record})
	if err != nil {
		return err
	}
	return s.Create(ctx, key, Bytes(content))
}

// ReplaceJSON is Replace for a record.
func ReplaceJSON(ctx context.Context, s Store, key string, record any) error {
	content, err := json.Marshal(envelope[any]{format, record})
	if err != nil {
		return err
	}
	return s.Replace(ctx, key, Bytes(content))
}

// ReadJSON reads what CreateJSON or ReplaceJSON wrote.
func ReadJSON[T any](ctx context.Context, s Store, key string) (T, error) {
	var stored envelope[T]
	content, err := s.Read(ctx, key)
	if err != nil {
		return stored.Record, err
	}
	err = json.Unmarshal(content, &stored)
	if stored.Format > format {
		err = fmt.Errorf("it has format %d, from a newer fieldtwin; this one reads up to %d", stored.Format, format)
	}
	if err != nil {
		return stored.Record, fmt.Errorf("reading the record %s: %w", key, err)
	}
	return stored.Record, nil
}

// An id is base-32 digits: a countdown in microseconds, so that ascending
// order is newest first, and then 45 random bits.
const (
	idLength    = 20
	clockDigits = 11
	clockEnd    = 1<<(5*clockDigits) - 1
	digits      = "0123456789abcdefghijklmnopqrstuv"
)

// NewID returns a unique id that sorts before all earlier ones.
func NewID() string { return IDAt(time.Now()) }

// IDAt returns a unique id as if it were made at another moment.
func IDAt(moment time.Time) string {
	random := make([]byte, idLength-clockDigits)
	rand.Read(random)
	for i, b := range random {
		random[i] = digits[b%32]
	}
	return strconv.FormatInt(clockEnd-moment.UnixMicro(), 32) + string(random)
}

// ValidID reports whether NewID could have returned id, which makes it safe in a key.
func ValidID(id string) bool { return len(id) == idLength && strings.Trim(id, digits) == "" }

// IDTime returns the moment at which a valid id was made.
func IDTime(id string) time.Time {
	countdown, _ := strconv.ParseInt(id[:clockDigits], 32, 64)
	return time.UnixMicro(clockEnd - countdown).UTC()
}

// Collection is a set of write-once records, named by ids from NewID. A page
// of it costs the same however many records there are.
type Collection[T any] struct {
	Store Store
	// Noun is what one record is, such as "job". It names the folder, too.
	Noun string
}

func (c Collection[T]) folder() string { return c.Noun + "s" }

// shard spreads ids over folders by their time: 13 days, 18 minutes, 1 second.
func shard(id string) string { return path.Join(id[:3], id[3:5], id[5:7], id+".json") }

func idOf(name string) string { return strings.TrimSuffix(path.Base(name), ".json") }

// Key is where the record of a valid id is kept.
func (c Collection[T]) Key(id string) string { return c.folder() + "/" + shard(id) }

// Create stores a record, or returns ErrExists.
func (c Collection[T]) Create(ctx context.Context, id string, record T) error {
	return CreateJSON(ctx, c.Store, c.Key(id), record)
}

// Get takes any text as an id. Its ErrNotFound reads well enough to show a user.
func (c Collection[T]) Get(ctx context.Context, id string) (record T, err error) {
	err = ErrNotFound
	if ValidID(id) {
		record, err = ReadJSON[T](ctx, c.Store, c.Key(id))
	}
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%s %.40q was %w", c.Noun, id, ErrNotFound)
	}
	return record, err
}

// Delete removes the record of a valid id, if it is there.
func (c Collection[T]) Delete(ctx context.Context, id string) error {
	return c.Store.Delete(ctx, c.Key(id))
}

// IDs lists up to limit ids, newest first, starting after a valid id or, given "", at the newest.
func (c Collection[T]) IDs(ctx context.Context, after string, limit int) ([]string, error) {
	if after != "" {
		after = shard(after)
	}
	ids, err := Names(ctx, c.Store, c.folder(), after, limit, func(name string) bool {
		id := idOf(name)
		return ValidID(id) && shard(id) == name
	})
	for i, name := range ids {
		ids[i] = idOf(name)
	}
	return ids, err
}
