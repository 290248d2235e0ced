package cl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// readHeaders returns the text of Khronos's headers.
func readHeaders(t *testing.T) (text string) {
	for _, name := range []string{"cl.h", "cl_ext.h"} {
		b, err := os.ReadFile("/usr/include/CL/" + name)
		if err != nil {
			t.Skipf("needs the OpenCL headers (on Debian, opencl-c-headers): %v", err)
		}
		text += string(b)
	}
	return text
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func TestConstantsMatchTheHeaders(t *testing.T) {
	defined := make(map[string]int64)
	define := regexp.MustCompile(`(?m)^#define CL_(\w+) +(\(1 << )?(-?\d\w*)`)
	for _, m := range define.FindAllStringSubmatch(readHeaders(t), -1) {
		if value, err := strconv.ParseInt(m[3], 0, 64); err == nil && m[2] == "" {
			defined[fold(m[1])] = value
		} else if err == nil {
			defined[fold(m[1])] = 1 << value
		}
	}
	ours := make(map[string]string)
	for code, name := range statusNames {
		ours[strings.TrimPrefix(name, "CL_")] = fmt.Sprint(int32(code))
	}
	source, err := os.ReadFile("library.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range regexp.MustCompile(`(?m)^\t(\w+) +(?:status )?= (-?\d\w*)`).FindAllStringSubmatch(string(source), -1) {
		ours[m[1]] = m[2]
	}
	if len(ours) < len(statusNames)+20 {
		t.Fatalf("found only %d constants", len(ours))
	}
	for name, literal := range ours {
		want, ok := defined[fold(name)]
		if got, err := strconv.ParseInt(literal, 0, 64); err != nil || !ok || got != want {
			t.Errorf("%s is %s, but the headers have %d (defined: %t)", name, literal, want, ok)
		}
	}
}

// Arguments are untyped words, so no compiler would notice one that is missing.
func TestCallsHaveTheHeadersNumberOfArguments(t *testing.T) {
	headers, parameters := readHeaders(t), make(map[string]int)
	for _, f := range library {
		m := regexp.MustCompile(`(?ms)^` + f.name + `\((.*?)\) CL_API_SUFFIX`).FindStringSubmatch(headers)
		if m == nil {
			t.Fatalf("the headers have no %s", f.name)
		}
		list := regexp.MustCompile(`(?s)\(.*?\)`).ReplaceAllString(m[1], "") // a callback's own parameters
		parameters[fold(strings.TrimPrefix(f.name, "cl"))] = strings.Count(list, ",") + 1
	}
	added := map[string]int{"call": 0, "create": 1, "query": 3, "list": 3}
	checked := 0
	for _, name := range []string{"context.go", "devices.go", "stream.go", "timers.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			function, method, args := methodCall(node)
			if want, ok := parameters[fold(function)]; ok {
				checked++
				if got := args + added[method]; got != want {
					t.Errorf("%s gives %s %d arguments, want %d", name, function, got, want)
				}
			}
		}
	}
	if checked < 20 {
		t.Errorf("found only %d calls", checked)
	}
}

// methodCall takes apart a call of the form receiver.method(args).
func methodCall(node ast.Node) (receiver, method string, args int) {
	if call, ok := node.(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				return name.Name, selector.Sel.Name, len(call.Args)
			}
		}
	}
	return "", "", 0
}
