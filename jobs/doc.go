// Package jobs runs jobs on datasets and models, and keeps twins.
//
// A job goes one way. Submit decodes a Spec and lets its kind resolve it.
// Package schedule records it and finds it a worker, where the kind's run
// method loads, computes and stores. Each kind of job is one file, and package
// catalogue keeps the records.
//
// To what those two packages store, a twin adds:
//
//	files/ID/batches/…/N   its observations, written once
//	files/ID/state         its latest state
package jobs
