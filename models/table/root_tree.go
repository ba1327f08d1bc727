package table

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go-hep.org/x/hep/groot/riofs"
	"go-hep.org/x/hep/groot/rtree"
)

// treeTable reads the leaves of a TTree as columns.
type treeTable struct {
	*rootFile
	tree    rtree.Tree
	columns []string
	leaves  []rtree.Leaf
}

func openTree(path, name string, data *io.SectionReader) (source, error) {
	f, err := openROOT(path, data)
	if err != nil {
		return nil, err
	}
	if name == "" {
		if name, err = f.onlyTree(); err != nil {
			return nil, err
		}
	}
	tree, err := f.loadTree(name)
	if err != nil {
		return nil, err
	}
	t := &treeTable{rootFile: f, tree: tree}
	t.addBranches(tree.Branches())
	return t, checkRows(path, tree.Entries())
}

func isTree(key *riofs.Key) bool {
	return slices.Contains([]string{"TTree", "TNtuple", "TNtupleD"}, key.ClassName())
}

func isRNTuple(key *riofs.Key) bool { return strings.HasSuffix(key.ClassName(), "RNTuple") }

func (f *rootFile) onlyTree() (string, error) {
	names, err := f.search(f.file, "", func(k *riofs.Key) bool { return isTree(k) || isRNTuple(k) })
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", fmt.Errorf("%s: the file has no TTree, only %s; name a file with a tree, or one of its histograms with `histogram:`", f.path, list(keyNames(f.file), ""))
	case len(names) > 1:
		return "", fmt.Errorf("%s: the file has several trees, %s; name one with `tree:`", f.path, list(names, ""))
	}
	return names[0], nil
}

func (f *rootFile) loadTree(name string) (rtree.Tree, error) {
	key, err := f.find("tree", name)
	switch {
	case err != nil:
		return nil, err
	case isRNTuple(key):
		return nil, fmt.Errorf("%s: %q is an RNTuple, which is not supported; write a TTree (in uproot, with mktree instead of an assignment) or a Parquet file", f.path, name)
	case !isTree(key):
		return nil, fmt.Errorf("%s: %q is a %s, not a TTree; name a tree, as dir/name if it is in a directory", f.path, name, key.ClassName())
	}
	return load[rtree.Tree](f, key)
}

// addBranches names a column after its branch, or branch.leaf where a branch
// has several leaves. A split object contributes its members.
func (t *treeTable) addBranches(branches []rtree.Branch) {
	for _, b := range branches {
		if len(b.Branches()) > 0 {
			t.addBranches(b.Branches())
			continue
		}
		for _, leaf := range b.Leaves() {
			name := b.Name()
			if len(b.Leaves()) > 1 {
				name += "." + leaf.Name()
			}
			t.columns, t.leaves = append(t.columns, name), append(t.leaves, leaf)
		}
	}
}

func (t *treeTable) names() []string { return t.columns }

func (t *treeTable) read(positions []int) (_ [][]float64, err error) {
	columns := newColumns(len(positions), t.tree.Entries())
	for i, p := range positions {
		if columns[i], err = t.readLeaf(columns[i], t.columns[p], t.leaves[p]); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func (t *treeTable) readLeaf(values []float64, name string, leaf rtree.Leaf) ([]float64, error) {
	target, value, err := t.bind(name, leaf)
	if err != nil || t.tree.Entries() == 0 {
		return values, err
	}
	if err := t.checkBaskets(leaf.Branch()); err != nil {
		return nil, err
	}
	reader, err := rtree.NewReader(t.tree, []rtree.ReadVar{{Name: leaf.Branch().Name(), Leaf: leaf.Name(), Value: target}})
	if err != nil {
		return nil, damaged(t.path, err)
	}
	defer func() { _ = reader.Close() }() // It only stops the read-ahead.
	err = reader.Read(func(rtree.RCtx) error {
		values = append(values, value())
		return nil
	})
	if err == nil && int64(len(values)) != t.tree.Entries() {
		err = fmt.Errorf("%d of %d entries", len(values), t.tree.Entries())
	}
	if err != nil {
		return nil, damaged(t.path, fmt.Errorf("branch %q: %w", name, err))
	}
	return values, checkFinite(t.path, name, values)
}

// bind returns a pointer for go-hep to fill, and a function that converts what
// it points to.
func (t *treeTable) bind(name string, leaf rtree.Leaf) (target any, value func() float64, err error) {
	kind := leaf.Type().Kind()
	switch {
	case kind == reflect.String:
		return nil, nil, notNumeric(t.path, name, "text")
	case leaf.LeafCount() != nil, kind == reflect.Slice:
		return nil, nil, notNumeric(t.path, name, "a jagged array (a list for each entry)")
	case leaf.Len() > 1, kind == reflect.Array:
		return nil, nil, notNumeric(t.path, name, "an array")
	}
	v := reflect.New(leafType(leaf)).Elem()
	switch {
	case v.CanFloat():
		value = v.Float
	case v.CanInt():
		value = func() float64 { return float64(v.Int()) }
	case v.CanUint():
		value = func() float64 { return float64(v.Uint()) }
	case kind == reflect.Bool:
		value = func() float64 { return fromBool(v.Bool()) }
	default:
		return nil, nil, notNumeric(t.path, name, "objects")
	}
	return v.Addr().Interface(), value, nil
}

var unsignedTypes = map[reflect.Kind]reflect.Type{
	reflect.Int8:  reflect.TypeFor[uint8](),
	reflect.Int16: reflect.TypeFor[uint16](),
	reflect.Int32: reflect.TypeFor[uint32](),
	reflect.Int64: reflect.TypeFor[uint64](),
}

// leafType corrects Leaf.Type, which can be signed for an unsigned leaf.
func leafType(leaf rtree.Leaf) reflect.Type {
	if t, ok := unsignedTypes[leaf.Type().Kind()]; ok && leaf.IsUnsigned() {
		return t
	}
	return leaf.Type()
}
