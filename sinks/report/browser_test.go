package report

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"toymc/engine/result"
)

// browse writes p and returns the document that Chromium builds from it.
func browse(t *testing.T, p result.Page) (dir string, doc *html.Node) {
	t.Helper()
	browser := os.Getenv("TOYMC_BROWSER")
	if browser == "" {
		t.Skip("set TOYMC_BROWSER to a Chromium binary")
	}
	dir, _ = written(t, p)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "report.html"))}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute) // only against a hang
	defer cancel()
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, browser, append(args, address.String())...)
	cmd.Stderr, cmd.WaitDelay = &log, time.Minute
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	if doc, err = html.Parse(bytes.NewReader(out)); err != nil {
		t.Fatal(err)
	}
	return dir, doc
}

// texts returns the text of each element with the given tag.
func texts(doc *html.Node, tag string) []string {
	var found []string
	for n := range doc.Descendants() {
		if n.Type != html.ElementNode || n.Data != tag {
			continue
		}
		var b strings.Builder
		for d := range n.Descendants() {
			if d.Type == html.TextNode {
				b.WriteString(d.Data)
			}
		}
		found = append(found, b.String())
	}
	return found
}

func TestBrowserShowsThePage(t *testing.T) {
	p := sample()
	dir, doc := browse(t, p)
	wantInOrder(t, strings.Join(texts(doc, "main"), ""), p.Title, p.Answer, p.Warnings[0], "1.35 ± 0.01", "Combinatorial background",
		"toymc replay '"+dir+"' --ensemble 'signal + background' --toy 4711", p.Methods, p.Study)
	if n := len(texts(doc, "svg")); n != len(p.Figures) {
		t.Errorf("%d plots, want %d", n, len(p.Figures))
	}
}

func TestBrowserKeepsAHostileTitleAsText(t *testing.T) {
	_, doc := browse(t, hostilePage())
	for tag, want := range map[string]int{"title": 2, "h1": 1, "td": 2, "script": 0, "img": 0} {
		got := texts(doc, tag)
		if len(got) != want {
			t.Errorf("%d %s elements, want %d", len(got), tag, want)
		}
		for _, text := range got {
			if text != hostile {
				t.Errorf("%s holds %q", tag, text)
			}
		}
	}
	wantInOrder(t, strings.Join(texts(doc, "text"), ""), "</title></text></svg><script>")
}
