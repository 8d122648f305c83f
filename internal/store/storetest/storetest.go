// Package storetest helps the tests of packages that use a store.
package storetest

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// Flaky fails the writes that a test picks.
type Flaky struct {
	store.Store
	fault atomic.Pointer[func(key string) error]
}

// Decide has each write from now on end with what fault returns.
func (f *Flaky) Decide(fault func(key string) error) { f.fault.Store(&fault) }

// FailWrites makes writes of keys that contain part fail with err. A nil err mends the store.
func (f *Flaky) FailWrites(part string, err error) {
	f.Decide(func(key string) error {
		if strings.Contains(key, part) {
			return err
		}
		return nil
	})
}

// spoil lets a write get as far as its last byte before it fails.
func (f *Flaky) spoil(key string, write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		if err := write(w); err != nil || f.fault.Load() == nil {
			return err
		}
		return (*f.fault.Load())(key)
	}
}

// Create may fail.
func (f *Flaky) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	return f.Store.Create(ctx, key, f.spoil(key, write))
}

// Replace may fail.
func (f *Flaky) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return f.Store.Replace(ctx, key, f.spoil(key, write))
}

// Keys lists everything under the folders, or in the whole store.
func Keys(t testing.TB, s store.Store, folders ...string) (keys []string) {
	t.Helper()
	if folders == nil {
		folders = []string{"jobs", "datasets", "models", "twins", "open", "files", "keys", "loose"}
	}
	for _, folder := range folders {
		names, err := s.List(t.Context(), folder, "", 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			keys = append(keys, folder+"/"+name)
		}
	}
	return keys
}
