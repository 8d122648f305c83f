package dataset

import (
	"strings"
	"testing"
)

func TestTextMatricesAsTheyAreSaved(t *testing.T) {
	want := []float64{21.534, 22.125, -3.002, 20.001, nan, 24.875, 19.999, 18.001, nan}
	for name, text := range map[string]string{
		"plain":          "21.534,22.125,-3.002\r\n20.001,,24.875\r\n19.999,18.001,",
		"decimal commas": "21,534;22,125;-3,002;\n20,001;;24,875;\n19,999;18,001;;\n",
		"numpy":          "# frame\n2.1534e+01 2.2125e+01 -3.002\n 20.001   nan 24.875 \n19.999 18.001 nan\n",
		"titles":         "\ufeffCamera A655\tserial 5\nEmissivity\t0,95\t\n12.03.2024 10:00:01\n3\n\n21,534\t22,125\t-3,002\n20,001\tNaN\t24,875\n19,999\t18,001\tNaN\n\nEnd of frame\n",
		"labelled":       "File:,a.seq\n\nFrame 1,21.534,22.125,-3.002\n,20.001,,24.875\n,19.999,18.001,\n",
		"pandas":         ",0,1,2\n0,21.534,22.125,-3.002\n1,20.001,,24.875\n2,19.999,18.001,\n",
		"no index":       "0,1,2\n21.534,22.125,-3.002\n20.001,,24.875\n19.999,18.001,\n",
		"ImageJ results": " ,X0,X1,X2\n1,21.534,22.125,-3.002\n2,20.001,NaN,24.875\n3,19.999,18.001,NaN\n",
		"quoted":         "\"21,534\",\"22,125\",\"-3,002\"\n\"20,001\",,\"24,875\"\n\"19,999\",\"18,001\",\n",
	} {
		t.Run(name, func(t *testing.T) {
			file := members{"f10.csv": []byte(text), "f9.csv": []byte("1 1 1\n1 1 1\n1 1 1"), "README.txt": []byte("Run 3")}
			v := mustRead(t, file.zipped(), `{"dt": 0.5}`).Video
			wantNumbers(t, "frame", readFrame(v, 1), want)
		})
	}
}

func TestAMissingCornerPixelIsNoHeading(t *testing.T) {
	frame := []byte("nan 1.5 2\n3 4 5\n6 7 8")
	wantNumbers(t, "frame", readFrame(mustRead(t, members{"1.txt": frame, "2.txt": frame}.zipped(), `{"dt": 1}`).Video, 0), []float64{nan, 1.5, 2, 3, 4, 5, 6, 7, 8})
}

func TestTextMatrixRefusals(t *testing.T) {
	for words, text := range map[string]string{
		"line 3 2 cells 3":       "4,5,6\n7,8,9\n1,2",
		"line 2, column 2 OVER":  "4,5,6\n7,OVER,9\n1,2,3",
		"line 2, column 1":       "4,5,6\nOVER,8,9\n1,2,3",
		"line 3 one matrix":      "4,5,6\n7,8,9\nFrame 2\n4,5,6\n7,8,9",
		"no rows":                "Nothing was saved",
		"3×2 3×3":                "4,5,6\n7,8,9",
		"meta.decimal thousands": "1,234;987;1,002\n998;1,100;1,300\n970;980;1,000",
	} {
		_, err := readBytes(members{"1.csv": []byte("1 1 1\n1 1 1\n1 1 1"), "2.csv": []byte(text)}.zipped(), `{"dt": 1}`)
		wantRefusal(t, err, append(strings.Fields(words), "2.csv")...)
	}
}

func TestPositionsByTimesAreAVideoOnePixelHigh(t *testing.T) {
	for name, c := range map[string]struct {
		text, meta, note string
		want             []float64
	}{
		"nodes":   {"time,0,0.5,1\n2,1,3,7\n2.5,2,4,8\n", `{"frames": "rows"}`, "0 to x = 1", []float64{3, 6}},
		"centres": {"time,x=0.25,x=0.75,x=1.25\n2,1,3,7\n2.5,2,,8\n", `{"frames": "rows"}`, "0 to x = 1.5", []float64{2, nan, 8}},
		"uneven":  {"time,4,0,3\n2,1,3,7\n2.5,10,2,8\n", `{"frames": "rows"}`, "0 to x = 4", []float64{4, 8}},
		"named":   {"time,a,b,c\n2,1,3,7\n2.5,2,4,8\n", `{"frames": "rows"}`, "not stated", []float64{2, 4, 8}},
		"columns": {"x/t;2;2,5\n0;1;2\n0,5;3;4\n1;7;8\n", `{"frames": "columns"}`, "0 to x = 1", []float64{3, 6}},
	} {
		t.Run(name, func(t *testing.T) {
			d := mustRead(t, []byte(c.text), c.meta)
			wantNumbers(t, "times", d.Video.Clips[0].Times, []float64{2, 2.5})
			wantNumbers(t, "frame", readFrame(d.Video, 1), c.want)
			if d.Summary.Kind != KindVideo || d.Video.Height != 1 || !strings.Contains(strings.Join(d.Summary.Notes, " "), c.note) {
				t.Errorf("got %+v", d.Summary)
			}
		})
	}
	table := mustRead(t, []byte("time,1,2,3\n0,1,3,7\n1,2,4,8\n"), "")
	d, err := table.Profiles(t.Context(), 0, 4)
	if err != nil {
		t.Fatal(err)
	}
	wantNumbers(t, "on a longer mesh", readFrame(d.Video, 1), []float64{nan, 3, 6, nan})
	_, err = table.Profiles(t.Context(), 0, 0.1)
	wantRefusal(t, err, "1 to 3", "0 to 0.1")

	lines := members{"frames.npy": floats("2, 3", 1, 2, 3, 4, 5, 6), "t.npy": floats("2,", 0, 1)}
	wantNumbers(t, "an array", readFrame(mustRead(t, lines.zipped(), "").Video, 1), []float64{4, 5, 6})
}
