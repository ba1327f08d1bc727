package histfactory

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"toymc/models/spec"
)

type patchset struct {
	Metadata struct{ Digests struct{ SHA256 string } }
	Patches  []struct {
		Metadata struct{ Name string }
		Patch    json.RawMessage
	}
}

func (s *patchset) names() (names []string) {
	for _, p := range s.Patches {
		names = append(names, p.Metadata.Name)
	}
	return names
}

// readPatch returns a file's text, or its patchset if it is one. A patchset is parsed once for all its patches.
func readPatch(files *spec.Files, m *spec.Model, name string) (at spec.Pos, text []byte, set *patchset, err error) {
	in, err := files.Locate(m.At("patch"), name)
	if set, ok := files.Parsed[in.Path].(*patchset); ok || err != nil {
		return spec.Pos{File: in.Path}, nil, set, err
	}
	if at.File, text, err = files.Text(m.At("patch"), name); err != nil || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return at, text, nil, err
	}
	set = &patchset{}
	if err = decode(at, text, set); err == nil {
		files.Parsed = map[string]any{in.Path: set}
	}
	return at, nil, set, err
}

// PatchNames returns the names in the model's patchset, if it has one.
func PatchNames(files *spec.Files, m *spec.Model) ([]string, error) {
	for _, name := range m.Patch {
		if _, _, set, err := readPatch(files, m, name); err != nil {
			return nil, err
		} else if set != nil {
			return set.names(), nil
		}
	}
	return nil, nil
}

func patched(files *spec.Files, m *spec.Model, workspace []byte) ([]byte, error) {
	named := false
	for _, name := range m.Patch {
		at, text, set, err := readPatch(files, m, name)
		if err != nil {
			return nil, err
		}
		if set != nil {
			i := slices.Index(set.names(), m.PatchName)
			if i < 0 {
				return nil, m.At("patch_name").Unknown("`patch_name`", m.PatchName, set.names())
			}
			if want := set.Metadata.Digests.SHA256; want != "" && want != digest(workspace) {
				return nil, at.Errorf("the patchset was made for another workspace than %s: its digest differs; use the one published with it", m.Import)
			}
			text, named = set.Patches[i].Patch, true
		}
		patch, err := jsonpatch.DecodePatch(text)
		if err == nil {
			options := jsonpatch.NewApplyOptions()
			options.AccumulatedCopySizeLimit = spec.MaxTextBytes
			workspace, err = patch.ApplyWithOptions(workspace, options)
		}
		if err != nil {
			return nil, at.Errorf("the patch does not apply to %s: %w; use the workspace that it was made for", m.Import, err)
		}
	}
	if m.PatchName != "" && !named {
		return nil, m.At("patch_name").Errorf("`patch_name` picks from a patchset; name one with `patch`")
	}
	return workspace, nil
}

// digest hashes valid JSON as pyhf does: written by Python's json.dumps with sorted keys.
func digest(text []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value)
	var out bytes.Buffer
	dump(&out, value)
	sum := sha256.Sum256(out.Bytes())
	return hex.EncodeToString(sum[:])
}

func dump(out *bytes.Buffer, value any) {
	each := func(brackets string, n int, item func(i int)) {
		out.WriteByte(brackets[0])
		for i := range n {
			if i > 0 {
				out.WriteString(", ")
			}
			item(i)
		}
		out.WriteByte(brackets[1])
	}
	switch v := value.(type) {
	case []any:
		each("[]", len(v), func(i int) { dump(out, v[i]) })
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		each("{}", len(keys), func(i int) {
			fmt.Fprintf(out, "%q: ", keys[i])
			dump(out, v[keys[i]])
		})
	case json.Number:
		out.WriteString(pythonNumber(v))
	case nil:
		out.WriteString("null")
	default:
		fmt.Fprintf(out, "%#v", v)
	}
}

func pythonNumber(n json.Number) string {
	if !strings.ContainsAny(string(n), ".eE") {
		return string(n)
	}
	x, _ := n.Float64()
	if size := math.Abs(x); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	if x == math.Trunc(x) {
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
