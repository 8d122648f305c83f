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
	temp         string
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
	b := &bucket{client: client, name: u.Host}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		b.prefix = prefix + "/"
	}
	b.temp, err = os.MkdirTemp("", "fieldtwin-")
	return b, err
}

func (b *bucket) TempDir() string { return b.temp }
func (b *bucket) Close() error    { return os.RemoveAll(b.temp) }

func (b *bucket) object(key string) (string, error) {
	if !fs.ValidPath(key) || key == "." {
		return "", fmt.Errorf("%q: %w", key, ErrNotFound)
	}
	return b.prefix + key, nil
}

// translate maps the server's answers to this package's errors.
func translate(key string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	answer := minio.ToErrorResponse(err)
	switch {
	case answer.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", key, ErrNotFound)
	case answer.StatusCode == http.StatusPreconditionFailed:
		return fmt.Errorf("%s: %w", key, ErrExists)
	case answer.StatusCode == http.StatusInsufficientStorage || strings.Contains(answer.Code, "QuotaExceeded"):
		return ErrFull
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func (b *bucket) Create(ctx context.Context, key string, write func(io.Writer) error) error {
	tag := rand.Text()
	options := minio.PutObjectOptions{DisableMultipart: true, UserMetadata: map[string]string{writerTag: tag}}
	options.SetMatchETagExcept("*")
	err := b.put(ctx, key, write, options)
	if !errors.Is(err, ErrExists) {
		return err
	}
	info, statErr := b.client.StatObject(ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
	if statErr = translate(key, statErr); statErr != nil && !errors.Is(statErr, ErrNotFound) {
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
	name, err := b.object(key)
	if err != nil {
		return err
	}
	content := spool{folder: b.temp}
	defer content.discard()
	if err := fill(ctx, &content, write); err != nil {
		return Explain(err)
	}
	for pause := 20 * time.Millisecond; ; pause *= 2 {
		_, err = b.client.PutObject(ctx, b.name, name, content.reader(), content.size, options)
		// S3 answers 409 while a rival's conditional write is still undecided.
		if minio.ToErrorResponse(err).StatusCode != http.StatusConflict || pause > time.Second {
			return translate(key, err)
		}
		time.Sleep(pause)
	}
}

// spool holds an upload so that its length is known and it can be sent again:
// in memory while it is small, and then in a file.
type spool struct {
	folder string
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	s.size += int64(len(p))
	if s.size <= 1<<20 {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.folder, TempPrefix); err != nil {
			return 0, err
		}
		if _, err := s.file.Write(s.memory); err != nil {
			return 0, err
		}
	}
	return s.file.Write(p)
}

func (s *spool) reader() io.Reader {
	if s.file == nil {
		return bytes.NewReader(s.memory)
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) discard() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}

type bucketFile struct {
	*minio.Object
	key  string
	size int64
}

func (f bucketFile) Size() int64 { return f.size }

func (f bucketFile) Read(p []byte) (int, error) { return f.result(f.Object.Read(p)) }

func (f bucketFile) ReadAt(p []byte, offset int64) (int, error) {
	return f.result(f.Object.ReadAt(p, offset))
}

func (f bucketFile) result(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, translate(f.key, err)
}

func (b *bucket) Open(ctx context.Context, key string) (File, error) {
	name, err := b.object(key)
	if err != nil {
		return nil, err
	}
	object, err := b.client.GetObject(ctx, b.name, name, minio.GetObjectOptions{})
	if err != nil {
		return nil, translate(key, err)
	}
	info, err := object.Stat()
	if err != nil {
		object.Close()
		return nil, translate(key, err)
	}
	return bucketFile{object, key, info.Size}, nil
}

func (b *bucket) Read(ctx context.Context, key string) ([]byte, error) {
	name, err := b.object(key)
	if err != nil {
		return nil, err
	}
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, name, minio.GetObjectOptions{})
	if err != nil {
		return nil, translate(key, err)
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	return content, translate(key, err)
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
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		if object.Err != nil {
			return nil, translate(folder, object.Err)
		}
		if strings.HasSuffix(object.Key, "/") {
			continue // Some servers list the folders that they make.
		}
		if found = append(found, strings.TrimPrefix(object.Key, prefix)); len(found) == limit {
			break
		}
	}
	// The iterator ends without an error when its context does.
	return found, ctx.Err()
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	name, err := b.object(key)
	if err != nil {
		return err
	}
	return translate(key, b.client.RemoveObject(ctx, b.name, name, minio.RemoveObjectOptions{}))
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
