// Package queue carries job ids to workers, through asynq and Redis. It may
// lose an id or deliver it twice: the records in the store decide what runs.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const taskType = "fieldtwin:job"

// Queue is a set of named first-in, first-out lanes.
type Queue struct {
	options  redis.Options
	redis    *redis.Client
	log      *slog.Logger
	embedded *miniredis.Miniredis
	stop     context.CancelFunc
	// consumers are those still shutting down, which lasts as long as the rest of a poll.
	consumers sync.WaitGroup
}

// Open uses the Redis at url, which need not be up yet, or starts a private one if url is empty.
func Open(url string, log *slog.Logger) (*Queue, error) {
	q := &Queue{log: log}
	options, err := q.locate(url)
	if err != nil {
		return nil, err
	}
	options.ContextTimeoutEnabled = true
	options.DialTimeout, options.ReadTimeout = 2*time.Second, 2*time.Second
	options.MaxRetries = 1
	q.options, q.redis = *options, redis.NewClient(options)
	return q, nil
}

func (q *Queue) locate(url string) (*redis.Options, error) {
	if url != "" {
		options, err := redis.ParseURL(url)
		if err != nil {
			// The parser's error would echo the password.
			return nil, errors.New("the Redis URL must look like redis://:password@host:6379/0")
		}
		return options, nil
	}
	q.embedded = miniredis.NewMiniRedis()
	password := rand.Text()
	q.embedded.RequireAuth(password)
	if err := q.embedded.StartAddr("127.0.0.1:0"); err != nil {
		return nil, fmt.Errorf("starting the embedded Redis: %w", err)
	}
	var ctx context.Context
	ctx, q.stop = context.WithCancel(context.Background())
	go q.expire(ctx)
	return &redis.Options{Addr: q.embedded.Addr(), Password: password}, nil
}

// expire moves the embedded Redis's clock, which does not run by itself.
func (q *Queue) expire(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
			q.embedded.FastForward(time.Second)
		}
	}
}

// Close disconnects. An embedded Redis holds nothing of value, so it is left to stop in the background.
func (q *Queue) Close() error {
	if q.embedded == nil {
		return q.disconnect()
	}
	go func() {
		_ = q.disconnect()
		q.stop()
		q.embedded.Close()
	}()
	return nil
}

// disconnect waits for the consumers, so that they leave Redis tidy.
func (q *Queue) disconnect() error {
	q.consumers.Wait()
	return q.redis.Close()
}

// Probe reports whether Redis takes a write. One that is full or read-only answers a ping, yet carries nothing.
func (q *Queue) Probe(ctx context.Context) error {
	return explain(q.redis.Set(ctx, "fieldtwin:probe", "", time.Minute).Err())
}

// explain makes an error fit to show a user.
func explain(err error) error {
	if answer, ok := errors.AsType[redis.Error](err); ok {
		return fmt.Errorf("the queue's Redis refuses: %w", answer)
	}
	if err != nil {
		return errors.New("the queue's Redis cannot be reached") // The cause would name its address.
	}
	return nil
}

// Push adds an id to the end of a lane.
func (q *Queue) Push(ctx context.Context, lane, id string) error {
	const never = 10 * 365 * 24 * time.Hour // asynq takes 0 to mean 30 minutes.
	// A client announces each lane only once. Were it kept, then after Redis
	// restarted empty, Waiting would never find the lane again.
	client := asynq.NewClientFromRedisClient(q.redis)
	_, err := client.EnqueueContext(ctx, asynq.NewTask(taskType, []byte(id)), asynq.Queue(lane), asynq.MaxRetry(0), asynq.Timeout(never))
	return err
}

// Waiting lists the ids in a lane that no worker has taken.
func (q *Queue) Waiting(lane string) ([]string, error) {
	tasks, err := asynq.NewInspectorFromRedisClient(q.redis).ListPendingTasks(lane, asynq.PageSize(1<<20))
	if errors.Is(err, asynq.ErrQueueNotFound) {
		return nil, nil
	}
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = string(task.Payload)
	}
	return ids, explain(err)
}

// Consume calls handle with a lane's ids, at most slots at a time, until ctx
// ends and the calls have returned. It looks into an empty lane every poll.
func (q *Queue) Consume(ctx context.Context, lane string, slots int, poll time.Duration, handle func(id string)) error {
	client := redis.NewClient(new(q.options))
	client.AddHook(pauseAfterError{ctx})
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Concurrency: slots, Queues: map[string]int{lane: 1}, TaskCheckInterval: poll, Logger: quiet{q.log},
	})
	// asynq frees a slot when Redis has been away for long, though the handler still runs.
	busy := make(chan struct{}, slots)
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		select {
		case busy <- struct{}{}:
			defer func() { <-busy }()
			handle(string(task.Payload()))
		case <-ctx.Done():
		}
		return nil
	}))
	if err != nil {
		return errors.Join(err, client.Close())
	}
	<-ctx.Done()
	q.consumers.Go(func() {
		server.Shutdown()
		_ = client.Close()
	})
	for range slots {
		busy <- struct{}{}
	}
	return nil
}

// pauseAfterError slows a consumer, as asynq asks again at once whatever went wrong.
type pauseAfterError struct{ consuming context.Context }

func (pauseAfterError) DialHook(next redis.DialHook) redis.DialHook { return next }

func (pauseAfterError) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (p pauseAfterError) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		err := next(ctx, command)
		// A new connection tries commands that older servers lack, and a script is first tried by its hash.
		if err != nil && strings.HasPrefix(command.Name(), "eval") && !errors.Is(err, redis.Nil) && !redis.HasErrorPrefix(err, "NOSCRIPT") {
			select {
			case <-p.consuming.Done():
			case <-time.After(time.Second):
			}
		}
		return err
	}
}

// quiet logs asynq's messages for debugging only. They are about deliveries,
// which do not decide anything, and an outage is reported once by the caller.
type quiet struct{ log *slog.Logger }

func (l quiet) Debug(...any)      {}
func (l quiet) Info(...any)       {}
func (l quiet) Warn(args ...any)  { l.log.Debug(fmt.Sprint(args...)) }
func (l quiet) Error(args ...any) { l.log.Debug(fmt.Sprint(args...)) }
func (l quiet) Fatal(args ...any) { l.log.Error(fmt.Sprint(args...)) }

// silent drops go-redis's messages, which would bypass the structured log. Its errors reach the callers anyway.
type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}

func init() { redis.SetLogger(silent{}) }
