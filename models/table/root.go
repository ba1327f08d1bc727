package table

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	_ "go-hep.org/x/hep/groot" // Registers ROOT's classes.
	"go-hep.org/x/hep/groot/riofs"
)

// ErrNotFound is wrapped by the error for a histogram or tree that is absent.
var ErrNotFound = errors.New("not found")

// rootFile finds objects in the directories of a ROOT file.
type rootFile struct {
	path string
	data *io.SectionReader
	file *riofs.File
}

// borrowed leaves closing to the owner of the file.
type borrowed struct{ *io.SectionReader }

func (borrowed) Close() error { return nil }

func openROOT(path string, data *io.SectionReader) (_ *rootFile, err error) {
	defer catch(path, &err)
	if err := checkROOTHeader(data); err != nil {
		return nil, damaged(path, err)
	}
	file, err := riofs.NewReader(borrowed{data})
	if err != nil {
		return nil, damaged(path, err)
	}
	return &rootFile{path, data, file}, nil
}

// find returns the key at a path such as "dir/name" or "name;2". kind is what
// messages call the object.
func (f *rootFile) find(kind, name string) (*riofs.Key, error) {
	var dir riofs.Directory = f.file
	parts := strings.Split(strings.Trim(name, "/"), "/")
	for depth := 0; ; depth++ {
		key, last := findKey(dir, parts[depth]), depth == len(parts)-1
		if key == nil || !last && !isDirectory(key) {
			where := "the file"
			if depth > 0 {
				where = fmt.Sprintf("directory %q", strings.Join(parts[:depth], "/"))
			}
			return nil, fmt.Errorf("%s: %s %q %w; %s holds %s; use one of these names",
				f.path, kind, name, ErrNotFound, where, list(keyNames(dir), parts[depth]))
		}
		if last {
			return key, nil
		}
		var err error
		if dir, err = f.directory(key); err != nil {
			return nil, err
		}
	}
}

// findKey returns the named key's latest cycle, unless the name gives one.
func findKey(dir riofs.Directory, name string) (found *riofs.Key) {
	name, cycle, _ := strings.Cut(name, ";")
	keys := dir.Keys()
	for i := range keys {
		k := &keys[i]
		if k.Name() != name || cycle != "" && cycle != strconv.Itoa(k.Cycle()) {
			continue
		}
		if found == nil || k.Cycle() > found.Cycle() {
			found = k
		}
	}
	return found
}

// keyNames lists each name of a directory once, however many cycles it has.
func keyNames(dir riofs.Directory) []string {
	var names []string
	for _, k := range dir.Keys() {
		names = append(names, k.Name())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isDirectory(key *riofs.Key) bool { return strings.HasPrefix(key.ClassName(), "TDirectory") }

func (f *rootFile) directory(key *riofs.Key) (riofs.Directory, error) {
	if err := checkDirectory(f.data, key.SeekKey()+int64(key.KeyLen())); err != nil {
		return nil, damaged(f.path, err)
	}
	return load[riofs.Directory](f, key)
}

// load decodes the object of a key whose class says that it is a T.
func load[T any](f *rootFile, key *riofs.Key) (v T, err error) {
	if err := checkRecord(f.data, key.SeekKey()); err != nil {
		return v, damaged(f.path, fmt.Errorf("%s %q: %w", key.ClassName(), key.Name(), err))
	}
	object, err := key.Object()
	if err != nil {
		return v, damaged(f.path, err)
	}
	v, ok := object.(T)
	if !ok {
		return v, damaged(f.path, fmt.Errorf("cannot decode %s %q", key.ClassName(), key.Name()))
	}
	return v, nil
}

// search lists the paths of the keys below dir that match, decoding nothing
// but directories.
func (f *rootFile) search(dir riofs.Directory, prefix string, match func(*riofs.Key) bool) ([]string, error) {
	const maxDepth = 32
	if strings.Count(prefix, "/") > maxDepth {
		return nil, damaged(f.path, fmt.Errorf("directories nest deeper than the limit of %d", maxDepth))
	}
	var paths []string
	seen := map[string]bool{}
	keys := dir.Keys()
	for i := range keys {
		key := &keys[i]
		if seen[key.Name()] {
			continue
		}
		seen[key.Name()] = true
		if match(key) {
			paths = append(paths, prefix+key.Name())
		}
		if !isDirectory(key) {
			continue
		}
		sub, err := f.directory(key)
		if err != nil {
			return nil, err
		}
		below, err := f.search(sub, prefix+key.Name()+"/", match)
		if err != nil {
			return nil, err
		}
		paths = append(paths, below...)
	}
	return paths, nil
}
