package queue

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestRedisThatTakesNoWritesIsReported(t *testing.T) {
	url := need.Redis(t).URL
	q := testbed.Must(Open(url, slog.New(slog.DiscardHandler)))(t)
	defer q.Close()
	for cause, c := range map[string]struct{ setting, broken, mended string }{
		"OOM": {"maxmemory", "1", "0"}, "NOREPLICAS": {"min-replicas-to-write", "1", "0"},
	} {
		testbed.Must(q.redis.ConfigSet(t.Context(), c.setting, c.broken).Result())(t)
		if err := q.Probe(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("wanted %s, got %v", cause, err)
		}
		testbed.Must(q.redis.ConfigSet(t.Context(), c.setting, c.mended).Result())(t)
		if err := q.Probe(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

func TestWrongPasswordIsNotTriedWithoutPause(t *testing.T) {
	url := need.Redis(t).URL
	admin := redis.NewClient(testbed.Must(redis.ParseURL(url))(t))
	defer admin.Close()
	testbed.Must(admin.ConfigSet(t.Context(), "requirepass", "right").Result())(t)
	q := testbed.Must(Open(strings.Replace(url, "://", "://:wrong@", 1), slog.New(slog.DiscardHandler)))(t)
	defer q.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if err := q.Consume(ctx, "lane", 1, time.Millisecond, func(string) {}); err != nil {
		t.Fatal(err)
	}
	stats := admin.InfoMap(t.Context(), "stats")
	if connections := testbed.Must(strconv.Atoi(stats.Item("Stats", "total_connections_received")))(t); connections > 20 {
		t.Errorf("there were %d connections", connections)
	}
	if err := q.Probe(t.Context()); err == nil || !strings.Contains(err.Error(), "WRONGPASS") {
		t.Errorf("the probe gave %v", err)
	}
}
