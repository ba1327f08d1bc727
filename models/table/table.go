// Package table reads observed events and histograms: columns of numbers from
// delimited text, Parquet, Arrow and ROOT files, and TH1s from ROOT files.
//
// A read gives every row or an error that names the place, the cause and the
// way out. No type here is safe for concurrent use.
package table

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A source is one file format.
type source interface {
	// names lists the columns in file order; an unnamed one is "".
	names() []string
	// read returns the columns at the given distinct positions. It may panic
	// if the file is damaged.
	read(positions []int) ([][]float64, error)
}

// File is an opened table of named columns.
type File struct {
	file *os.File
	src  source
}

// Open opens the table at path, in the format that its extension names:
// .parquet or .pq; .arrow, .feather or .ipc; .root; otherwise delimited text.
// tree names the TTree of a ROOT file and may be empty if there is only one.
func Open(path, tree string) (*File, error) {
	file, data, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	src, err := openSource(path, tree, data)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file, src}, nil
}

func openSource(path, tree string, data *io.SectionReader) (_ source, err error) {
	defer catch(path, &err)
	ext := strings.ToLower(filepath.Ext(path))
	if tree != "" && ext != ".root" {
		return nil, fmt.Errorf("%s: tree %q is given, but only a .root file has trees; leave the tree out", path, tree)
	}
	switch ext {
	case ".parquet", ".pq":
		return openParquet(path, data)
	case ".arrow", ".feather", ".ipc":
		return openArrow(path, data)
	case ".root":
		return openTree(path, tree, data)
	}
	return openText(path, data)
}

// openRegular refuses pipes as well as folders, because every format is read
// out of order or more than once.
func openRegular(path string) (*os.File, *io.SectionReader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, cannotOpen(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s: this is a folder, pipe or device; name a single file", path)
	}
	if info.Size() == 0 {
		return nil, nil, fmt.Errorf("%s: the file is empty; copy or write it again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, cannotOpen(path, err)
	}
	return file, io.NewSectionReader(file, 0, info.Size()), nil
}

func cannotOpen(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // Its text would repeat the path.
	}
	return fmt.Errorf("%s: %w; check the path and the file's permissions", path, err)
}

// Columns returns the names of the columns in file order, numeric or not.
func (f *File) Columns() []string {
	return slices.DeleteFunc(slices.Clone(f.src.names()), func(name string) bool { return name == "" })
}

// Read returns one slice of finite values per name, all of one length. Other
// columns may hold anything. Read may be called more than once.
func (f *File) Read(names []string) (_ [][]float64, err error) {
	defer catch(f.file.Name(), &err)
	if len(names) == 0 {
		return nil, nil
	}
	var positions []int
	slots := make([]int, len(names))
	for i, name := range names {
		p, err := f.position(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(positions, p) {
			positions = append(positions, p)
		}
		slots[i] = slices.Index(positions, p)
	}
	columns, err := f.src.read(positions)
	if err != nil {
		return nil, err
	}
	out := make([][]float64, len(names))
	for i, slot := range slots {
		out[i] = columns[slot]
		if slices.Index(slots, slot) < i {
			out[i] = slices.Clone(out[i]) // Callers filter columns in place.
		}
	}
	return out, nil
}

func (f *File) position(name string) (int, error) {
	all := f.src.names()
	p := slices.Index(all, name)
	if p < 0 || name == "" {
		return 0, fmt.Errorf("%s: no column %q; the columns are %s; use one of these names%s",
			f.file.Name(), name, list(f.Columns(), name), f.headerHint())
	}
	if q := slices.Index(all[p+1:], name); q >= 0 {
		return 0, fmt.Errorf("%s: the column name %q is repeated (columns %d and %d); rename one of them",
			f.file.Name(), name, p+1, p+q+2)
	}
	return p, nil
}

// headerHint says which line gave the names, since that was inferred.
func (f *File) headerHint() string {
	if t, ok := f.src.(*textTable); ok && t.header.line > 1 {
		return fmt.Sprintf(" (line %d was taken as the header: the names must be directly above the numbers)", t.header.line)
	}
	return ""
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }
