//go:build unix

package cmd

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/npz"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

var (
	longFaults = flag.Bool("long", false, "run TestFaults with 300 jobs and 50 faults")
	faultSeed  = flag.Uint64("fault-seed", 1, "seed of TestFaults")
)

const faultLease = time.Second

// cluster is a server with no workers of its own, worker processes and a real Redis.
type cluster struct {
	t       *testing.T
	redis   *need.RedisServer
	shared  []string
	address string
	server  *testbed.Process
	client  *client.Client
	workers []*testbed.Process
	// fill is from fillable, and film is a dataset to train on.
	fill func() (free func())
	film string
	// all holds every process that there has been, for their logs.
	all []*testbed.Process
}

func newCluster(t *testing.T, data string, workers int) *cluster {
	skipIfShort(t)
	c := &cluster{t: t, redis: need.Redis(t), address: testbed.Address(t), workers: make([]*testbed.Process, workers)}
	data, c.fill = fillable(t, data)
	c.shared = []string{"--redis", c.redis.URL, "--data", data, "--lease", faultLease.String()}
	c.startServer()
	c.client = client.New(c.server.URL, "")
	for i := range c.workers {
		c.startWorker(i)
	}
	return c
}

func (c *cluster) startServer() {
	c.server = testbed.Serve(c.t, self, append([]string{"--addr", c.address, "--workers", "0"}, c.shared...)...)
	c.all = append(c.all, c.server)
}

func (c *cluster) startWorker(i int) {
	c.workers[i] = testbed.Start(c.t, testbed.Command(self, append([]string{"worker"}, c.shared...)...))
	c.all = append(c.all, c.workers[i])
}

// strike causes one fault, and returns a function that mends it.
func (c *cluster) strike(kind, worker int) (mend func()) {
	victim := c.workers[worker]
	switch kind {
	case 0:
		if c.fill != nil {
			return c.strikeFull()
		}
		fallthrough
	case 1, 5:
		victim.Kill()
		return func() { c.startWorker(worker) }
	case 2:
		succeed(c.t, victim.Signal(syscall.SIGSTOP))
		return func() {
			time.Sleep(2 * faultLease)
			succeed(c.t, victim.Signal(syscall.SIGCONT))
		}
	case 3:
		c.redis.Stop()
		return c.redis.Start
	case 4:
		c.server.Kill()
		return c.startServer
	default:
		succeed(c.t, victim.Signal(syscall.SIGTERM))
		victim.Wait()
		return func() { c.startWorker(worker) }
	}
}

const faultKinds = 7

// post sends a spec under a key that makes sending it again harmless.
func (c *cluster) post(key int, spec []byte) (job jobs.Job) {
	header := http.Header{"Idempotency-Key": {fmt.Sprint(key)}}
	answer := testbed.Must(c.client.Do(c.t.Context(), http.MethodPost, "/v1/jobs", header, bytes.NewReader(spec)))(c.t)
	defer answer.Close()
	succeed(c.t, json.NewDecoder(answer).Decode(&job))
	return job
}

func TestFaults(t *testing.T) {
	jobCount, faultCount := 24, faultKinds
	if *longFaults {
		jobCount, faultCount = 300, 50
	}
	need.EachStore(t, func(t *testing.T, data string) {
		if !*longFaults {
			t.Parallel() // The short run mostly waits.
		}
		c, random := newCluster(t, data, 3), rand.New(rand.NewPCG(*faultSeed, 0))
		c.film = uploadPulse(t, c.client, 2, 8)
		training := trainingSpec(c.film, "aligned", 150)
		undisturbed := artifact(t, c.client, finish(t, c.client, submit(t, c.client, training)).ID, "reconstruction.png")
		spec := func(i int) []byte {
			if i%12 == 0 {
				return training
			}
			return unrulySpec(0.3, i)
		}

		// Jobs keep coming, so that faults meet them at every stage. seen holds the first final answer about each.
		var ids []string
		seen := map[string]string{}
		var kinds []int
		for fault := range faultCount {
			for len(ids) < (fault+1)*jobCount/faultCount {
				ids = append(ids, c.post(len(ids), spec(len(ids))).ID)
			}
			if len(kinds) == 0 {
				kinds = random.Perm(faultKinds)
			}
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			mend := c.strike(kinds[0], random.IntN(len(c.workers)))
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			mend()
			kinds = kinds[1:]
			for _, id := range ids {
				if seen[id] != "" {
					continue
				}
				if job := testbed.Must(c.client.Job(t.Context(), id))(t); job.State.Final() {
					seen[id] = fmt.Sprint(job.State, job.Finished, string(job.Result))
				}
			}
		}

		restarted, failed, noRoom, models := 0, 0, 0, 1
		for i, id := range ids {
			job := testbed.Must(c.client.Follow(t.Context(), id, nil))(t)
			if before := seen[id]; before != "" && before != fmt.Sprint(job.State, job.Finished, string(job.Result)) || c.post(i, spec(i)).ID != id {
				t.Errorf("job %s changed, from %s", id, before)
			}
			restarted += min(1, job.Attempts-1)
			switch {
			case job.State == jobs.Failed && job.Attempts >= 3 && strings.Contains(*job.Error, "died 3 times"):
				failed++ // By chance, three kills may hit one job.
			case job.State == jobs.Failed && c.fill != nil && strings.Contains(*job.Error, "store is full"):
				noRoom++
			case job.State != jobs.Succeeded:
				t.Errorf("job %s is %s", id, testbed.Must(json.Marshal(job))(t))
			case job.Kind == "train":
				if models++; !bytes.Equal(artifact(t, c.client, id, "reconstruction.png"), undisturbed) {
					t.Errorf("training %s, after %d attempts, differs from an undisturbed one", id, job.Attempts)
				}
			default:
				if got, want := lastValue(t, artifact(t, c.client, id, "field.npz")), float64(i)/math.E; math.Abs(got-want) > 1e-6*want {
					t.Errorf("job %s ends at %g, not %g", id, got, want)
				}
			}
		}
		c.checkCounts(map[string]int{"jobs": jobCount + 1, "models": models})
		t.Logf("%d jobs, %d faults: %d jobs were started again, %d failed on their third dead worker, and %d on a full store", jobCount, faultCount, restarted, failed, noRoom)
		if failed > jobCount/50 {
			t.Error("too many jobs were blamed for their workers' deaths")
		}
	})
}

