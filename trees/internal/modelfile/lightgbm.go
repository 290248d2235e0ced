package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// lgbLines yields the lines of LightGBM's text.
type lgbLines struct {
	rest   []byte
	number int // of the last line yielded
}

func (l *lgbLines) next() (line []byte, ok bool) {
	if len(l.rest) == 0 {
		return nil, false
	}
	line, l.rest, _ = bytes.Cut(l.rest, []byte("\n"))
	l.number++
	return bytes.Trim(line, " \t\r"), true
}

const (
	treeStart  = "Tree="
	endOfTrees = "end of trees"
	// maxKeys is ample for the 20 that a tree has.
	maxKeys = 256
)

// A block is the header or a tree: lines of KEY=VALUE. It keeps its first error, after which its
// methods return zero values.
type block struct {
	line    int
	entries map[string]entry
	err     error
}

type entry struct {
	line  int
	value string
}

// block reads up to the line that starts a tree or ends the last, and returns that too.
func (l *lgbLines) block() (b *block, next string, err error) {
	b = &block{line: max(l.number, 1), entries: map[string]entry{}}
	for {
		line, _ := l.next()
		text := string(line)
		if len(l.rest) == 0 && text != endOfTrees {
			return nil, "", fmt.Errorf("line %d: %w, with no line %q", l.number, errCutShort, endOfTrees)
		}
		if text == endOfTrees || strings.HasPrefix(text, treeStart) {
			return b, text, nil
		}
		key, value, _ := strings.Cut(text, "=")
		if _, twice := b.entries[key]; twice && text != "" {
			return nil, "", fmt.Errorf("line %d: the key %s comes twice", l.number, quote(key))
		}
		if b.entries[key] = (entry{l.number, value}); len(b.entries) > maxKeys {
			return nil, "", fmt.Errorf("line %d: there are more than the limit of %d keys in a row", l.number, maxKeys)
		}
	}
}

func (b *block) has(key string) bool { return b.entries[key].line > 0 }

func (b *block) fail(key string, err error) {
	switch {
	case b.err != nil || err == nil:
	case b.has(key):
		b.err = fmt.Errorf("line %d: %s: %w", b.entries[key].line, key, err)
	default:
		b.err = fmt.Errorf("line %d: %s is missing", b.line, key)
	}
}

func (b *block) count(key string, least, most int) int {
	n, err := parseCount(b.entries[key].value, least, most)
	if b.fail(key, err); b.err != nil {
		return 0
	}
	return n
}

// values reads a list of n.
func values[T any](b *block, key string, n int, parse func(string) (T, error)) []T {
	if b.err != nil {
		return nil
	}
	text := b.entries[key].value
	list, found := make([]T, 0, min(n, len(text))), 0
	// Only a space divides, as a feature's name may hold other blanks.
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
		if found++; found > n {
			continue
		}
		x, err := parse(word)
		if number, ok := errors.AsType[*strconv.NumError](err); ok {
			b.fail(key, fmt.Errorf("value %d, %s: %w", found, quote(word), number.Err))
			return nil
		}
		list = append(list, x)
	}
	if found != n {
		b.fail(key, fmt.Errorf("has %d values, want %d", found, n))
	}
	return list
}

func asText(s string) (string, error) { return s, nil }

func asFloat(s string) (float64, error) { return strconv.ParseFloat(s, 64) }

func asInt(s string) (int32, error) {
	n, err := strconv.ParseInt(s, 10, 32)
	return int32(n), err
}

func asBits(s string) (uint32, error) {
	n, err := strconv.ParseUint(s, 10, 32)
	return uint32(n), err
}

func parseLightGBM(data []byte) (*forest.Forest, error) {
	lines := &lgbLines{rest: data}
	header, next, err := lines.block()
	if err != nil {
		return nil, err
	}
	f, infos := lgbHeader(header)
	if header.err != nil {
		return nil, header.err
	}
	var held budget
	for next != endOfTrees {
		i := len(f.Trees)
		if next != treeStart+strconv.Itoa(i) {
			return nil, fmt.Errorf("line %d: want %s%d, got %s", lines.number, treeStart, i, quote(next))
		}
		var b *block
		if b, next, err = lines.block(); err != nil {
			return nil, err
		}
		nodes, err := lgbNodes(b, f.Features, &held)
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		f.Trees = append(f.Trees, forest.Tree{Output: i % f.Outputs(), Nodes: nodes})
		if len(f.Trees)%f.Outputs() == 0 {
			f.RoundEnds = append(f.RoundEnds, len(f.Trees))
		}
	}
	if len(f.Trees)%f.Outputs() != 0 {
		return nil, fmt.Errorf("line %d: %d trees are not whole rounds of %d", lines.number, len(f.Trees), f.Outputs())
	}
	// The sizes themselves change with the line ends, but their number shows a lost tree.
	if header.has("tree_sizes") {
		if values(header, "tree_sizes", len(f.Trees), asText); header.err != nil {
			return nil, fmt.Errorf("%w, one for each tree in the file", header.err)
		}
	}
	if f.Link.Average && len(f.Trees) == 0 {
		return nil, errors.New("average_output has no trees to average")
	}
	if err := lgbFooter(lines, f, infos, &held); err != nil {
		return nil, err
	}
	return f, nil
}

