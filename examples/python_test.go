package examples_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

func TestPythonExampleForecastsTheDye(t *testing.T) {
	if testing.Short() {
		t.Skip("trains a model")
	}
	python := need.Program(t, "python3")
	if exec.Command(python, "-c", "import numpy, requests").Run() != nil {
		need.Missing(t, "python3 lacks numpy or requests")
	}
	script := string(testbed.Must(os.ReadFile("python/forecast.py"))(t))
	script = strings.Replace(script, "http://127.0.0.1:8080", testbed.Serve(t, testbed.Binary(t)).URL, 1) + `
truth = np.exp(4 * np.cos(2 * np.pi * (field["x"] - 0.8 * 0.02 * 89)) - 4)
print(np.linalg.norm(field["mean"][0, -1] - truth) / np.linalg.norm(truth))`
	command := exec.CommandContext(t.Context(), python, "-c", script)
	command.Stderr = t.Output()
	output := strings.TrimSpace(string(testbed.Must(command.Output())(t)))
	if miss := testbed.Must(strconv.ParseFloat(output, 64))(t); !(miss < 0.1) {
		t.Errorf("the last row misses the truth by %g", miss)
	}
}
