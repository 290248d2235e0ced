package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sagitta-hep/sagitta/trees/internal/forest"
)

// ErrCoded is in the error for a model whose categories' codes are not their values, if
// [CategoryCodes] was not given.
var ErrCoded = errors.New("the model was trained on a data frame, and knows categories by their codes, not their values")

// firstRecoded describes a category whose value is not its code, or returns "".
func firstRecoded(values []string) string {
	for code, value := range values {
		if x, err := strconv.ParseFloat(value, 64); err != nil || x != float64(code) {
			return fmt.Sprintf("%s has the code %d", quote(value), code)
		}
	}
	return ""
}

// noteCategories lists the features that have categorical splits, and gives each its values, if the
// file has them.
func noteCategories(f *forest.Forest, values map[int][]string) {
	f.Categories = map[int][]string{}
	for _, t := range f.Trees {
		for i := range t.Nodes {
			if n := &t.Nodes[i]; n.Kind == forest.Categorical {
				f.Categories[int(n.Feature)] = nil
			}
		}
	}
	for feature := range f.Features {
		if len(values[feature]) == 0 {
			continue
		}
		f.Categories[feature] = values[feature]
		if example := firstRecoded(values[feature]); example != "" && f.Recoded == "" {
			f.Recoded = fmt.Sprintf("in feature %d, %s", feature, example)
		}
	}
}

// readEncoding takes the values of one feature's categories, which XGBoost saves from 3.1 on. They
// are whole numbers, or else the bytes of strings that offsets divide.
func readEncoding(d decoder, held *budget) ([]string, error) {
	var offsets []int32
	var numbers []int64
	if err := readObject(d, fields{
		"offsets": intsInto(d, &offsets),
		"values":  listInto(d, &numbers, maxNodes, d.integer),
	}); err != nil {
		return nil, err
	}
	if err := held.spend(len(numbers) + len(offsets)); err != nil {
		return nil, err
	}
	var values []string
	if len(offsets) == 0 {
		for _, x := range numbers {
			values = append(values, strconv.FormatInt(x, 10))
		}
		return values, nil
	}
	if offsets[0] != 0 || !slices.IsSorted(offsets) || int(offsets[len(offsets)-1]) != len(numbers) {
		return nil, fmt.Errorf("offsets do not rise from 0 to the number of values, %d", len(numbers))
	}
	text := make([]byte, len(numbers))
	for i, x := range numbers {
		text[i] = byte(x)
	}
	for i, end := range offsets[1:] {
		values = append(values, string(text[offsets[i]:end]))
	}
	return values, nil
}

// parsePandasLists reads the values of each categorical column of the data frame that LightGBM was
// trained on.
func parsePandasLists(text []byte, held *budget) (lists [][]string, err error) {
	if text = bytes.TrimSpace(text); string(text) == "null" {
		return nil, nil
	}
	d := &jsonText{data: text}
	value := func() (string, error) {
		if err := held.spend(1); err != nil {
			return "", err
		}
		if d.peek() == '"' {
			return d.text()
		}
		start := d.at
		err := d.skip()
		if err == nil && !json.Valid(text[start:d.at]) {
			err = fmt.Errorf("%s is not a value", quote(string(text[start:d.at])))
		}
		return string(text[start:d.at]), err
	}
	err = listInto(d, &lists, maxFeatures, func() (values []string, err error) {
		err = listInto(d, &values, maxNodes, value)()
		return values, err
	})()
	if err == nil {
		err = d.end()
	}
	return lists, err
}

// matchPandasLists says which feature each list belongs to, or returns nil if the file leaves that
// open. The lists are in the order of the frame's columns but do not name them, and a column of
// ordered categories has a list though its feature is numeric. infos has each feature's range, such as
// [0:1], its codes, such as -1:0:2, or "none". declared has the parameter categorical_feature.
func matchPandasLists(lists [][]string, infos []string, declared string) map[int][]string {
	var features []int
	for text := range strings.SplitSeq(declared, ",") {
		if feature, err := strconv.Atoi(text); err == nil && feature >= 0 && feature < len(infos) {
			features = append(features, feature)
		}
	}
	for feature, info := range infos {
		if info != "none" && info[0] != '[' {
			features = append(features, feature)
		}
	}
	slices.Sort(features)
	if features = slices.Compact(features); len(features) != len(lists) {
		return nil
	}
	values := map[int][]string{}
	for i, feature := range features {
		for text := range strings.SplitSeq(infos[feature], ":") {
			if code, err := strconv.Atoi(text); err == nil && code >= len(lists[i]) {
				return nil
			}
		}
		values[feature] = lists[i]
	}
	if mayBelongElsewhere(values, infos) {
		return nil
	}
	return values
}

// mayBelongElsewhere says whether the file reads as well another way: categorical_feature named a
// column of plain integers, which has no list, and a list is that of a column taken as numbers. It
// matters only if those integers pass for the values of the list that they were given, since other
// values are refused in a table.
func mayBelongElsewhere(values map[int][]string, infos []string) bool {
	lengths, longest := map[int]bool{}, 0
	recoded, somePass, allPass := false, false, false
	for feature, list := range values {
		lengths[len(list)], longest = true, max(longest, len(list))
		recoded = recoded || firstRecoded(list) != ""
		numbers := map[float64]bool{}
		for _, value := range list {
			if x, err := strconv.ParseFloat(value, 64); err == nil {
				numbers[x] = true
			}
		}
		seen, pass := 0, 0
		for text := range strings.SplitSeq(infos[feature], ":") {
			if code, err := strconv.Atoi(text); err == nil && code >= 0 {
				if seen++; numbers[float64(code)] {
					pass++
				}
			}
		}
		somePass, allPass = somePass || pass > 0, allPass || pass == seen && len(numbers) > 0
	}
	for feature, info := range infos {
		if _, listed := values[feature]; listed || !recoded {
			continue
		}
		var low, high int
		_, err := fmt.Sscanf(info, "[%d:%d]", &low, &high)
		within := info == "none" || err == nil && low >= 0 && high < longest
		if allPass && within || somePass && err == nil && low == 0 && lengths[high+1] {
			return true
		}
	}
	return false
}
