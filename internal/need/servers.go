package need

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// Address returns a loopback address on which nothing listens.
func Address(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Listening waits until address takes connections.
func Listening(t testing.TB, address string) {
	t.Helper()
	var err error
	for range 6000 {
		var connection net.Conn
		if connection, err = net.Dial("tcp", address); err == nil {
			connection.Close()
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Fatal(err)
}

// RedisServer is a real Redis that keeps nothing on disk.
type RedisServer struct {
	URL     string
	t       testing.TB
	address string
	process *exec.Cmd
}

// Redis starts a redis-server on loopback, which lasts until the test ends.
func Redis(t testing.TB) *RedisServer {
	t.Helper()
	r := &RedisServer{t: t, address: Address(t)}
	r.URL = "redis://" + r.address
	r.Start()
	t.Cleanup(r.Stop)
	return r
}

// Start brings a stopped server back, empty.
func (r *RedisServer) Start() {
	r.t.Helper()
	host, port, _ := net.SplitHostPort(r.address)
	r.process = exec.Command(Program(r.t, "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", r.t.TempDir())
	if err := r.process.Start(); err != nil {
		r.t.Fatal(err)
	}
	Listening(r.t, r.address)
}

// Stop kills the server.
func (r *RedisServer) Stop() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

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
