package bedrock

import (
	"fmt"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// FromEnvironment returns the operator's endpoint, without its transport and limits.
func FromEnvironment(name string, getenv func(string) string) (*provider.Endpoint, error) {
	const addressSetting = "AWS_REGION or AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
	client, err := awsconn.FromEnvironment(getenv)
	if err != nil {
		return nil, err
	}
	conn, err := connection.New(name, &flowv1.Connection{Type: name, Region: client.Region(), BaseUrl: client.Address(awsconn.BedrockRuntime)}, "")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addressSetting, err)
	}
	return &provider.Endpoint{Connection: conn, AWS: client, KeySetting: "the server's AWS credentials", AddressSetting: addressSetting}, nil
}
