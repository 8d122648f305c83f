package jobs

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// serviceMetrics counts what this process did, except for depth, which covers the whole store.
type serviceMetrics struct {
	depth         *prometheus.GaugeVec
	finished      *prometheus.CounterVec
	seconds, wait *prometheus.HistogramVec
	lost          prometheus.Counter
}

func newServiceMetrics() *serviceMetrics {
	buckets := prometheus.ExponentialBuckets(0.05, 3, 13)
	m := &serviceMetrics{
		depth: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "fieldtwin_queue_depth", Help: "Unfinished jobs in the store.",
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
	m.census(nil)
	return m
}

// Metrics returns the service's Prometheus collectors.
func (s *Service) Metrics() []prometheus.Collector {
	m := s.metrics
	return []prometheus.Collector{m.depth, m.finished, m.seconds, m.wait, m.lost}
}

func (m *serviceMetrics) census(open map[string]*sighting) {
	for _, l := range lanes {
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

// announce logs and counts a job's new state.
func (s *Service) announce(job jobRecord, e entry) {
	log := s.log.With("job", job.ID, "kind", job.Kind, "lane", job.Lane)
	switch {
	case e.State == Running && e.Attempts == 1:
		s.metrics.wait.WithLabelValues(job.Lane).Observe(e.At.Sub(store.IDTime(job.ID)).Seconds())
	case e.State.Final():
		s.metrics.finished.WithLabelValues(job.Kind, string(e.State)).Inc()
		if e.Attempts > 0 {
			seconds := e.At.Sub(e.Started).Seconds()
			s.metrics.seconds.WithLabelValues(job.Kind).Observe(seconds)
			log = log.With("seconds", seconds)
		}
	}
	if e.State == Failed {
		log.Warn("job failed", "attempts", e.Attempts, "error", e.Error)
	} else {
		log.Info("job "+string(e.State), "attempts", e.Attempts)
	}
}
