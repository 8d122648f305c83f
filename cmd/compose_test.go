package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// TestComposeFile needs no Docker engine: it runs the containers' commands as
// processes, with loopback addresses and a temporary folder in place of theirs.
func TestComposeFile(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	config := func(env ...string) ([]byte, error) {
		command := testbed.Command(need.Program(t, "docker-compose"), "--env-file", tempFile(t, "env", ""), "--file", filepath.Join("..", "docker-compose.yml"), "config")
		command.Env = append(command.Env, env...)
		return command.Output()
	}
	if _, err := config(); err == nil {
		t.Error("the file is accepted without a token")
	}
	var compose struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Ports       []any
		}
	}
	succeed(t, yaml.Unmarshal(testbed.Must(config("FIELDTWIN_TOKEN=secret"))(t), &compose))
	if redis, found := compose.Services["redis"]; !found || len(redis.Ports) > 0 {
		t.Errorf("Redis is %+v", redis)
	}

	address := testbed.Address(t)
	local := strings.NewReplacer("0.0.0.0:8080", address, "redis://redis:6379", need.Redis(t).URL, "/data", t.TempDir())
	start := func(service string) *testbed.Process {
		command := testbed.Command(self)
		for _, arg := range compose.Services[service].Command {
			command.Args = append(command.Args, local.Replace(arg))
		}
		for name, value := range compose.Services[service].Environment {
			command.Env = append(command.Env, name+"="+value)
		}
		return testbed.Start(t, command)
	}
	server := start("api")
	start("worker")
	start("worker")
	server.AwaitServer(t, address)
	if _, err := client.New(server.URL, "").Submit(t.Context(), unrulySpec(0, 1)); exitCode(err) != exitRefused {
		t.Errorf("a job without the token gave %v", err)
	}
	trusted := client.New(server.URL, "secret")
	finish(t, trusted, submit(t, trusted, unrulySpec(0, 1)))
}

func TestDockerfileBuildsWithTheModulesGo(t *testing.T) {
	_, version, _ := strings.Cut(string(testbed.Must(os.ReadFile("../go.mod"))(t)), "\ngo ")
	parts := strings.SplitN(version, ".", 3)
	if image := "FROM golang:" + parts[0] + "." + parts[1] + "-"; !strings.Contains(string(testbed.Must(os.ReadFile("../Dockerfile"))(t)), image) {
		t.Errorf("the Dockerfile lacks %q", image)
	}
}
