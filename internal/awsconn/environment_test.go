package awsconn_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/fault"
)

// isolate leaves the process no AWS settings but these, and no files in the usual places.
func isolate(t *testing.T, settings map[string]string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	for name, value := range settings {
		t.Setenv(name, value)
	}
}

func TestARegionAloneConfiguresNothing(t *testing.T) {
	settings := map[string]string{"AWS_REGION": "us-east-1"}
	if _, err := awsconn.FromEnvironment(func(name string) string { return settings[name] }); !errors.Is(err, awsconn.ErrNotConfigured) {
		t.Fatal(err)
	}
}

func TestTheEnvironmentsSources(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	profile := fmt.Sprintf("[profile work]\nregion=%s\naws_access_key_id=%s\naws_secret_access_key=%s\naws_session_token=%s\n",
		identity.Region, identity.KeyID, identity.Secret, identity.Token)
	if err := os.WriteFile(file, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, settings := range map[string]map[string]string{
		"keys":    {"AWS_REGION": identity.Region, "AWS_ACCESS_KEY_ID": identity.KeyID, "AWS_SECRET_ACCESS_KEY": identity.Secret, "AWS_SESSION_TOKEN": identity.Token},
		"profile": {"AWS_PROFILE": "work", "AWS_CONFIG_FILE": file},
	} {
		t.Run(name, func(t *testing.T) {
			settings["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = serve(t, identity)
			isolate(t, settings)
			client, err := awsconn.FromEnvironment(os.Getenv)
			if err != nil {
				t.Fatal(err)
			}
			if err := ping(t, client); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestTheMetadataServiceIsAskedOnlyOnRequest(t *testing.T) {
	var asked atomic.Bool
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		http.NotFound(w, r)
	}))
	defer standIn.Close()
	for _, disabled := range []string{"true", "", "false"} {
		isolate(t, map[string]string{
			"AWS_REGION": identity.Region, "AWS_ENDPOINT_URL": serve(t, identity),
			"AWS_EC2_METADATA_SERVICE_ENDPOINT": standIn.URL, "AWS_EC2_METADATA_DISABLED": disabled,
		})
		client, err := awsconn.FromEnvironment(os.Getenv)
		if err != nil || asked.Load() {
			t.Fatal(err, asked.Load())
		}
		if err := ping(t, client); fault.Reason(err) != awsconn.ReasonCredentials || asked.Load() != (disabled == "false") {
			t.Errorf("AWS_EC2_METADATA_DISABLED=%s: asked %v, %v", disabled, asked.Load(), err)
		}
	}
}
