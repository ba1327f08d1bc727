package folder

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"toymc/engine/toys"
	"toymc/sampler/tally"
)

// A part is parts/NAME.tally and, unless no rows are kept, toys/NAME.parquet.
// The first is a line of JSON, the tallies in Go's gob encoding, and a CRC-32C of both.
const tallyExtension = ".tally"

type header struct {
	Pieces   []toys.Piece `json:"pieces"`
	Failed   int64        `json:"failed"`
	HasRows  bool         `json:"has_rows"`
	Checksum uint32       `json:"rows_crc32c"`
}

func (f *Folder) tallyPath(name string) string { return f.Path("parts", name+tallyExtension) }
func (f *Folder) rowsPath(name string) string  { return f.Path("toys", name+"."+f.Record.Rows) }

// digest ends the name of the part that holds these pieces.
func digest(pieces []toys.Piece) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, pieces)))
}

func readHeader(r *bufio.Reader) (h header, err error) {
	line, err := r.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &h)
	}
	if err == nil && len(h.Pieces) == 0 {
		err = errors.New("it lists no toys")
	}
	return h, err
}

// List implements toys.Store. It reads only the parts' first lines.
func (f *Folder) List() (parts []toys.Part, err error) {
	entries, err := os.ReadDir(f.Path("parts"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), tallyExtension)
		if !ok {
			continue
		}
		file, err := os.Open(f.tallyPath(name))
		if errors.Is(err, fs.ErrNotExist) { // another process has pruned it
			continue
		} else if err != nil {
			return nil, err
		}
		h, err := readHeader(bufio.NewReader(file))
		if _ = file.Close(); err == nil && !strings.HasSuffix(name, digest(h.Pieces)) { // it was renamed, or the line has changed
			_, _, err = f.check(name)
		}
		if err != nil {
			f.Warn(fmt.Sprintf("%s is damaged, and is passed over", f.tallyPath(name)))
			continue
		}
		parts = append(parts, toys.Part{Name: name, Pieces: h.Pieces, Failed: h.Failed})
	}
	return parts, err
}

// check returns the encoded tallies of a part whose checksums hold.
func (f *Folder) check(name string) (h header, tallies io.Reader, err error) {
	text, err := os.ReadFile(f.tallyPath(name))
	if err != nil {
		return h, nil, err
	}
	body, sum := text[:max(len(text)-4, 0)], newChecksum()
	_, _ = sum.Write(body)
	reader := bufio.NewReader(bytes.NewReader(body))
	if h, err = readHeader(reader); err != nil || !bytes.Equal(sum.Sum(nil), text[len(body):]) {
		return h, nil, fmt.Errorf("%s is damaged: its checksum is wrong", f.tallyPath(name))
	}
	if sum.Reset(); h.HasRows {
		if err := stream(f.rowsPath(name), sum); err != nil {
			return h, nil, err
		}
		if sum.Sum32() != h.Checksum {
			return h, nil, fmt.Errorf("%s is damaged: its checksum is wrong", f.rowsPath(name))
		}
	}
	return h, reader, nil
}

// Read implements toys.Store.
func (f *Folder) Read(part toys.Part) (tallies []*tally.Tally, err error) {
	_, encoded, err := f.check(part.Name)
	if err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(encoded).Decode(&tallies); err != nil || len(tallies) != len(part.Pieces) {
		return nil, fmt.Errorf("%s is damaged: its tallies cannot be read", f.tallyPath(part.Name))
	}
	return tallies, nil
}
