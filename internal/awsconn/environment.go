package awsconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"github.com/headrace-dev/headrace/internal/connection"
)

// ErrNotConfigured says that the environment does not mention AWS credentials.
var ErrNotConfigured = errors.New("set AWS_REGION and one of AWS_BEARER_TOKEN_BEDROCK, AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY, " +
	"AWS_PROFILE, or AWS_EC2_METADATA_DISABLED=false for an instance's role")

// chainVariables each ask for a source of credentials that the SDK knows.
var chainVariables = []string{
	"AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
}

// FromEnvironment returns the operator's client, whose addresses also come from the environment alone.
// It makes no request. The SDK's chain is loaded on first use, only if a variable asks for one of its
// sources, and it tries the instance metadata service only under AWS_EC2_METADATA_DISABLED=false.
func FromEnvironment(getenv func(string) string) (*Client, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	c := &Client{
		region:   cmp.Or(get("AWS_REGION"), get("AWS_DEFAULT_REGION")),
		override: func(s Service) string { return cmp.Or(get("AWS_ENDPOINT_URL_"+s.ID), get("AWS_ENDPOINT_URL")) },
		apiKey:   get("AWS_BEARER_TOKEN_BEDROCK"),
		signer:   v4.NewSigner(),
	}
	id, secret := get("AWS_ACCESS_KEY_ID"), get("AWS_SECRET_ACCESS_KEY")
	metadata := strings.EqualFold(get("AWS_EC2_METADATA_DISABLED"), "false")
	switch {
	case id != "" && secret != "":
		c.useKeys(id, secret, get("AWS_SESSION_TOKEN"))
	case id != "" || secret != "":
		return nil, errors.New("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together")
	case metadata || slices.ContainsFunc(chainVariables, func(name string) bool { return get(name) != "" }):
		if c.region == "" {
			c.region = profileRegion(get)
		}
		c.credentials = &chain{region: c.region, metadata: metadata}
	case c.apiKey == "":
		return nil, ErrNotConfigured
	}
	if err := connection.CheckRegion(c.region); err != nil {
		return nil, fmt.Errorf("AWS_REGION: %w", err)
	}
	return c, nil
}

// profileRegion returns the region of the profile in use, or "".
func profileRegion(get func(string) string) string {
	profile, _ := config.LoadSharedConfigProfile(context.Background(), cmp.Or(get("AWS_PROFILE"), "default"), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles = []string{cmp.Or(get("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename())}
		o.CredentialsFiles = []string{cmp.Or(get("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())}
	})
	return profile.Region
}

// chain is the SDK's chain of credentials, which reads the process's own environment and caches what it finds.
type chain struct {
	region   string
	metadata bool

	mu     sync.Mutex
	loaded aws.CredentialsProvider
}

// Retrieve implements aws.CredentialsProvider.
func (c *chain) Retrieve(ctx context.Context) (aws.Credentials, error) {
	source, err := c.load(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	return source.Retrieve(ctx)
}

func (c *chain) load(ctx context.Context) (aws.CredentialsProvider, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded != nil {
		return c.loaded, nil
	}
	state := imds.ClientDisabled
	if c.metadata {
		state = imds.ClientEnabled
	}
	// The defaults mode `auto` would ask the metadata service where it runs.
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.region),
		config.WithEC2IMDSClientEnableState(state), config.WithDefaultsMode(aws.DefaultsModeStandard))
	c.loaded = cfg.Credentials
	return c.loaded, err
}
