package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// bucket keeps files under a prefix of an S3 bucket.
type bucket struct {
	client       *minio.Client
	name, prefix string
	// patience is how long a request may go unanswered, its retries included.
	patience time.Duration
}

// writerTag marks an object with the call that wrote it. A conditional write
// whose answer was lost is retried, and must not take its own object for a rival's.
const writerTag = "Writer"

func openBucket(location string) (*bucket, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" || u.User != nil {
		// The URL is not echoed, since it may hold a secret.
		return nil, errors.New("write s3://bucket/prefix?endpoint=URL&region=NAME, with the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	settings := u.Query()
	for name := range settings {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("unknown S3 setting %q: there are endpoint and region", name)
		}
	}
	endpoint := &url.URL{Scheme: "https", Host: "s3.amazonaws.com"}
	if settings.Has("endpoint") {
		endpoint, err = url.Parse(settings.Get("endpoint"))
		if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
			return nil, errors.New("the S3 endpoint must start with https:// or http://")
		}
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = 128
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: credentials.NewEnvAWS(), Secure: secure, Region: settings.Get("region"), Transport: transport, MaxRetries: 4,
	})
	if err != nil {
		return nil, err
	}
	b := &bucket{client: client, name: u.Host, patience: 10 * time.Second}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		b.prefix = prefix + "/"
	}
	return b, nil
}

func (b *bucket) TempDir() string { return os.TempDir() }

func (b *bucket) CreateTemp() (*os.File, error) {
	file, err := createTemp(b.TempDir())
	return file, Failure(err)
}

func (b *bucket) object(key string) (string, error) {
	if !fs.ValidPath(key) || key == "." {
		return "", fmt.Errorf("%q: %w", key, ErrNotFound)
	}
	return b.prefix + key, nil
}

func (b *bucket) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	tag := rand.Text()
	options := minio.PutObjectOptions{DisableMultipart: true, UserMetadata: map[string]string{writerTag: tag}}
	options.SetMatchETagExcept("*")
	err := b.put(ctx, key, write, options)
	if !errors.Is(err, ErrExists) {
		return err
	}
	c := b.call(ctx, key)
	info, statErr := b.client.StatObject(c.ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
	if statErr = c.end(statErr); statErr != nil && !errors.Is(statErr, ErrNotFound) {
		return statErr
	}
	if info.UserMetadata[writerTag] == tag {
		return nil
	}
	return err
}

func (b *bucket) Replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return b.put(ctx, key, write, minio.PutObjectOptions{})
}

func (b *bucket) put(ctx context.Context, key string, write func(io.Writer) error, options minio.PutObjectOptions) error {
	content := spool{store: b}
	defer content.discard()
	if err := fill(ctx, &content, write); err != nil {
		return Failure(err)
	}
	return b.send(ctx, key, content.reader(), content.size, options)
}

func (b *bucket) Import(ctx context.Context, key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return Failure(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Failure(err)
	}
	return b.send(ctx, key, file, info.Size(), minio.PutObjectOptions{})
}

func (b *bucket) Export(ctx context.Context, key string) (string, error) {
	from, err := b.Open(ctx, key)
	if err != nil {
		return "", err
	}
	defer from.Close()
	return Spool(b, from)
}

func (b *bucket) send(ctx context.Context, key string, content io.ReaderAt, size int64, options minio.PutObjectOptions) error {
	name, err := b.object(key)
	if err != nil {
		return err
	}
	for pause := 20 * time.Millisecond; ; pause *= 2 {
		c := b.call(ctx, key)
		// A write may have to wait for a rival, for a new volume, or for the network's buffers to drain.
		c.patience *= 3
		c.allow(0)
		options.Progress = c
		_, err = b.client.PutObject(c.ctx, b.name, name, io.NewSectionReader(content, 0, size), size, options)
		// S3 answers 409 while a rival's conditional write is still undecided.
		if ended := c.end(err); minio.ToErrorResponse(err).StatusCode != http.StatusConflict || pause > time.Second {
			return ended
		}
		time.Sleep(pause)
	}
}

const smallFile = 1 << 20

// spool holds an upload so that its length is known and it can be sent again:
// in memory while it is small, and then in a file.
type spool struct {
	store  Store
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	s.size += int64(len(p))
	if s.size <= smallFile {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		if s.file, err = s.store.CreateTemp(); err != nil {
			return 0, err
		}
		if _, err := s.file.Write(s.memory); err != nil {
			return 0, err
		}
	}
	return s.file.Write(p)
}

func (s *spool) reader() io.ReaderAt {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return s.file
}

func (s *spool) discard() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}

// bucketFile's call is timed only while a read waits for the server.
type bucketFile struct {
	*minio.Object
	call *call
	size int64
}

func (f bucketFile) Size() int64  { return f.size }
func (f bucketFile) Close() error { return f.call.end(f.Object.Close()) }

func (f bucketFile) Read(p []byte) (int, error) {
	f.call.allow(len(p))
	return f.result(f.Object.Read(p))
}

func (f bucketFile) ReadAt(p []byte, offset int64) (int, error) {
	f.call.allow(len(p))
	return f.result(f.Object.ReadAt(p, offset))
}

func (f bucketFile) result(n int, err error) (int, error) {
	if f.call.timer.Stop(); errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, f.call.translate(err)
}

func (b *bucket) Open(ctx context.Context, key string) (File, error) {
	name, err := b.object(key)
	if err != nil {
		return nil, err
	}
	c := b.call(ctx, key)
	object, err := b.client.GetObject(c.ctx, b.name, name, minio.GetObjectOptions{})
	if err != nil {
		return nil, c.end(err)
	}
	info, err := object.Stat()
	if err != nil {
		object.Close()
		return nil, c.end(err)
	}
	c.timer.Stop()
	return bucketFile{object, c, info.Size}, nil
}

func (b *bucket) Read(ctx context.Context, key string) ([]byte, error) {
	name, err := b.object(key)
	if err != nil {
		return nil, err
	}
	c := b.call(ctx, key)
	body, info, _, err := minio.Core{Client: b.client}.GetObject(c.ctx, b.name, name, minio.GetObjectOptions{})
	if err != nil {
		return nil, c.end(err)
	}
	defer body.Close()
	c.allow(int(info.Size))
	content, err := io.ReadAll(body)
	return content, c.end(err)
}

func (b *bucket) List(ctx context.Context, folder, after string, limit int) ([]string, error) {
	prefix, err := b.object(folder)
	if err != nil {
		return nil, err
	}
	prefix += "/"
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true, MaxKeys: min(limit, 1000)}
	if after != "" {
		options.StartAfter = prefix + after
	}
	var found []string
	c := b.call(ctx, folder)
	for object := range b.client.ListObjectsIter(c.ctx, b.name, options) {
		if c.allow(0); object.Err != nil {
			return nil, c.end(object.Err)
		}
		if strings.HasSuffix(object.Key, "/") {
			continue // Some servers list the folders that they make.
		}
		if found = append(found, strings.TrimPrefix(object.Key, prefix)); len(found) == limit {
			break
		}
	}
	// The iterator ends without an error when its context does.
	return found, c.end(c.ctx.Err())
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	name, err := b.object(key)
	if err != nil {
		return err
	}
	c := b.call(ctx, key)
	return c.end(b.client.RemoveObject(c.ctx, b.name, name, minio.RemoveObjectOptions{}))
}

func (b *bucket) DeleteFolder(ctx context.Context, folder string) error {
	names, err := b.List(ctx, folder, "", 0)
	for _, name := range names {
		if err == nil {
			err = b.Delete(ctx, folder+"/"+name)
		}
	}
	return err
}
