package need

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// RedisServer is a real Redis that keeps nothing on disk.
type RedisServer struct {
	URL     string
	t       testing.TB
	address string
	process *testbed.Process
}

// Redis starts a redis-server on loopback, which lasts until the test ends.
func Redis(t testing.TB) *RedisServer {
	t.Helper()
	r := &RedisServer{t: t, address: testbed.Address(t)}
	r.URL = "redis://" + r.address
	r.Start()
	return r
}

// Start brings a stopped server back, empty.
func (r *RedisServer) Start() {
	r.t.Helper()
	host, port, _ := net.SplitHostPort(r.address)
	command := testbed.Command(Program(r.t, "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", r.t.TempDir())
	r.process = testbed.Start(r.t, command)
	testbed.Await(r.t, "Redis listens", func() bool {
		connection, err := net.Dial("tcp", r.address)
		return err == nil && connection.Close() == nil
	})
}

// Stop kills the server.
func (r *RedisServer) Stop() { r.process.Kill() }

// Bucket returns the URL of an empty store on the S3 server that .ci/s3 starts.
func Bucket(t testing.TB) string {
	t.Helper()
	endpoint, err := url.Parse(os.Getenv("FIELDTWIN_TEST_S3"))
	if err != nil || endpoint.Host == "" {
		Missing(t, "there is no S3 server: run the tests under .ci/s3")
	}
	const bucket, region = "fieldtwin-test", "us-east-1"
	client, err := minio.New(endpoint.Host, &minio.Options{Creds: credentials.NewEnvAWS(), Secure: endpoint.Scheme == "https", Region: region})
	if err != nil {
		t.Fatal(err)
	}
	if err := client.MakeBucket(context.Background(), bucket, minio.MakeBucketOptions{}); err != nil {
		if exists, _ := client.BucketExists(context.Background(), bucket); !exists {
			t.Fatal(err)
		}
	}
	return fmt.Sprintf("s3://%s/%s?endpoint=%s&region=%s", bucket, strings.ToLower(rand.Text()), endpoint, region)
}

// EachStore runs a test on an empty folder and on an empty bucket.
func EachStore(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("disk", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("s3", func(t *testing.T) { test(t, Bucket(t)) })
}
