// Package jobs keeps datasets and models, and runs jobs on them.
//
// A job goes one way. Submit decodes a Spec, lets its kind resolve it, writes
// the record and queues the id. A worker claims it, and the kind's run method
// loads, computes and stores. Each kind of job is one file.
//
// The store is the truth, and Redis only a hint. The store holds:
//
//	jobs/…/ID.json                        a record, written once; so for datasets, models and twins
//	open/ID                               a copy of each unfinished job's record
//	files/ID/history/N                    a job's states, each written once
//	files/ID/attempts/A/                  an attempt's heartbeat and artifacts
//	files/ID/checkpoints/N                the latest checkpoint
//	files/ID/data                         a dataset's or a model's content
//	files/ID/batches/…/N, files/ID/state  a twin's observations, written once, and its latest state
//	files/ID/holders/H                    a model or twin that relies on this
//	keys/HASH                             the job of an idempotency key
//	loose/ID                              files that may have no record
//
// Every change of state is the exclusive creation of the next entry in the
// job's history. Whoever loses that race has been overtaken, whether by a
// cancel or by another worker, so a job has one result however workers fail.
package jobs
