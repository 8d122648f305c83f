package formula

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

// Parse reads a formula in the given variables and pi. Its errors are faults
// with no field, and point at the place in the text.
func Parse(text string, variables []string) (*Formula, error) {
	return ParseWith(text, variables, nil)
}

// ParseWith is Parse with further names, each of which stands for a formula in the leading variables.
// A variable with an empty name is one that the formula may not use.
func ParseWith(text string, variables []string, defined map[string]*Formula) (*Formula, error) {
	return (&translator{text: text, variables: slices.Clone(variables), defined: defined}).parse()
}

// Names lists the variables that a formula mentions, in order of appearance.
func Names(text string) ([]string, error) {
	f, err := (&translator{text: text, open: true}).parse()
	if err != nil {
		return nil, err
	}
	return f.variables, nil
}

// typedNumber matches a number with a decimal comma, or with a unit after it.
var typedNumber = regexp.MustCompile(`^\s*([-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?)(\s+[\pL°][\pL\pN°/^·*-]*|[°µ%]\pL*|[a-zA-Z]{2,}[\pL\pN/^]*|[ms][\pL\pN/^]*)?\s*$`)

// translator turns expr's tree into terms. It keeps the first error and then does nothing more.
type translator struct {
	text         string
	variables    []string
	open         bool // any name is a variable
	defined      map[string]*Formula
	equalities   map[int]string // see respell
	terms, depth int
	borrowed     int // the terms of the defined names
	err          error
}

func (t *translator) parse() (*Formula, error) {
	if length := utf8.RuneCountInString(t.text); length > MaxLength {
		return nil, fault.Limit("", "the formula has %d characters, and the limit is %d", length, MaxLength)
	}
	if strings.TrimSpace(t.text) == "" {
		return nil, fault.Invalid("", "the formula is empty")
	}
	if match := typedNumber.FindStringSubmatch(t.text); match != nil {
		number := strings.Replace(match[1], ",", ".", 1)
		if match[2] != "" || number != match[1] {
			return nil, fault.Invalid("", "%.40q is not a number or a formula: write a number with a decimal point and no unit or separator, such as %.40s", t.text, number)
		}
	}
	// expr would take these as comments, and silently read 7//2 as 7.
	for _, comment := range []string{"//", "/*"} {
		if before, _, found := strings.Cut(t.text, comment); found {
			return nil, fault.Invalid("", "%s is not an operator %s", comment, t.place(utf8.RuneCountInString(before)))
		}
	}
	if _, err := t.read(t.text); err != nil {
		return nil, err
	}
	// Mistakes are pointed out in the text as written. Its meaning is that of the text respelt.
	var respelt string
	respelt, t.equalities = respell(t.text)
	t.terms, t.borrowed = 0, 0
	root, err := t.read(respelt)
	if err != nil {
		return nil, err
	}
	return &Formula{root: root, variables: t.variables, terms: t.terms + t.borrowed}, nil
}

func (t *translator) read(text string) (*term, error) {
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		if strings.Contains(syntax.Message, "EOF") {
			return nil, fault.Invalid("", "the formula ends too early %s", t.place(MaxLength))
		}
		return nil, fault.Invalid("", "%s %s", syntax.Message, t.place(syntax.From))
	} else if err != nil {
		return nil, fault.Invalid("", "%v", err)
	}
	root := t.translate(tree.Node)
	return root, t.err
}

// place quotes the text around a character, and marks it.
func (t *translator) place(at int) string {
	const reach = 24
	text := []rune(t.text)
	at = min(max(at, 0), len(text))
	return fmt.Sprintf("at character %d: %q", at+1, string(text[max(at-reach, 0):at])+"▸"+string(text[at:min(at+reach, len(text))]))
}

func (t *translator) refuse(node ast.Node, reason, hint string) *term {
	if t.err == nil {
		t.err = fault.Invalid("", "%s %s%s", reason, t.place(node.Location().From), hint)
	}
	return nil
}

