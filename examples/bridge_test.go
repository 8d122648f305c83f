package examples_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

// The compiler refuses another module anything that is internal to this one.
func TestBridgeRunsInAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{"bridge/main.go": "../bridge/main.go", "bridge/traffic.go": "../bridge/traffic.go"}
	path := filepath.Join(t.TempDir(), "overlay.json")
	if err := os.WriteFile(path, testbed.Must(json.Marshal(overlay))(t), 0o600); err != nil {
		t.Fatal(err)
	}
	program, picture := filepath.Join(t.TempDir(), "bridge.exe"), filepath.Join(t.TempDir(), "strain.png")
	goInPlugin(t, "build", "-overlay", path, "-o", program, "./bridge")
	if output, err := exec.CommandContext(t.Context(), program, "-guess", "-1").CombinedOutput(); err == nil || !bytes.Contains(output, []byte("change params.stiffness: ")) {
		t.Errorf("a negative stiffness gives %v: %s", err, output)
	}
	const truth, strain = 2.05e6, "strain at %g m: error %g%%, and the 90%% band holds %g%% of the truth"
	output := string(testbed.Must(exec.CommandContext(t.Context(), program, picture).Output())(t))
	lines := strings.Split(output, "\n")
	var estimate, lower, upper, place, miss, held float64
	testbed.Must(fmt.Sscanf(lines[0], "stiffness %g m⁴/s² (90%%: %g to %g)", &estimate, &lower, &upper))(t)
	right := math.Abs(estimate/truth-1) < 0.015 && lower < truth && truth < upper
	for _, line := range lines[1:3] {
		testbed.Must(fmt.Sscanf(line, strain, &place, &miss, &held))(t)
		right = right && miss < 10 && 80 <= held && held <= 97
	}
	if !right {
		t.Errorf("it prints\n%s", output)
	}
	testbed.Must(png.Decode(bytes.NewReader(testbed.Must(os.ReadFile(picture))(t))))(t)
}
