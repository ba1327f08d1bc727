package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"toymc/configs"
	"toymc/models"
	"toymc/models/modeltest"
)

// toymc runs a command in this process, and demands an exit status.
func toymc(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := execute(&console{ctx: context.Background(), stdout: &out, stderr: &errs}, args); got != status {
		t.Fatalf("toymc %s ends with %d, not %d: %s", strings.Join(args, " "), got, status, errs.String())
	}
	return out.String(), errs.String()
}

func exampleFile(t *testing.T, name string) string {
	text, _ := toymc(t, exitDone, "example", name)
	return modeltest.Write(t, text)
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws many toys")
	}
}

func TestEveryExampleRunsAndFitsTheSchema(t *testing.T) {
	skipIfShort(t)
	text, _ := toymc(t, exitDone, "schema")
	document, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("toymc.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("toymc.json")
	validate := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, ".inf", "inf")), &value); err != nil {
			return err
		}
		return schema.Validate(value)
	}
	for _, name := range configs.Names() {
		text, _ := configs.Text(name)
		if err := validate(text); err != nil || validate(strings.Replace(text, "kind:", "knid:", 1)) == nil {
			t.Errorf("the schema misjudges %s: %v", name, err)
		}
		out, args := t.TempDir(), []string{"run", exampleFile(t, name), "--json"}
		if name == "on-off-coverage" {
			args = append(args, "--set", "study.scan.s=[1, 5]")
		}
		summary, _ := toymc(t, exitDone, append(args, "-o", out)...)
		stored, _ := os.ReadFile(filepath.Join(out, "summary.json"))
		page, _ := os.ReadFile(filepath.Join(out, "report.html"))
		if summary != string(stored) || !strings.Contains(summary, `"failed_fits": 0`) || !bytes.Contains(page, []byte("<svg")) {
			t.Errorf("%s has failed fits, no plot, or another summary in its folder", name)
		}
	}
}

func TestRowsAndReplayAndGenerateShowTheSameToy(t *testing.T) {
	for _, format := range []string{"parquet", "arrow"} {
		file, out, data := exampleFile(t, "likelihood-ratio"), t.TempDir(), t.TempDir()
		toymc(t, exitDone, "run", file, "--toys", "3e2", "--format", format, "--no-report", "-o", out)
		toymc(t, exitDone, "generate", file, "--toys", "300", "--format", "csv", "-o", data)
		text, _ := toymc(t, exitDone, "replay", out, "--toy", "211", "--json")
		var replayed struct{ Data, Row map[string]any }
		parts, _ := filepath.Glob(filepath.Join(out, "toys", "*."+format))
		if err := json.Unmarshal([]byte(text), &replayed); err != nil || len(parts) != 1 {
			t.Fatal(err, parts)
		}
		rows, err := models.ReadColumns(parts[0], "", []string{"toy", "weight", "statistic"})
		if err != nil || len(rows[0]) != 300 || rows[0][211] != 211 || rows[1][211] != 1 || rows[2][211] != replayed.Row["statistic"] {
			t.Fatalf("the row of toy 211 is not the replayed %v; %v", replayed.Row, err)
		}
		if drawn, err := models.ReadColumns(filepath.Join(data, "toys.csv"), "", []string{"calibration"}); err != nil || drawn[0][211] != replayed.Data["calibration"] {
			t.Errorf("the generated toy 211 is not the replayed %v; %v", replayed.Data, err)
		}
	}
}

func TestAFinerPrecisionTopsUp(t *testing.T) {
	path, dir := exampleFile(t, "five-sigma"), t.TempDir()
	run := func(status int, precision, out string) (string, string) {
		return toymc(t, status, "run", path, "--json", "--no-report", "--set", "study.precision="+precision, "-o", out)
	}
	run(exitDone, "0.1", dir)
	toppedUp, _ := run(exitDone, "0.03", dir)
	if fresh, _ := run(exitDone, "0.03", t.TempDir()); toppedUp != fresh {
		t.Errorf("the top-up gives\n%s\nbut a fresh run\n%s", toppedUp, fresh)
	}
	if _, message := run(exitBadInput, "0.1", dir); !strings.Contains(message, "precision 0.03, finer") {
		t.Errorf("a coarser precision gets the message %q", message)
	}
}

