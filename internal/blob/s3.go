package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// partBytes is the smallest part that S3 takes, and what one Put holds in memory.
const partBytes = 5 << 20

// S3 keeps each blob as an object. The parts of an upload whose process died stay
// until the bucket's lifecycle rule for incomplete uploads removes them.
type S3 struct {
	client *s3.Client
	bucket *string
	prefix string
}

// NewS3 opens the store at s3://BUCKET/PREFIX?endpoint=URL&region=NAME, of which only the bucket is
// required, and checks that the bucket can be reached. Credentials come from the AWS chain.
// With an endpoint, addresses are path-style.
func NewS3(ctx context.Context, address string) (*S3, error) {
	location, err := parseS3(address)
	if err != nil {
		return nil, err
	}
	query := location.Query()
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(query.Get("region")), config.WithHTTPClient(impatientClient()))
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		if endpoint := query.Get("endpoint"); endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		// Many compatible servers refuse the checksums that the SDK would add.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	s := &S3{client: client, bucket: &location.Host, prefix: strings.Trim(location.Path, "/")}
	if _, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: s.bucket}); err != nil {
		// A refusal is a fault in the address or the credentials, which waiting does not cure.
		if reply, ok := errors.AsType[*awshttp.ResponseError](err); !ok || reply.HTTPStatusCode() == 0 || reply.HTTPStatusCode() >= http.StatusInternalServerError {
			err = storeError(ctx, err)
		}
		return nil, fmt.Errorf("open the bucket %q: %w", location.Host, err)
	}
	return s, nil
}

func parseS3(address string) (*url.URL, error) {
	location, err := url.Parse(address)
	if err != nil || location.Scheme != "s3" || location.Host == "" || location.User != nil {
		return nil, errors.New("an S3 address is s3://BUCKET/PREFIX?endpoint=URL&region=NAME, without credentials")
	}
	for option := range location.Query() {
		if option != "endpoint" && option != "region" {
			return nil, fmt.Errorf("an S3 address has no option %q; use endpoint or region", option)
		}
	}
	return location, nil
}

// Put implements Store.
func (s *S3) Put(ctx context.Context, key string, r io.Reader) error {
	if err := checkKey(key); err != nil {
		return err
	}
	source := &pieces{source: r, size: partBytes}
	first, last, err := source.next(ctx)
	if err != nil {
		return err
	}
	if last {
		_, err := s.client.PutObject(ctx, &s3.PutObjectInput{Bucket: s.bucket, Key: s.object(key), Body: bytes.NewReader(first)})
		return storeError(ctx, err)
	}
	upload, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: s.bucket, Key: s.object(key)})
	if err != nil {
		return storeError(ctx, err)
	}
	if err = s.putParts(ctx, s.object(key), upload.UploadId, first, source); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		_, _ = s.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: s.bucket, Key: s.object(key), UploadId: upload.UploadId})
	}
	return err
}

// putParts sends part and then the rest, and completes the upload.
func (s *S3) putParts(ctx context.Context, object, upload *string, part []byte, rest *pieces) error {
	var sent []types.CompletedPart
	for last := false; len(part) > 0; {
		number := aws.Int32(int32(len(sent) + 1))
		stored, err := s.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: s.bucket, Key: object, UploadId: upload, PartNumber: number, Body: bytes.NewReader(part)})
		if err != nil {
			return storeError(ctx, err)
		}
		if sent = append(sent, types.CompletedPart{PartNumber: number, ETag: stored.ETag}); last {
			break
		}
		if part, last, err = rest.next(ctx); err != nil {
			return err
		}
	}
	_, err := s.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: s.bucket, Key: object, UploadId: upload, MultipartUpload: &types.CompletedMultipartUpload{Parts: sent},
	})
	return storeError(ctx, err)
}

// Get implements Store.
func (s *S3) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: s.bucket, Key: s.object(key)})
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, storeError(ctx, err)
	}
	return storedBytes{object.Body, ctx}, nil
}

// Delete implements Store.
func (s *S3) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.object(key)})
	return storeError(ctx, err)
}

func (s *S3) object(key string) *string {
	return aws.String(path.Join(s.prefix, key))
}
