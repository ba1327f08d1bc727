package cluster

import (
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"toymc/internal/shell"
)

//go:embed templates
var templates embed.FS

// A file is a text in the batch's directory, or a link there.
type file struct{ name, text, target string }

// render fills the templates of these names.
func render(b *Batch, names ...string) (files []file, err error) {
	all, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var text strings.Builder
		if err := all.ExecuteTemplate(&text, name, b); err != nil {
			return nil, err
		}
		files = append(files, file{name: name, text: text.String()})
	}
	return files, nil
}

// Show prints the files that Send would write, and the commands that it would run.
func (b *Batch) Show(ctx context.Context, w io.Writer) error {
	files, err := b.scheduler().files(b)
	if err != nil {
		return err
	}
	commands, err := b.scheduler().commands(ctx, b)
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.target == "" {
			fmt.Fprintf(w, "==> %s/%s <==\n%s\n", b.Home(), f.name, f.text)
		}
	}
	fmt.Fprintf(w, "==> commands <==\ncd %s\n", shell.Quote(b.Dir))
	for _, words := range commands {
		fmt.Fprintln(w, commandLine(words))
	}
	return nil
}

func (b *Batch) write() error {
	files, err := b.scheduler().files(b)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(b.Dir, "jobs"), 0o777); err != nil {
		return err
	}
	// Of two submissions at the same moment, one fails here.
	if err := os.Mkdir(b.Path(""), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(b.Path("logs"), 0o777); err != nil {
		return err
	}
	for _, f := range files {
		if err := f.write(b.Path(f.name)); err != nil {
			return err
		}
	}
	if err := copyProgram(b.Program, b.Path("toymc")); err != nil {
		return err
	}
	return b.save()
}

func (f file) write(path string) error {
	switch err := os.MkdirAll(filepath.Dir(path), 0o777); {
	case err != nil:
		return err
	case f.target != "":
		return os.Symlink(f.target, path)
	case strings.HasPrefix(f.text, "#!"):
		return os.WriteFile(path, []byte(f.text), 0o777)
	}
	return os.WriteFile(path, []byte(f.text), 0o666)
}

// copyProgram lets waiting jobs run the toymc that planned them, even if it is upgraded or lies on a local disk.
func copyProgram(from, to string) error {
	binary, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, binary, 0o777)
}
