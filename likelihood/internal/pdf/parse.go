package pdf

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Bounds on a model.
const (
	maxLength = 1 << 16
	maxDepth  = 64
	maxTokens = 8192
	maxShapes = 256
	maxOrder  = 32
)

// An Error is a fault at a byte of the model's expression.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(offset int, format string, args ...any) error {
	return &Error{offset, fmt.Sprintf(format, args...)}
}

// syntax is a node of an expression as it was written.
type syntax struct {
	op       byte // one of + - * /, or 'n' for a number, 'v' for a name and 'f' for a call
	name     string
	value    float64
	args     []*syntax
	from, to int
}

const namePattern = `[\pL_][\pL\pN_]*`

var (
	token = regexp.MustCompile(`^(?s:` + namePattern + `|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|.|)`)
	// IsName reports whether an expression can spell a name.
	IsName = regexp.MustCompile(`^` + namePattern + `$`).MatchString
)

type parser struct {
	text, token    string
	at, last, seen int // where the token starts and the one before it ended; how many were read
}

func parse(text string) (*syntax, error) {
	if len(text) > maxLength {
		return nil, errorAt(0, "the expression is longer than %d bytes", maxLength)
	}
	p := parser{text: text}
	p.next()
	s, err := p.chain(0, "+-")
	if err == nil && p.token != "" {
		err = p.want("one of + - * /")
	}
	return s, err
}

func (p *parser) next() {
	p.last = p.at + len(p.token)
	rest := strings.TrimLeftFunc(p.text[p.last:], unicode.IsSpace)
	p.at, p.token = len(p.text)-len(rest), token.FindString(rest)
	p.seen++
}

func (p *parser) want(what string) error {
	if p.token == "" {
		return errorAt(p.last, "want %s, but the expression ends", what)
	}
	return errorAt(p.at, "want %s, not %q", what, p.token)
}

// chain reads operands that are joined by the given operators.
func (p *parser) chain(depth int, operators string) (*syntax, error) {
	operand := func() (*syntax, error) {
		if operators == "+-" {
			return p.chain(depth, "*/")
		}
		return p.operand(depth)
	}
	from := p.at
	left, err := operand()
	for err == nil && p.token != "" && strings.Contains(operators, p.token) {
		op := p.token[0]
		p.next()
		var right *syntax
		right, err = operand()
		left = &syntax{op: op, args: []*syntax{left, right}, from: from, to: p.last}
	}
	return left, err
}

func (p *parser) operand(depth int) (*syntax, error) {
	if depth > maxDepth || p.seen > maxTokens {
		return nil, errorAt(p.at, "the expression is nested over %d deep, or has over %d words and signs", maxDepth, maxTokens)
	}
	s := &syntax{name: p.token, from: p.at, to: p.at + len(p.token)}
	switch {
	case p.token == "-":
		p.next()
		inner, err := p.operand(depth + 1)
		return &syntax{op: '*', args: []*syntax{{op: 'n', value: -1, from: s.from, to: s.to}, inner}, from: s.from, to: p.last}, err
	case p.token == "(":
		p.next()
		inner, err := p.chain(depth+1, "+-")
		if err == nil && p.token != ")" {
			err = p.want(`")"`)
		}
		p.next()
		return inner, err
	case IsName(p.token):
		if p.next(); p.token == "(" {
			return s, p.call(s, depth)
		}
		s.op = 'v'
		return s, nil
	}
	var err error
	if s.value, err = strconv.ParseFloat(p.token, 64); err != nil {
		return nil, p.want("a name or a finite number")
	}
	s.op = 'n'
	p.next()
	return s, nil
}

func (p *parser) call(s *syntax, depth int) error {
	for s.op = 'f'; len(s.args) == 0 || p.token == ","; {
		p.next()
		arg, err := p.chain(depth+1, "+-")
		if err != nil {
			return err
		}
		s.args = append(s.args, arg)
	}
	if p.token != ")" {
		return p.want(`"," or ")"`)
	}
	p.next()
	s.to = p.last
	return nil
}
