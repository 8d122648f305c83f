package cmd

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/api/client"
	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
	"github.com/fieldtwin/fieldtwin/jobs"
)

func TestAFitIsRepeatedFromItsReportAndRerunWithAChange(t *testing.T) {
	if testing.Short() {
		t.Skip("whole fits are slow under the race detector")
	}
	const markup = `<u onclick='alert(1)'>$(false)`
	table := strings.Replace(string(testbed.Must(os.ReadFile(filepath.Join(testbed.Root(), "examples/sensors/rod.csv")))(t)), "T2", markup, 1)
	file := tempFile(t, "-"+markup+".csv", table)
	recipe := `{meta: {window: [null, 400], sensors: {T1: 0, "` + markup + `": 0.03, T3: 0.06}}, assimilate: {physics: {pde: heat, units: {x: m, t: s},
  params: {diffusivity: 1e-4}, learn: [diffusivity], mesh: {interval: [0, 0.3], elements: 16}, boundary: {left: {sensor: T1}, right: {flux: 0}}}}}`
	server := client.New(testbed.Serve(t, self).URL, "")
	t.Setenv("FIELDTWIN_SERVER", server.URL)
	run := func(args ...string) string {
		t.Helper()
		code, stdout, stderr := invoke(t, args...)
		if code != 0 {
			t.Fatalf("%q gave exit code %d: %s", args, code, stderr)
		}
		return stdout
	}
	out := t.TempDir()
	verdict, _, _ := strings.Cut(run("run", tempFile(t, "spec.yaml", recipe), file, "--out", out), "\n")
	page := string(testbed.Must(os.ReadFile(filepath.Join(out, "report.html")))(t))
	if !strings.Contains(verdict, " m²/s") || !strings.Contains(page, " m²/s") || !strings.Contains(page, `src="data:image/png`) {
		t.Errorf("the verdict is %q, or the report lacks its unit or plots", verdict)
	}
	if found := regexp.MustCompile(`<u |<script|(src|href)="[^d]`).FindString(page); found != "" {
		t.Errorf("the report holds %q", found)
	}

	block := func(id string) string {
		return html.UnescapeString(regexp.MustCompile(`(?s)<pre id="` + id + `">(.*?)</pre>`).FindStringSubmatch(page)[1])
	}
	t.Chdir(filepath.Dir(file))
	succeed(t, os.WriteFile("spec.json", []byte(block("recipe")), 0o600))
	words := testbed.Must(exec.Command(need.Program(t, "sh"), "-c", `fieldtwin() { printf '%s\n' "$@"; }; `+block("command")).Output())(t)
	if again := run(strings.Split(strings.TrimSpace(string(words)), "\n")...); !strings.HasPrefix(again, verdict+"\n") {
		t.Errorf("the first fit said %q, and its repeat\n%s", verdict, again)
	}

	first := testbed.Must(client.List[jobs.Job](t.Context(), server, "jobs", "", 1))(t).Items[0]
	var finished map[string]jobs.Job
	succeed(t, json.Unmarshal([]byte(run("rerun", first.ID, "meta: {window: [300, null]}", "--json")), &finished))
	changed := finished["assimilate"]
	if times := testbed.Must(client.Get[jobs.Dataset](t.Context(), server, "/v1/datasets/"+changed.Inputs[0].ID))(t).Table.Time; changed.RerunOf != first.ID || times.Start != 300 || times.End < 1000 {
		t.Errorf("the rerun of %q has the times %+v", changed.RerunOf, times)
	}
	if list := run("list"); !strings.Contains(list, markup+".csv · diffusivity ") {
		t.Errorf("the jobs are\n%s", list)
	}
}

func TestRunTakesSeveralTablesForAComparisonOrAPlan(t *testing.T) {
	if testing.Short() {
		t.Skip("whole fits are slow under the race detector")
	}
	const physics = `{pde: heat, params: {diffusivity: 1e-4, loss: %g}, learn: [diffusivity], mesh: {interval: [0, 0.3], elements: 12}, boundary: {left: {sensor: T1}, right: {flux: 0}}}`
	const metas = "metas: [{window: [0, 300], sensors: {T1: 0, T2: 0.03}}, {window: [0, 300], sensors: {T3: 0.06}}]\n"
	rod := filepath.Join(testbed.Root(), "examples/sensors/rod.csv")
	for recipe, want := range map[string][2]string{
		metas + fmt.Sprintf("compare: {candidates: {dry: "+physics+", lossy: "+physics+"}}", 0.0, 0.05): {"\ndry: probability", "report.html"},
		metas + fmt.Sprintf("plan: {add: 1}\nassimilate: {physics: "+physics+"}", 0.0):                  {"\nput a sensor at x = ", "plan/report.html"},
	} {
		out := t.TempDir()
		code, stdout, stderr := invoke(t, "run", tempFile(t, "spec.yaml", recipe), rod, rod, "--out", out)
		if _, err := os.Stat(filepath.Join(out, want[1])); code != 0 || err != nil || !strings.Contains(stdout, want[0]) {
			t.Errorf("exit code %d, %v, with %s\n%s", code, err, stdout, stderr)
		}
	}
	if code, _, stderr := invoke(t, "run", tempFile(t, "spec.yaml", metas+"assimilate: {}"), rod, "--out", t.TempDir()); code != exitRefused || !strings.Contains(stderr, "metas") {
		t.Errorf("too few files gave exit code %d: %s", code, stderr)
	}
}