// lgbHeader returns a forest with no trees, and each feature's range or categories.
func lgbHeader(b *block) (f *forest.Forest, infos []string) {
	if version := b.entries["version"].value; !slices.Contains([]string{"v2", "v3", "v4"}, version) {
		b.fail("version", fmt.Errorf("%s is not supported, only v2 to v4", quote(version)))
	}
	f = &forest.Forest{Library: forest.LightGBM, Features: b.count("max_feature_idx", 0, maxFeatures-1) + 1}
	f.Base = make([]float64, b.count("num_class", 1, maxOutputs))
	if b.has("num_tree_per_iteration") {
		b.count("num_tree_per_iteration", f.Outputs(), f.Outputs())
	}
	names := values(b, "feature_names", f.Features, asText)
	for i, name := range names {
		if name != "Column_"+strconv.Itoa(i) {
			f.Names = names
		}
	}
	b.fail("objective", lgbObjective(f, b.entries["objective"].value))
	f.Link.Average = b.has("average_output")
	return f, values(b, "feature_infos", f.Features, asText)
}

// lgbLinks gives what each of LightGBM's objectives makes of a margin.
var lgbLinks = map[string]forest.Function{
	"regression":           forest.Identity,
	"regression_l1":        forest.Identity,
	"huber":                forest.Identity,
	"fair":                 forest.Identity,
	"quantile":             forest.Identity,
	"mape":                 forest.Identity,
	"lambdarank":           forest.Identity,
	"rank_xendcg":          forest.Identity,
	"custom":               forest.Identity,
	"poisson":              forest.Exp,
	"gamma":                forest.Exp,
	"tweedie":              forest.Exp,
	"binary":               forest.Sigmoid,
	"multiclassova":        forest.Sigmoid,
	"cross_entropy":        forest.Sigmoid,
	"cross_entropy_lambda": forest.Softplus,
	"multiclass":           forest.Softmax,
}

// lgbObjective reads a name and its settings, such as "binary sigmoid:1". A model that was trained with
// the user's own function has none.
func lgbObjective(f *forest.Forest, text string) error {
	name, settings, _ := strings.Cut(cmp.Or(text, "custom"), " ")
	function, ok := lgbLinks[name]
	if !ok {
		return fmt.Errorf("%s is not supported", quote(name))
	}
	f.Objective, f.Link.Function = name, function
	if name == "cross_entropy" {
		f.Link.Scale = 1
	}
	for setting := range strings.FieldsSeq(settings) {
		switch key, value, _ := strings.Cut(setting, ":"); {
		case setting == "sqrt" && slices.Contains([]string{"regression", "regression_l1", "fair", "quantile", "mape"}, name):
			f.Link.Function = forest.SignedSquare
		case key == "sigmoid" && (name == "binary" || name == "multiclassova"):
			f.Link.Scale, _ = strconv.ParseFloat(value, 64) // 0 or infinite after an error
		case key != "num_class" || value != strconv.Itoa(f.Outputs()):
			return fmt.Errorf("the setting %s is not supported for %s with %d outputs", quote(setting), name, f.Outputs())
		}
	}
	switch {
	case function == forest.Sigmoid && !(f.Link.Scale > 0 && finite(f.Link.Scale)):
		return fmt.Errorf("%s needs a sigmoid above 0", name)
	case f.Outputs() > 1 && name != "custom" && !strings.HasPrefix(name, "multiclass"):
		return fmt.Errorf("%s has one output, but num_class is %d", name, f.Outputs())
	}
	return nil
}

// lgbFooter reads what follows the trees, of which only the categories matter.
func lgbFooter(lines *lgbLines, f *forest.Forest, infos []string, held *budget) (err error) {
	var lists [][]string
	declared, inParameters := "", false
	for line, ok := lines.next(); ok; line, ok = lines.next() {
		if rest, ok := bytes.CutPrefix(line, []byte("pandas_categorical:")); ok {
			if lists, err = parsePandasLists(rest, held); err != nil {
				return fmt.Errorf("line %d: %w", lines.number, within("pandas_categorical", err))
			}
		} else if rest, ok := bytes.CutPrefix(line, []byte("[categorical_feature: ")); ok {
			declared = strings.TrimSuffix(string(rest), "]")
		} else if string(line) == "parameters:" || string(line) == "end of parameters" {
			inParameters = line[0] == 'p'
		}
	}
	if inParameters {
		return fmt.Errorf("line %d: %w, within its parameters", lines.number, errCutShort)
	}
	noteCategories(f, matchPandasLists(lists, infos, declared))
	for _, list := range lists {
		f.Recoded = cmp.Or(f.Recoded, firstRecoded(list))
	}
	return nil
}
