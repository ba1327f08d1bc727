package folder

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A draft is a file that gets its name only when it is whole. Until then its name starts with a dot, which readers of a folder pass over.
type draft struct {
	*bufio.Writer
	file *os.File
	sum  hash.Hash32
}

func newChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

func newDraft(dir string) (*draft, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, ".draft-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	d := &draft{file: file, sum: newChecksum()}
	d.Writer = bufio.NewWriterSize(io.MultiWriter(file, d.sum), 1<<16)
	return d, nil
}

// publish gives the draft its name, by os.Rename or, if no other may be replaced, by os.Link.
func (d *draft) publish(path string, by func(from, to string) error) error {
	if err := errors.Join(d.Flush(), d.file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w; make room, and run the same command again", path, err)
	}
	return by(d.file.Name(), path)
}

func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

func writeFile(path string, by func(from, to string) error, write func(io.Writer) error) error {
	d, err := newDraft(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer d.discard()
	if err := write(d); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return d.publish(path, by)
}

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
}

func writeJSON(path string, value any) error { return writeFile(path, os.Rename, asJSON(value)) }

func readJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// stream writes a file's contents to w.
func stream(path string, w io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(w, file)
	return err
}

func copyFile(from, to string) error {
	return writeFile(to, os.Rename, func(w io.Writer) error { return stream(from, w) })
}

func exists(path string) bool { _, err := os.Stat(path); return err == nil }
