package formula

import (
	"slices"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

var (
	comparisons = []string{"<", "<=", ">", ">=", "==", "!="}
	// looser are the tokens that end a comparison.
	looser = []string{"and", "&&", "or", "||", "?", ":", ",", "{"}
)

// respell words a well-formed text so that expr reads it as a mathematician does. expr would take
// "not x > 1" as "(not x) > 1", and chains no equality. So a negated comparison is put in brackets, and each
// equality is written "<=" and listed by its place.
func respell(text string) (respelt string, equalities map[int]string) {
	tokens, _ := lexer.Lex(file.NewSource(text)) // it has been parsed already
	source, equalities := []rune(text), map[int]string{}
	var out []rune
	closing := make([]int, len(tokens))
	for i, token := range tokens[:len(tokens)-1] {
		out = append(out, slices.Repeat([]rune{')'}, closing[i])...)
		if token.Is(lexer.Operator, "==", "!=") {
			equalities[len(out)], out = token.Value, append(out, '<', '=')
			continue
		}
		out = append(append(out, source[token.From:token.To]...), ' ')
		if token.Is(lexer.Operator, "not", "!") {
			if length, compares := comparisonAhead(tokens[i+1:]); compares {
				out = append(out, '(')
				closing[i+1+length]++
			}
		}
	}
	return string(append(out, slices.Repeat([]rune{')'}, closing[len(tokens)-1])...)), equalities
}

// comparisonAhead counts the tokens up to the next that binds more loosely than a comparison, and reports whether they hold one.
func comparisonAhead(tokens []lexer.Token) (length int, compares bool) {
	for depth := 0; ; length++ {
		switch token := tokens[length]; {
		case token.Kind == lexer.EOF, depth == 0 && (token.Is(lexer.Bracket, ")", "}") || slices.Contains(looser, token.Value)):
			return length, compares
		case token.Is(lexer.Bracket, "(", "{"):
			depth++
		case token.Is(lexer.Bracket, ")", "}"):
			depth--
		case depth == 0 && slices.Contains(comparisons, token.Value):
			compares = true
		}
	}
}
