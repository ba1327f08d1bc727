// Package spec reads study files into checked structs that remember where each value stood.
package spec

import (
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// File is a study file.
type File struct {
	Where
	Title string `key:"title" doc:"the study's title"`
	Model Model  `key:"model" required:"yes" doc:"the experiment, or the path of a YAML file that describes it"`
	Study *Study `key:"study" doc:"what to do with it"`

	Path     string
	Text     string
	Files    *Files
	Resolved map[string]string // every setting by its dotted path, model files and overrides included
}

// Load reads a study file, a file with a model alone, a workspace or a datacard.
// Each override is written as `model.parameters.b=4.4`.
func Load(files *Files, path string, overrides ...string) (*File, error) {
	f := &File{Path: filepath.Clean(path), Files: files, Resolved: map[string]string{}}
	root, err := f.read()
	if err != nil {
		return nil, err
	}
	// Model files are read before the overrides, which may reach into them, and after, as those may name one.
	if err := f.includeModels(root); err != nil {
		return nil, err
	}
	for _, o := range overrides {
		if err := override(root, o, Pos{File: f.Path}); err != nil {
			return nil, err
		}
	}
	if err := f.includeModels(root); err != nil {
		return nil, err
	}
	var d decoder
	if d.decode(root, reflect.ValueOf(f).Elem(), "the file", ""); f.Study != nil && d.Err() == nil {
		f.Study.check(&d.Problems)
	}
	root.flatten("", f.Resolved)
	return f, d.Err()
}

func single(key string, value *tree) *tree {
	return &tree{shape: mapping, pos: value.pos, keys: []*tree{{shape: scalar, text: key, pos: value.pos}}, items: []*tree{value}}
}

func (f *File) read() (*tree, error) {
	if ext := strings.ToLower(filepath.Ext(f.Path)); ext == ".json" || ext == ".txt" {
		return single("model", single("import", &tree{shape: scalar, pos: Pos{File: f.Path}, text: filepath.Base(f.Path)})), nil
	}
	_, text, err := f.Files.Text(Pos{}, f.Path)
	if err != nil {
		return nil, err
	}
	f.Text = string(text)
	root, err := parseYAML(f.Path, text)
	if err == nil && root.get("model") == nil && root.get("study") == nil && (root.get("parameters") != nil || root.get("import") != nil) {
		root = single("model", root)
	}
	return root, err
}

// includeModels replaces each path that stands for a model by that file's model.
func (f *File) includeModels(root *tree) error {
	models := []*tree{root.get("model")}
	if study := root.get("study"); study != nil {
		models = append(models, study.get("generate"))
		if analyses := study.get("analyses"); analyses != nil {
			for _, a := range analyses.items {
				models = append(models, a.get("model"))
			}
		}
		if a := study.get("alternatives"); a != nil && a.get("models") != nil {
			if others := a.get("models"); others.shape == list {
				models = append(models, others.items...)
			} else {
				models = append(models, others)
			}
		}
	}
	for _, m := range models {
		for hops := 0; m != nil && (m.shape == scalar || m.get("file") != nil); hops++ {
			if hops > MaxNesting {
				return m.pos.Errorf("model files name each other in a circle; write the model out in one of them")
			}
			if err := f.include(m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) include(m *tree) error {
	name := m
	if m.shape == mapping {
		if name = m.get("file"); len(m.keys) > 1 {
			return m.pos.Errorf("`file` is the whole model; change a value in every model with `truth`, or in this one alone with --set and its path")
		}
	}
	if ext := strings.ToLower(filepath.Ext(name.text)); ext == ".json" || ext == ".txt" {
		*m = *single("import", &tree{shape: scalar, pos: name.pos, text: name.text})
		return nil
	}
	path, text, err := f.Files.Text(name.pos, name.text)
	if err != nil {
		return err
	}
	included, err := parseYAML(path, text)
	if err != nil {
		return err
	}
	if inner := included.get("model"); inner != nil {
		included = inner
	}
	*m = *included
	return nil
}

func override(root *tree, setting string, at Pos) error {
	path, text, ok := strings.Cut(setting, "=")
	if !ok || path == "" || root.shape != mapping {
		return at.Errorf("--set %s: write a path and a value, as in model.parameters.b=4.4", setting)
	}
	value, err := parseYAML("--set "+path, []byte(text+" "))
	if err != nil {
		return err
	}
	value.place(at)
	t, keys := root, strings.Split(path, ".")
	for depth, key := range keys {
		inParameters := depth > 0 && keys[depth-1] == "parameters"
		if t.shape == scalar && depth > 1 && keys[depth-2] == "parameters" { // a constant gains a key
			*t = *single("value", &tree{shape: scalar, pos: t.pos, text: t.text})
			t.keys, t.items = append(t.keys, &tree{text: "fixed"}), append(t.items, &tree{shape: scalar, text: "true"})
		}
		if i, err := strconv.Atoi(key); err == nil && t.shape == list && 0 <= i && i < len(t.items) {
			t = t.items[i]
			continue
		}
		if t.shape != mapping {
			return at.Errorf("--set %s: %s has no keys; set it as a whole", setting, strings.Join(keys[:depth], "."))
		}
		if t.find(key) < 0 {
			if key == "generate" && depth < len(keys)-1 {
				return at.Errorf("--set %s: the study has no `generate`; name its model first, with --set study.generate=FILE", setting)
			}
			// A misspelt constant would otherwise be added, and change nothing.
			if inParameters && value.shape == scalar && root.get("model").get("import") == nil {
				var valid []string
				for _, k := range t.keys {
					valid = append(valid, k.text)
				}
				return at.Unknown("parameter in --set", key, valid)
			}
			t.keys, t.items = append(t.keys, &tree{shape: scalar, text: key, pos: at}), append(t.items, &tree{shape: mapping, pos: at})
		}
		if t = t.get(key); inParameters && depth == len(keys)-1 && value.shape == scalar && t.get("value") != nil {
			t = t.get("value") // the parameter keeps its range, and stays free
		}
	}
	*t = *value
	// A count on the command line takes the place of a precision in the file, and the reverse.
	if rival, ok := map[string]string{"study.toys": "precision", "study.precision": "toys"}[path]; ok {
		if study := root.get("study"); study.find(rival) >= 0 {
			i := study.find(rival)
			study.keys, study.items = slices.Delete(study.keys, i, i+1), slices.Delete(study.items, i, i+1)
		}
	}
	return nil
}

func (t *tree) place(at Pos) {
	t.pos = at
	for _, child := range slices.Concat(t.keys, t.items) {
		child.place(at)
	}
}
