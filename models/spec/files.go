package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTextBytes limits study files, workspaces and datacards.
const MaxTextBytes = 256 << 20

// Input is a file that a study has read.
type Input struct {
	Path   string `json:"path"` // as the study reached it
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Real   string `json:"-"` // where it was read from
}

// Files opens a study's inputs and keeps a record of them.
type Files struct {
	Moved  map[string]string // where to find inputs now, by their Path
	Inputs []Input
	// Parsed keeps, by Path, what a reader has made of an input that it will need again.
	Parsed map[string]any
}

// Locate returns where to read the file that is named at a place, relative to that place's file.
func (f *Files) Locate(at Pos, name string) (Input, error) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(filepath.Dir(at.File), name)
	}
	if i := slices.IndexFunc(f.Inputs, func(in Input) bool { return in.Path == path }); i >= 0 {
		return f.Inputs[i], nil
	}
	in := Input{Path: path, Real: path}
	if moved, ok := f.Moved[path]; ok {
		in.Real = moved
	}
	info, err := os.Stat(in.Real)
	switch {
	case errors.Is(err, fs.ErrNotExist) && at.File != "":
		return in, at.Errorf("there is no file %s; a path is relative to the file that names it", in.Real)
	case errors.Is(err, fs.ErrNotExist):
		return in, at.Errorf("there is no file %s; `toymc example` lists studies to start from", in.Real)
	case err == nil && !info.Mode().IsRegular():
		return in, at.Errorf("%s is not a regular file; name a file on disk", in.Real)
	}
	file, err := os.Open(in.Real)
	if err != nil {
		return in, at.Errorf("%w", err)
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if in.Size, err = io.Copy(hash, file); err != nil {
		return in, at.Errorf("%w", err)
	}
	in.SHA256 = hex.EncodeToString(hash.Sum(nil))
	f.Inputs = append(f.Inputs, in)
	return in, nil
}

// Text returns the path and the text of a file that is named at a place.
func (f *Files) Text(at Pos, name string) (path string, text []byte, err error) {
	in, err := f.Locate(at, name)
	if err != nil {
		return "", nil, err
	}
	if in.Size > MaxTextBytes {
		return "", nil, at.Errorf("%s is past the limit of %d MB for a model; keep events in a data file", in.Path, MaxTextBytes>>20)
	}
	if text, err = os.ReadFile(in.Real); err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return "", nil, at.Errorf("%w", err)
	}
	return in.Path, text, nil
}