func TestExitStatusesAndMessages(t *testing.T) {
	file, out := exampleFile(t, "likelihood-ratio"), t.TempDir()
	toymc(t, exitDone, "run", file, "--toys", "50", "-o", out, "--no-report")
	for want, args := range map[string][]string{
		`did you mean "run"?`:                      {"rnu"},
		"see `toymc help run`":                     {"run", file, "--tosy", "5"},
		"with I from 0 to N-1":                     {"run", file, "--shard", "4/4"},
		"there is no file":                         {"check", file + "x"},
		`unknown parameter in --set "eef"`:         {"run", file, "--set", "model.parameters.eef=2"},
		"model.parameters.b.value is 3.1, not 4.4": {"run", file, "-o", out, "--set", "model.parameters.b=4.4"},
		"study.seed is 1, not 2":                   {"run", file, "-o", out, "--seed", "2"},
		"more than are asked for":                  {"run", file, "-o", out, "--toys", "10"},
		"holds other files":                        {"run", file, "-o", filepath.Dir(file), "--toys", "10"},
		"has the toys 0 to 49":                     {"replay", out, "--toy", "50"},
		"has no observed data":                     {"fit", exampleFile(t, "peak-pulls")},
	} {
		if _, message := toymc(t, exitBadInput, args...); !strings.Contains(message, want) {
			t.Errorf("toymc %v says %q; want it to hold %q", args, message, want)
		}
	}
	if summary, _ := toymc(t, exitUntrusted, "run", exampleFile(t, "five-sigma"), "--toys", "500", "--set", "study.statistic=log(on - 3)", "--json", "-o", t.TempDir()); !strings.Contains(summary, `"trusted": false`) {
		t.Errorf("an untrusted summary does not say so: %s", summary)
	}
	if text, _ := toymc(t, exitDone, "check", file); !regexp.MustCompile(`Free parameters: 3(?s:.*)100000 toys(?s:.*)sideband +poisson +12.4`).MatchString(strings.ReplaceAll(text, "\n", " ")) {
		t.Errorf("check says %s", text)
	}
}

func TestABlindValueIsInNoOutput(t *testing.T) {
	const model = `model:
  parameters: {m: {value: 10, range: [0, 1e4], blind: true}, k: {value: 0}}
  measurements: {x: {follows: "gaussian(m + k, 2)", observed: 7351.62}, c: {follows: "gaussian(k, 1)", observed: 0}}
study: `
	for _, study := range []string{"{kind: fit}", "{kind: systematics, parameter: m}", "{kind: interval, parameter: m, methods: [likelihood, cls-asymptotic, bayes-upper]}",
		"{kind: significance, h0: {m: 0}, h1: {m: 5}, toys: 100}", "{kind: exclusion, test: {m: 5}, methods: cls, toys: 100}", "{kind: likelihood-ratio, parameter: m, toys: 100}",
		"{kind: goodness-of-fit, toys: 100}", "{kind: consistency, analyses: [{fit: m}, {estimate: x}], toys: 100}"} {
		out := t.TempDir()
		stdout, stderr := toymc(t, exitDone, "run", modeltest.Write(t, model+study), "-o", out)
		all := stdout + stderr
		if err := filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); slices.Contains([]string{".json", ".yaml", ".csv", ".tex"}, filepath.Ext(path)) {
				all += string(text)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
		if found := regexp.MustCompile(`[^.\w]73[45]\d[.,\s]`).FindString(all); found != "" || !strings.Contains(all, `"blind": true`) {
			t.Errorf("%s reveals %q", study, found)
		}
	}
}

func buildBinary(t *testing.T) (dir string) {
	skipIfShort(t)
	dir = t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestAllKernelsGiveTheSameBytes(t *testing.T) {
	binary := filepath.Join(buildBinary(t), "toymc")
	for _, name := range []string{"peak-pulls", "templates", "bump-hunt", "cp-asymmetry"} {
		var summaries []string
		for _, kernels := range []string{"", "avx2", "go"} {
			cmd := exec.Command(binary, "run", exampleFile(t, name), "--toys", "8", "--json", "--no-report", "-o", t.TempDir())
			cmd.Env = append(os.Environ(), "TOYMC_KERNELS="+kernels)
			out, err := cmd.Output()
			if summaries = append(summaries, string(out)); err != nil || summaries[0] != string(out) {
				t.Errorf("%s differs on the kernels %q; %v", name, kernels, err)
			}
		}
	}
}

var block = regexp.MustCompile("(?s)```(\\w+)([^\n]*)\n(.*?)```")

// A block of a page marked `sh` is run, in a new folder for each page. One marked `yaml NAME` is saved there under
// that name, and checked. Blocks that need a cluster, the checkout or Python are marked `console` or `python`.
func TestTheManualsCommandsAndFilesWork(t *testing.T) {
	bin := buildBinary(t)
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		for _, b := range block.FindAllStringSubmatch(string(text), -1) {
			script := b[3]
			if name := strings.TrimSpace(b[2]); b[1] == "yaml" && name != "" {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(b[3]), 0o600); err != nil {
					t.Fatal(err)
				}
				script = "toymc check " + name
			} else if b[1] != "sh" {
				continue
			}
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s\n%.2000s", filepath.Base(page), err, script, out)
			}
		}
	}
}
