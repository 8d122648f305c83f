// Package schedule takes each accepted job to exactly one final state, however
// workers, Redis and the store fail. It knows nothing of what a job computes.
//
// The store is the truth, and Redis only a hint. The store holds:
//
//	jobs/…/ID.json           a job's record, written once
//	open/ID                  a copy of it, until the job has ended and been tidied up
//	files/ID/spec            a spec that is too large for the record
//	files/ID/history/N       the job's states, each written once
//	files/ID/attempts/A/     an attempt's heartbeat and artifacts
//	files/ID/checkpoints/N   the latest checkpoint
//	files/ID/parts/P/        the same three for each part, while the job is open
//	keys/HASH                the job of an idempotency key
//
// What workers take from the queue is a task: a job, or one of its parts. Every
// change of a task's state is the exclusive creation of the next entry in its
// history. Whoever loses that race has been overtaken, whether by a cancel or
// by another worker. A task that has not ended, and whose job is no longer
// open, counts as cancelled: so a cancel reaches the parts, and needs no space.
package schedule
