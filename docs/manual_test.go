// Package docs holds the manual. Its tests run the manual's commands and follow its links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fieldtwin/fieldtwin/internal/need"
	"github.com/fieldtwin/fieldtwin/internal/testbed"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	localLink  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN -]`)
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, path := range append(testbed.Must(filepath.Glob("*.md"))(t), "../README.md", "../CHANGELOG.md") {
		texts[path] = string(testbed.Must(os.ReadFile(path))(t))
	}
	return texts
}

// TestCommandsRun runs each page's sh blocks in order, in one shell, beside a copy of examples and against a fresh server.
func TestCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	for _, program := range []string{"bash", "curl", "jq"} {
		need.Program(t, program)
	}
	for path, text := range pages(t) {
		var script strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			script.WriteString(block[1])
		}
		if script.Len() == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			binary, folder := testbed.Binary(t), t.TempDir()
			if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../examples")); err != nil {
				t.Fatal(err)
			}
			server := testbed.Serve(t, binary)
			commands := strings.ReplaceAll(script.String(), "127.0.0.1:8080", strings.TrimPrefix(server.URL, "http://"))
			// curl is made to fail on a refusal, as a reader would notice one.
			shell := testbed.Command("bash", "-euxo", "pipefail", "-c", "curl() { command curl --fail --noproxy '*' \"$@\"; }\n"+commands)
			shell.Dir = folder
			shell.Env = append(shell.Env, "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"), "FIELDTWIN_SERVER="+server.URL)
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output[max(0, len(output)-4000):])
			}
		})
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if link[2] != "" && !hasAnchor(string(testbed.Must(os.ReadFile(target))(t)), link[2]) {
				t.Errorf("%s: %s has no heading #%s", path, target, link[2])
			}
		}
	}
}

func hasAnchor(text, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