// checkCounts also checks that no two processes ever logged an end of the same job.
func (c *cluster) checkCounts(want map[string]int) {
	for collection, count := range want {
		var items []json.RawMessage
		_, listed, _ := invoke(c.t, "list", collection, "--limit", "0", "--json", "--server", c.server.URL)
		if succeed(c.t, json.Unmarshal([]byte(listed), &items)); len(items) != count {
			c.t.Errorf("there are %d %s, not %d", len(items), collection, count)
		}
	}
	ends := map[string]int{}
	for _, process := range c.all {
		for _, match := range regexp.MustCompile(`"job (?:succeeded|failed)" job=(\w+)`).FindAllStringSubmatch(process.Output(), -1) {
			if ends[match[1]]++; ends[match[1]] > 1 {
				c.t.Errorf("job %s ended twice", match[1])
			}
		}
	}
	// A kill may fall between an end and its line in the log, but not often.
	if len(ends) < want["jobs"]*3/4 {
		c.t.Errorf("the logs show only %d ends", len(ends))
	}
}

func lastValue(t *testing.T, field []byte) float64 {
	archive := testbed.Must(npz.OpenArchive(bytes.NewReader(field), int64(len(field))))(t)
	mean := testbed.Must(testbed.Must(archive.Open("mean"))(t).Floats())(t)
	return mean[len(mean)-1]
}

func TestJobThatKillsItsWorkerThreeTimesFails(t *testing.T) {
	t.Parallel()
	c := newCluster(t, t.TempDir(), 1)
	id := submit(t, c.client, unrulySpec(-1, 1))
	for range 3 {
		testbed.Await(t, "the worker dies", c.workers[0].Ended)
		c.startWorker(0)
	}
	if job := testbed.Must(c.client.Follow(t.Context(), id, nil))(t); job.State != jobs.Failed || !strings.Contains(*job.Error, "died 3 times") {
		t.Errorf("the job is %+v", job)
	}
	finish(t, c.client, submit(t, c.client, unrulySpec(0, 1)))
}

func TestPausedWorkerLosesItsJobAndTerminatedOneHandsItBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t, t.TempDir(), 1)
	id := submit(t, c.client, unrulySpec(1000, 1))
	attempt := func(n int) func(jobs.Job) bool {
		return func(job jobs.Job) bool { return job.State == jobs.Running && job.Attempts >= n }
	}
	awaitJob(t, c.client, id, attempt(1))
	succeed(t, c.workers[0].Signal(syscall.SIGSTOP))
	c.startWorker(0)
	awaitJob(t, c.client, id, attempt(2))
	// The job is asleep and deaf to the shutdown, and must be handed back all the same.
	succeed(t, c.workers[0].Signal(syscall.SIGTERM))
	if code := c.workers[0].Wait().ExitCode(); code != 0 || !strings.Contains(c.workers[0].Output(), `"job queued" job=`+id) {
		t.Errorf("the worker's exit code is %d", code)
	}
}

func TestCtrlCCancelsTheJobOfRun(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	server := client.New(testbed.Serve(t, self).URL, "")
	recipe, video := tempFile(t, "spec.json", string(trainingSpec("", "aligned", 5_000_000))), tempFile(t, "pulse.npz", string(pulseFile(t, 2, 8)))
	run := testbed.Start(t, testbed.Command(self, "run", recipe, video, "--server", server.URL, "--out", t.TempDir()))
	listed := func() []jobs.Job {
		return testbed.Must(client.List[jobs.Job](t.Context(), server, "jobs", "", 1))(t).Items
	}
	testbed.Await(t, "the job is accepted", func() bool { return len(listed()) > 0 })
	succeed(t, run.Signal(os.Interrupt))
	if code := run.Wait().ExitCode(); code != exitInterrupted || listed()[0].State != jobs.Canceled {
		t.Errorf("the exit code is %d, and the job is %s", code, listed()[0].State)
	}
}
