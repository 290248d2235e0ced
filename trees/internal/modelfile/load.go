// Package modelfile reads the model files of XGBoost and LightGBM.
//
// A forest that it returns has at least one feature and one output. Each tree is a tree proper, whose
// nodes are all reachable and come after their parents. Indices are in range, leaves and bases are
// finite, no threshold is NaN, and categories rise from 0 or more.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

const (
	maxBytes    = 1 << 30
	maxFeatures = 1 << 20
	maxOutputs  = 1 << 14
	maxDepth    = 1 << 12
	// maxNodes bounds the whole forest, where a tree with vector leaves counts once for each output.
	maxNodes = 1 << 25
	// maxNesting bounds lists and objects within each other. XGBoost needs 9 levels.
	maxNesting = 32
)

var errTooLong = fmt.Errorf("the model is longer than the limit of %d bytes", maxBytes)

// An Option is something that the caller knows of its rows.
type Option uint8

// CategoryCodes says that rows hold the codes of categories, even where those are not their values.
const CategoryCodes Option = 1

// Load reads the model in a file, whose contents decide its format.
func Load(path string, options ...Option) (*forest.Forest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	f, err := read(file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func read(file *os.File, options []Option) (*forest.Forest, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("is a folder, not a model file")
	case info.Size() > maxBytes:
		return nil, errTooLong
	}
	// The first bytes rule out a file of data, or a device that never ends.
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(file, sniffLength)); err != nil {
		return nil, err
	}
	if _, err := readerFor(data.Bytes()); err != nil {
		return nil, err
	}
	data.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := data.ReadFrom(io.LimitReader(file, maxBytes)); err != nil {
		return nil, err
	}
	return Parse(data.Bytes(), options...)
}

// Parse is [Load] for a file's contents, which it does not keep.
func Parse(data []byte, options ...Option) (*forest.Forest, error) {
	if len(data) > maxBytes {
		return nil, errTooLong
	}
	parse, err := readerFor(data)
	if err != nil {
		return nil, err
	}
	f, err := parse(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	if err != nil {
		return nil, err
	}
	if f.Digest = fmt.Sprintf("%x", sha256.Sum256(data)); f.Recoded != "" && !slices.Contains(options, CategoryCodes) {
		return nil, fmt.Errorf("%w (%s)", ErrCoded, f.Recoded)
	}
	return f, nil
}

const (
	sniffLength   = 4096
	byteOrderMark = "\xef\xbb\xbf"
	howToSave     = `save the model with save_model: as "model.json" or "model.ubj" in XGBoost, or as "model.txt" in LightGBM`
)

// lookalikes are the starts of files that are taken for a model.
var lookalikes = []struct{ start, name string }{
	{"\x80", "a Python pickle"},
	{"binf", "XGBoost's old binary format"},
	{"CONFIG-offset:", "XGBoost's old binary format"},
	{"booster[", "the output of XGBoost's dump_model, which has no base score"},
	{"0:[", "the output of XGBoost's get_dump, which has no base score"},
	{"0:leaf", "the output of XGBoost's get_dump, which has no base score"},
	{"[", "a JSON list, such as the output of XGBoost's dump_model, which has no base score"},
	{"\x1f\x8b", "compressed with gzip"},
	{"\x28\xb5\x2f\xfd", "compressed with Zstandard"},
	{"\x78\x5e", "compressed with zlib, as by joblib"},
	{"\x78\x9c", "compressed with zlib, as by joblib"},
	{"PK\x03\x04", "a zip archive"},
	{"CBM1", "a CatBoost model"},
	{"<", "XML, as TMVA and PMML write it"},
	{"\xff\xfe", "text in UTF-16"},
	{"\xfe\xff", "text in UTF-16"},
	{"version https://git-lfs", "a Git LFS pointer"},
}

// readerFor chooses a reader by the first bytes of a file.
func readerFor(data []byte) (func([]byte) (*forest.Forest, error), error) {
	data = data[:min(len(data), sniffLength)]
	text := bytes.TrimLeft(bytes.TrimPrefix(data, []byte(byteOrderMark)), " \t\r\n")
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case len(text) == 0:
		return nil, errors.New("the model is empty")
	case isOldBinary(data):
		return nil, errors.New("this is XGBoost's old binary format; " + howToSave)
	case len(data) > 1 && data[0] == '{' && bytes.IndexByte([]byte("iUIlL#"), data[1]) >= 0:
		return func(data []byte) (*forest.Forest, error) { return parseXGBoost(&ubjson{data: data}) }, nil
	case text[0] == '{':
		return func(data []byte) (*forest.Forest, error) { return parseXGBoost(&jsonText{data: data}) }, nil
	case string(bytes.TrimSpace(firstLine)) == "tree":
		return parseLightGBM, nil
	}
	for _, l := range lookalikes {
		if bytes.HasPrefix(text, []byte(l.start)) {
			return nil, fmt.Errorf("this is %s; %s", l.name, howToSave)
		}
	}
	return nil, errors.New("this is not XGBoost's JSON or UBJSON, nor LightGBM's text; " + howToSave)
}

// isOldBinary looks for the booster's name, after its length in eight bytes, little-endian. That
// follows a header of 136 bytes that has no signature.
func isOldBinary(data []byte) bool {
	const header = 136
	data = data[min(header, len(data)):]
	for _, name := range []string{"gbtree", "dart", "gblinear"} {
		if bytes.Contains(data, append([]byte{byte(len(name)), 0, 0, 0, 0, 0, 0, 0}, name...)) {
			return true
		}
	}
	return false
}
