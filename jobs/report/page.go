package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/fieldtwin/fieldtwin/jobs/catalogue"
)

// Page is all that goes into report.html.
type Page struct {
	Job, Kind string
	Created   time.Time
	// Request is the spec as it was posted, and Spec has the defaults too.
	Request, Spec, Result json.RawMessage
	Data                  []Data
	Plots                 []Plot
}

// Data is a dataset that the job used, with the PNG of a video's first frame.
type Data struct {
	catalogue.Dataset
	FirstFrame []byte
}

// Plot is an artifact that is a PNG.
type Plot struct {
	Name string
	PNG  []byte
}

//go:embed page.html
var pageText string

var pageTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"png": func(content []byte) template.URL {
		return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(content))
	},
	"json": indented,
}).Parse(pageText))

// Write makes one file of HTML, which has no script and loads nothing.
func (p Page) Write(w io.Writer) error {
	verdict, err := Read(p.Result, p.Spec)
	if err != nil {
		return err
	}
	recipe, command, err := p.repeat()
	if err != nil {
		return err
	}
	title := p.Kind
	if pde := physicsOf(p.Spec).Physics.PDE; pde != "" {
		title += ": " + pde
	}
	return pageTemplate.Execute(w, struct {
		Page
		Verdict        Verdict
		Title, Command string
		Recipe         json.RawMessage
	}{p, verdict, strings.ToUpper(title[:1]) + title[1:], command, recipe})
}

// plainList matches a list of numbers as json.Indent lays it out. No string can hold its line ends.
var plainList = regexp.MustCompile(`\[\n[-+.,\deE\s]+\]`)

// unescape undoes what JSON does for the sake of HTML, which is the template's job, so that a formula reads as it was typed.
var unescape = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// indented lays out JSON, with each list of numbers on one line.
func indented(text json.RawMessage) (string, error) {
	var out bytes.Buffer
	err := json.Indent(&out, text, "", "  ")
	return plainList.ReplaceAllStringFunc(unescape.Replace(out.String()), func(list string) string { return strings.Join(strings.Fields(list), " ") }), err
}
