package blobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// bucketSilence is how long a bucket may send nothing before a request to it fails.
const bucketSilence = 2 * time.Minute

// bucket is a place in S3, or in a store that speaks its protocol. The objects are named as an OCI layout's files are.
type bucket struct {
	name   string
	prefix string
	client func() (*s3.Client, error) // made on first use
}

// newBucket takes an address such as s3://vet/blobs. The endpoint, the region and the credentials are found as
// AWS's own tools find them.
func newBucket(address string) (place, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Port() != "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, errors.New("the store must be written as s3://BUCKET or s3://BUCKET/PREFIX\n" +
			"  next: give an endpoint in $AWS_ENDPOINT_URL_S3, and credentials in AWS's usual variables")
	}
	return &bucket{name: parsed.Host, prefix: strings.Trim(parsed.Path, "/"), client: sync.OnceValues(newS3Client)}, nil
}

func newS3Client() (*s3.Client, error) {
	settings, err := config.LoadDefaultConfig(context.Background(),
		config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithReadTimeout(bucketSilence)),
		// Not every store knows AWS's checksums, and each blob is hashed when it is read.
		config.WithRequestChecksumCalculation(aws.RequestChecksumCalculationWhenRequired),
		config.WithResponseChecksumValidation(aws.ResponseChecksumValidationWhenRequired),
	)
	if err != nil {
		return nil, err
	}
	return s3.NewFromConfig(settings, func(options *s3.Options) {
		// A store of one's own seldom has a host name for each bucket.
		options.UsePathStyle = options.BaseEndpoint != nil
	}), nil
}

func (b *bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

func (b *bucket) key(digest v1.Hash) *string {
	return aws.String(path.Join(b.prefix, "blobs", digest.Algorithm, digest.Hex))
}

func (b *bucket) fetch(digest v1.Hash) (io.ReadCloser, error) {
	client, err := b.client()
	if err != nil {
		return nil, err
	}
	object, err := client.GetObject(context.Background(), &s3.GetObjectInput{Bucket: &b.name, Key: b.key(digest)})
	if err != nil {
		return nil, fmt.Errorf("fetch from %s: %w", b, err)
	}
	return object.Body, nil
}

func (b *bucket) push(from Layout, digests []v1.Hash) error {
	client, err := b.client()
	if err != nil {
		return err
	}
	for _, digest := range digests {
		if err := b.upload(client, from.path(digest), digest); err != nil {
			return err
		}
	}
	return nil
}

// upload leaves an object of the right size alone, since every entry has the same few large layers of its runtime.
func (b *bucket) upload(client *s3.Client, path string, digest v1.Hash) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	ctx := context.Background()
	there, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: b.key(digest)})
	if err == nil && aws.ToInt64(there.ContentLength) == info.Size() {
		return nil
	}
	_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: b.key(digest), Body: file})
	return err
}
