package connection

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

var awsRegion = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+){1,2}-[0-9]+$`)

func isAWS(kind string) bool { return kind == "aws" || kind == "bedrock" }

// CheckRegion refuses what is not the name of an AWS region, since that becomes part of a host name.
func CheckRegion(region string) error {
	switch {
	case region == "":
		return errors.New("AWS needs a region, such as us-east-1")
	case !awsRegion.MatchString(region):
		return fmt.Errorf("the region %s is not the name of one, such as us-east-1", fault.Quote(region))
	default:
		return nil
	}
}

// AWSAddress returns the public address of an AWS service in a region that passed CheckRegion.
func AWSAddress(service, region string) string {
	domain := "amazonaws.com"
	switch {
	case strings.HasPrefix(region, "cn-"):
		domain = "amazonaws.com.cn"
	case strings.HasPrefix(region, "eusc-"):
		domain = "amazonaws.eu"
	}
	return "https://" + service + "." + region + "." + domain
}
