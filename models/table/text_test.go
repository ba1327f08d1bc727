package table

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// spellings all hold x = 1.5, -30 and y = 2, 0.25.
var spellings = map[string]string{
	"clean":               "x,y\n1.5,2\n-30,0.25\n",
	"no last newline":     "x,y\n1.5,2\n-3e1,.25",
	"tabs":                "x\tnote\ty\n1.5\t\t2\n-30\ta b, c\t0.25\n",
	"bars":                "x|y\n1.5|2\n-30|0.25\n",
	"byte-order mark":     "\ufeffx,y\n1.5,2\n-30,0.25\n",
	"CRLF":                "x,y\r\n1.5,2\r\n-30,0.25\r\n",
	"CR":                  "x,y\r1.5,2\r-30,0.25\r",
	"semicolons":          "x;y\n1,500;2\n-30;0,25\n",
	"commas in names":     "x;y;m, GeV\n1,5;2;1,5\n-30;0,25;2,5\n",
	"Excel's hint":        "sep=;\nx;y\n1,5;2\n-30;0,25\n",
	"quotes":              "\"x\",\"y\"\n\"1.5\",\"2\"\n\"-30\",\"0.25\"\n",
	"quoted commas":       "x,y\n\"1,500\",2\n-30,\"0,25\"\n",
	"padding":             " x , y \n 1.5 , \"2\" \n\"-30\" ,\t0.25\u00a0\n",
	"padded tabs":         "x\ty\n \"1.5\" \t \"2\" \n-30 \t 0.25\n",
	"spaces":              "  x    y\n  1.5 \t 2  \n-30   0.25\n",
	"spaces and commas":   "x y\n1,5 2\n-30 0,25\n",
	"empty rows":          "\n,\nx,y\n\n1.5,2\n , \n  \n-30,0.25\n,,,\n",
	"comments":            "# a \" b\nx,y\n  # 7,8\n1.5,2\n#9,9\n-30,0.25\n",
	"numpy":               "# made by hand\n# x y\n1.5e+00 2.0e+00\n-3.0e+01 2.5e-01\n",
	"title":               "Dimuon events, 2011\n5\" pipe\n\nx,y\n1.5,2\n-30,0.25\n",
	"padded title":        "Run 7,\n2011,\nx,y\n1.5,2\n-30,0.25\n",
	"pandas index":        ",x,y\n0,1.5,2\n1,-30,0.25\n",
	"trailing delimiters": "x,y,\n1.5,2,\n-30,0.25,,\n",
	"text over lines":     "x,note,y\n1.5,\"a\n# b\",2\n-30,\"\"\"c\"\"\",0.25\n",
	"unused repeats":      "x,a,a,y\n1.5,nan,,2\n-30,1,1,0.25\n",
	"minus sign":          "x,y\n+1.5,2\n−30,0.25\n",
}

func TestSpellings(t *testing.T) {
	check := func(name, text string) {
		t.Run(name, func(t *testing.T) {
			wantValues(t, writeFile(t, "a.csv", []byte(text)), xy, []float64{1.5, -30}, []float64{2, 0.25})
		})
	}
	for name, text := range spellings {
		check(name, text)
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(spellings["CRLF"])
		must(t, err)
		check("UTF-16", text)
	}
}

func TestOneColumn(t *testing.T) {
	for text, want := range map[string][]float64{
		"m\n1.234\n2\n":               {1.234, 2},
		"m\n1,234\n2,5\n":             {1.234, 2.5},
		"m\n0,234\n":                  {0.234},
		"m;\n1,234;\n":                {1.234},
		"Masses, 2011\nm\n1,5\n\n2\n": {1.5, 2},
		"m\nTrue\nfalse\n":            {1, 0},
		"m\n":                         {},
	} {
		wantValues(t, writeFile(t, "a.txt", []byte(text)), []string{"m"}, want)
	}
}

var faults = []struct{ text, place, cause string }{
	{"x,y\n1,2\n,4\n", `:3: column "x"`, "missing"},
	{"x\ty\n1\t2\n\t4\n", `:3: column "x"`, "missing"},
	{"x\n1\n\"\"\n", `:3: column "x"`, "missing"},
	{"x,y\n1,2\n#N/A,4\n", `:3: column "x"`, "missing"},
	{"x,y\nNA,NA\n1,2\n", `:2: column "x"`, "missing"},
	{"t\r\n\r\n# c\r\nx,y\r\n1,2\r\nnan,2\r\n", `:6: column "x"`, "not finite"},
	{"x,y\n1e999,2\n", `:2: column "x"`, "not finite"},
	{"x,y\n1 GeV,2\n", `:2: column "x"`, "not a number"},
	{"x,y\n1,2\nx,y\n3,4\n", ":3:", "header is repeated"},
	{"x,y\n1,2\n3\n", ":3:", "too few"},
	{"x,y\n1,2\n3,4,5\n", ":3:", "too many"},
	{"x,y\n1,5,2,5\n", ":2:", "decimal commas need quotes"},
	{"x,y\n1,2\n3,\"a\n4,b\n", ":3:", "quote is unclosed"},
	{"x\n1,234\n5\n", ":2:", "ambiguous"},
	{"x,y\n\"1,234\",5\n", ":2:", "ambiguous"},
	{"x;y\n1,234;0.5\n", ":2:", "ambiguous"},
	{"x;y\n1.234;0,5\n", ":2:", "ambiguous"},
	{"x\n999.5\n1,234\n", ":3:", "mix comma and point"},
	{"x;y\n1.234,5;2\n", ":2:", "thousands separators"},
	{"x\n1 234.5\n", ":2:", "thousands separators"},
	{"1,2\n3,4\n", ":1:", "no header"},
	{"1.5\n2.5\n", ":1:", "no header"},
	{"# nothing\n\n", ":", "no header"},
	{"x,x\n1,2\n", ":", "repeated"},
	{"x,y\nGeV,ps\n1,2\n", ": no column", "line 2 was taken as the header"},
	{"x\x00,\x00y\x00\n\x00", ":1:", "not text"},
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		t.Run(c.text, func(t *testing.T) {
			_, err := readFile(writeFile(t, "a.csv", []byte(c.text)), "", "x")
			wantError(t, err, "a.csv"+c.place, c.cause)
		})
	}
}

type endlessLines struct{}

func (endlessLines) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{'\n'}, len(p))), nil
}

func TestTextLimits(t *testing.T) {
	for _, row := range []string{strings.Repeat("1", 2*maxLine), `1,"` + strings.Repeat("a\n", maxLine)} {
		_, err := readFile(writeFile(t, "a.csv", []byte("x,y\n1,2\n"+row)), "", "x")
		wantError(t, err, "a.csv:3:", "limit of 1048576 bytes")
	}
	_, err := countLines("a.csv", endlessLines{})
	wantError(t, err, "a.csv", "limit of 200000000")
}

// FuzzText goes below Open, whose recover would hide a panic.
func FuzzText(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for _, c := range faults {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		columns, err := readAllText(text)
		if err != nil {
			wantError(t, err, "a.csv:", "; ")
		}
		for _, c := range columns {
			must(t, checkFinite("a.csv", "", c))
			if len(c) != len(columns[0]) {
				t.Errorf("columns of %d and %d rows", len(c), len(columns[0]))
			}
		}
	})
}

func readAllText(text string) ([][]float64, error) {
	src, err := openText("a.csv", io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
	if err != nil {
		return nil, err
	}
	var positions []int
	for p, name := range src.names() {
		if name != "" {
			positions = append(positions, p)
		}
	}
	if len(positions) == 0 {
		return nil, nil
	}
	return src.read(positions)
}
