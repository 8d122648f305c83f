package schedule

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// metrics counts what this process did, except for depth, which covers the whole store.
type metrics struct {
	depth         *prometheus.GaugeVec
	finished      *prometheus.CounterVec
	seconds, wait *prometheus.HistogramVec
	lost          prometheus.Counter
}

func newMetrics(kinds []string) *metrics {
	buckets := prometheus.ExponentialBuckets(0.05, 3, 13)
	m := &metrics{
		depth: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "fieldtwin_queue_depth", Help: "Unfinished jobs and parts in the store.",
		}, []string{"lane", "state"}),
		finished: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fieldtwin_jobs_finished_total", Help: "Jobs that this process brought to a final state.",
		}, []string{"kind", "state"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fieldtwin_job_duration_seconds", Help: "Time from the start of a job's last attempt to its end.", Buckets: buckets,
		}, []string{"kind"}),
		wait: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fieldtwin_job_wait_seconds", Help: "Time from accepting a job to its first start.", Buckets: buckets,
		}, []string{"lane"}),
		lost: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "fieldtwin_attempts_lost_total", Help: "Jobs that this process took from a dead or silent worker.",
		}),
	}
	// A series that first appears at 1 shows no increase.
	for _, kind := range kinds {
		m.seconds.WithLabelValues(kind)
		for _, state := range []State{Succeeded, Failed, Canceled} {
			m.finished.WithLabelValues(kind, string(state))
		}
	}
	for _, l := range lanesByLength {
		m.wait.WithLabelValues(l.name)
	}
	m.census(nil)
	return m
}

// Metrics returns the scheduler's Prometheus collectors.
func (s *Scheduler) Metrics() []prometheus.Collector {
	m := s.metrics
	return []prometheus.Collector{m.depth, m.finished, m.seconds, m.wait, m.lost}
}

func (m *metrics) census(open map[string]*sighting) {
	for _, l := range lanesByLength {
		counts := map[State]float64{}
		for _, job := range open {
			if job.lane == l.name {
				counts[job.state]++
			}
		}
		for _, state := range []State{Queued, Running} {
			m.depth.WithLabelValues(l.name, string(state)).Set(counts[state])
		}
	}
}

// announce logs a task's new state, and counts a job's.
func (s *Scheduler) announce(t task, e Entry) {
	kind, lane, noun := t.job.Kind, t.cost(e).Lane, "job "
	log := t.log(s.log).With("kind", kind, "lane", lane)
	switch {
	case t.part > 0:
		noun = "part "
	case e.State == Running && e.Attempts == 1:
		s.metrics.wait.WithLabelValues(lane).Observe(e.At.Sub(store.IDTime(t.job.ID)).Seconds())
	case e.State.Final():
		s.metrics.finished.WithLabelValues(kind, string(e.State)).Inc()
		if e.Attempts > 0 {
			seconds := e.At.Sub(e.Started).Seconds()
			s.metrics.seconds.WithLabelValues(kind).Observe(seconds)
			log = log.With("seconds", seconds)
		}
	}
	switch {
	case e.State == Failed:
		log.Warn(noun+"failed", "attempts", e.Attempts, "error", e.Error)
	case e.Waiting != "":
		log.Warn(noun+"waits", "attempts", e.Attempts, "reason", e.Waiting)
	default:
		log.Info(noun+string(e.State), "attempts", e.Attempts)
	}
}
