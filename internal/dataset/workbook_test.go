package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"
)

// workbookFile writes a workbook by hand. Style 1 is a date that hides its seconds, 2 rounds to a whole number, and 3 is a duration.
func workbookFile(properties string, sheets ...string) []byte {
	const main, relations = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`, "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	link := func(id, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"/>`, id, relations, kind, target)
	}
	links := func(list string) []byte {
		return []byte(`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + list + `</Relationships>`)
	}
	m, list, linked := members{}, "", ""
	for i, rows := range sheets {
		m[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)] = []byte(`<worksheet ` + main + `><sheetData>` + rows + `</sheetData></worksheet>`)
		list += fmt.Sprintf(`<sheet name="S%d" sheetId="%[1]d" r:id="r%[1]d"/>`, i+1)
		linked += link(fmt.Sprint("r", i+1), "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", i+1))
	}
	m["[Content_Types].xml"] = []byte(`<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`)
	m["_rels/.rels"], m["xl/_rels/workbook.xml.rels"] = links(link("r1", "officeDocument", "xl/workbook.xml")), links(linked)
	m["xl/workbook.xml"] = []byte(`<workbook ` + main + ` xmlns:r="` + relations + `">` + properties + `<sheets>` + list + `</sheets></workbook>`)
	m["xl/sharedStrings.xml"] = []byte(`<sst ` + main + `><si><t>time</t></si><si><t>a` + "\n" + `"hot"</t></si></sst>`)
	m["xl/styles.xml"] = []byte(`<styleSheet ` + main + `><numFmts><numFmt numFmtId="164" formatCode="[Red]0&quot; days&quot;"/></numFmts>` +
		`<cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="164"/><xf numFmtId="46"/></cellXfs></styleSheet>`)
	return m.zipped()
}

// sheetRows start in the second row and column, and have a time of the given style.
func sheetRows(style int, times ...float64) string {
	rows := `<row r="2"><c r="B2" t="s"><v>0</v></c><c r="C2" t="s" s="1"><v>1</v></c></row>`
	for i, time := range times {
		rows += fmt.Sprintf(`<row r="%d"><c r="B%[1]d" s="%d"><v>%v</v></c><c r="C%[1]d" s="2"><v>%[4]d.125</v></c></row>`, i+3, style, time, i)
	}
	return rows
}

func TestWorkbooks(t *testing.T) {
	const second, notes = 1.0 / 86400, `<row r="1"><c r="A1" t="inlineStr"><is><t>Notes</t></is></c></row>`
	dated := sheetRows(1, 45797, 45797+0.25*second, 45797+90*second)
	for name, c := range map[string]struct {
		file         []byte
		meta, origin string
	}{
		"dates":         {workbookFile("", dated), "", "2025-05-20T00:00:00Z"},
		"1904":          {workbookFile(`<workbookPr date1904="1"/>`, dated), "", "2029-05-21T00:00:00Z"},
		"durations":     {workbookFile("", sheetRows(3, 0, 0.25*second, 90*second)), "", ""},
		"a later sheet": {workbookFile("", notes, sheetRows(2, 0, 0.25, 90)), "", ""},
		"a named sheet": {workbookFile("", dated, sheetRows(0, 0, 0.25, 90)), `{"sheet": "s2"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := mustRead(t, c.file, c.meta)
			wantNumbers(t, "times", d.Table.Times, []float64{0, 0.25, 90})
			wantNumbers(t, "values", d.Table.Dense(), []float64{0.125, 1.125, 2.125})
			if s := d.Summary.Table; s.Time.Origin != c.origin || s.Sensors[0].Name != `a "hot"` || s.HeaderLine != 2 {
				t.Errorf("the summary is %+v", s)
			}
		})
	}
	_, err := readBytes(workbookFile("", dated), `{"sheet": "other"}`)
	wantRefusal(t, err, "meta.sheet", "S1")
	_, err = readBytes(members{"xl/workbook.xml": []byte("<")}.zipped(), "")
	wantRefusal(t, err, "damaged")
}

func TestWorkbookBombIsRefusedUnopened(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: MaxWorkbook + 1}); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	if _, err := readBytes(bomb.Bytes(), ""); !wantRefusal(t, err, "unpacks", "CSV").TooLarge {
		t.Errorf("%v is not marked as past a limit", err)
	}
}
