// Package terminal writes text for people: in colour only on a terminal, and
// never with a control character that came from a file or a cluster.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Style is an ANSI code.
type Style int

// The styles in use.
const (
	Plain  Style = 0
	Bold   Style = 1
	Red    Style = 31
	Yellow Style = 33
)

// Writer writes lines.
type Writer struct {
	out    io.Writer
	colour bool
}

// New returns a Writer that uses colour if out is a terminal, unless NO_COLOR is set.
func New(out io.Writer) *Writer {
	return &Writer{out: out, colour: wantsColour(out)}
}

func wantsColour(out io.Writer) bool {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return false
	}
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Line writes a line of plain text.
func (w *Writer) Line(format string, args ...any) {
	w.Styled(Plain, format, args...)
}

// Styled writes a line in a style.
func (w *Writer) Styled(style Style, format string, args ...any) {
	text := strings.Map(controlToSpace, fmt.Sprintf(format, args...))
	if w.colour && style != Plain {
		text = fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
	}
	fmt.Fprintln(w.out, text)
}

func controlToSpace(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

// Table aligns rows of equal length. A column that is empty throughout is left out,
// unless it is the first, which callers use to indent the table.
func (w *Writer) Table(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			if i == 0 || widths[i] > 0 {
				fmt.Fprintf(&text, "%-*s  ", widths[i], cell)
			}
		}
		w.Line("%s", strings.TrimRight(text.String(), " "))
	}
}
