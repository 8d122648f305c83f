package cores

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func ExampleDo() {
	squares := make([]int, 4)
	Do(len(squares), func(i int) { squares[i] = i * i })
	fmt.Println(squares)
	// Output: [0 1 4 9]
}

func TestNestedCallsSideBySideRunEveryTaskOnce(t *testing.T) {
	for _, count := range []int{1, 2, 5} {
		testbed.UseCores(t, count)
		var runs [3][7][11]atomic.Int32
		var jobs sync.WaitGroup
		for job := range runs {
			jobs.Go(func() {
				for range 50 {
					Do(7, func(i int) { Do(11, func(j int) { runs[job][i][j].Add(1) }) })
				}
			})
		}
		jobs.Wait()
		for i := range 3 * 7 * 11 {
			if n := runs[i/77][i/11%7][i%11].Load(); n != 50 {
				t.Fatalf("%d cores: task %d ran %d times in 50 calls", count, i, n)
			}
		}
	}
}

// meet returns a task that ends only when n of them are running at once.
func meet(n int) func(int) {
	var arrived sync.WaitGroup
	arrived.Add(n)
	return func(int) { arrived.Done(); arrived.Wait() }
}

func TestEveryCoreTakesPart(t *testing.T) {
	testbed.UseCores(t, 4)
	Do(4, meet(4))
}

func TestAWaitingCallerLendsItsCore(t *testing.T) {
	testbed.UseCores(t, 2)
	outer := meet(2)
	Do(2, func(i int) {
		outer(i)
		if i == 1 {
			Do(2, meet(2))
		}
	})
}

func TestOneCallNeverRunsMoreTasksThanCores(t *testing.T) {
	testbed.UseCores(t, 3)
	var running atomic.Int32
	Do(60, func(int) {
		if n := running.Add(1); n > 3 {
			t.Errorf("%d tasks at once on 3 cores", n)
		}
		time.Sleep(200 * time.Microsecond)
		running.Add(-1)
	})
}

func TestAPanicReachesTheCallerAfterTheOtherTasksEnd(t *testing.T) {
	testbed.UseCores(t, 2)
	for culprit := range 2 {
		var ended atomic.Bool
		func() {
			defer func() {
				// The first task is the caller's own, and so is its stack.
				value := fmt.Sprint(recover())
				if !strings.HasPrefix(value, "broken") || !ended.Load() || culprit == 1 && !strings.Contains(value, "cores_test.go") {
					t.Errorf("task %d: recovered %v; the other task had ended: %v", culprit, value, ended.Load())
				}
			}()
			both := meet(2)
			Do(2, func(i int) {
				both(i)
				if i == culprit {
					panic("broken")
				}
				time.Sleep(2 * time.Millisecond)
				ended.Store(true)
			})
		}()
	}
}

func burn(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		continue
	}
}

// BenchmarkDo shows the overhead: the ideal is 20 µs a call.
func BenchmarkDo(b *testing.B) {
	for b.Loop() {
		Do(Count(), func(int) { burn(20 * time.Microsecond) })
	}
}

// BenchmarkRequestWhileBusy times HTTP requests while every core computes. The
// client shares the process, so it waits for the scheduler as the server does.
func BenchmarkRequestWhileBusy(b *testing.B) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	var stop atomic.Bool
	var job sync.WaitGroup
	job.Go(func() {
		for !stop.Load() {
			Do(16*Count(), func(int) { burn(time.Millisecond) })
		}
	})
	var waits []time.Duration
	for b.Loop() {
		start := time.Now()
		response, err := server.Client().Get(server.URL)
		if err != nil {
			b.Error(err)
			break
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		waits = append(waits, time.Since(start))
	}
	stop.Store(true)
	job.Wait()
	if slices.Sort(waits); len(waits) > 0 {
		b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
	}
}