func (t *translator) translate(node ast.Node) *term {
	if t.err != nil {
		return nil
	}
	// Terms are counted here, not in expr's tree, which shares the middle of a < b < c.
	t.terms++
	t.depth++
	defer func() { t.depth-- }()
	if t.terms > MaxTerms || t.depth > MaxDepth {
		t.err = fault.Limit("", "the formula passes the limit of %d terms, nested %d deep, %s", MaxTerms, MaxDepth, t.place(node.Location().From))
		return nil
	}
	switch n := node.(type) {
	case *ast.IntegerNode:
		return &term{value: float64(n.Value)}
	case *ast.FloatNode:
		return &term{value: n.Value}
	case *ast.IdentifierNode:
		return t.name(n)
	case *ast.UnaryNode:
		return t.prefix(n)
	case *ast.BinaryNode:
		return t.infix(n)
	case *ast.ConditionalNode:
		return &term{kind: choice, a: t.translate(n.Cond), b: t.translate(n.Exp1), c: t.translate(n.Exp2)}
	case *ast.BuiltinNode:
		return t.call(n, n.Name, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return t.call(n, callee.Value, n.Arguments)
		}
	}
	return t.refuse(node, "this is not arithmetic", "")
}

func (t *translator) name(n *ast.IdentifierNode) *term {
	if n.Value == "pi" {
		return &term{value: math.Pi}
	}
	if f := t.defined[n.Value]; f != nil {
		t.borrowed += f.terms
		return f.root
	}
	if !slices.Contains(t.variables, n.Value) {
		if !t.open {
			names := slices.Concat(t.variables, slices.Sorted(maps.Keys(t.defined)), []string{"pi"})
			known := strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ", ")
			return t.refuse(n, fmt.Sprintf("unknown name %q", n.Value), "; the names known here are "+known)
		}
		t.variables = append(t.variables, n.Value)
	}
	return &term{kind: variable, index: slices.Index(t.variables, n.Value)}
}

func (t *translator) prefix(n *ast.UnaryNode) *term {
	operand := t.translate(n.Node)
	switch n.Operator {
	case "+":
		return operand
	case "-":
		return &term{kind: difference, a: &term{}, b: operand}
	}
	return &term{kind: binaryCall, name: "==", binary: operators["=="], a: &term{}, b: operand}
}

func (t *translator) infix(n *ast.BinaryNode) *term {
	if kind, ok := arithmetic[n.Operator]; ok {
		return &term{kind: kind, a: t.translate(n.Left), b: t.translate(n.Right)}
	}
	name := n.Operator
	if name == "<=" {
		name = cmp.Or(t.equalities[n.Location().From], name)
	}
	if operator, ok := operators[name]; ok {
		return &term{kind: binaryCall, name: name, binary: operator, a: t.translate(n.Left), b: t.translate(n.Right)}
	}
	return t.refuse(n, fmt.Sprintf("%q is not an operator", n.Operator), "")
}

func (t *translator) call(node ast.Node, name string, arguments []ast.Node) *term {
	if f, ok := unaries[name]; ok {
		if len(arguments) != 1 {
			return t.refuse(node, name+" takes one argument", "")
		}
		return &term{kind: unaryCall, name: name, unary: f, a: t.translate(arguments[0])}
	}
	if f, ok := binaries[name]; ok {
		if len(arguments) != 2 {
			return t.refuse(node, name+" takes two arguments", "")
		}
		return &term{kind: binaryCall, name: name, binary: f, a: t.translate(arguments[0]), b: t.translate(arguments[1])}
	}
	return t.refuse(node, fmt.Sprintf("unknown function %q", name), "; the functions are "+strings.Join(Functions(), ", "))
}

// Functions lists the functions that a formula may call.
func Functions() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(unaries)), maps.Keys(binaries))
	slices.Sort(names)
	return names
}
