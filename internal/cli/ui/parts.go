package ui

import (
	"fmt"
	"slices"
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"upkeep.dev/upkeep/internal/cli/savings"
	"upkeep.dev/upkeep/internal/wording"
)

// This file has the parts that the views are made of. A tone is good, warn, bad, info, night or plain.

// pageSize is the most rows in one view of a list.
const pageSize = 25

func card(title string, aside g.Node, body ...g.Node) g.Node {
	return h.Section(h.Class("card"),
		g.If(title != "", h.Div(h.Class("card-head"), h.H2(g.Text(title)), aside)),
		g.Group(body),
	)
}

func banner(tone, title, text string) g.Node {
	return h.Div(h.Class("banner "+tone), h.Strong(g.Text(title)), h.P(g.Text(text)))
}

func badge(tone, text string) g.Node {
	return h.Span(h.Class("badge "+tone), g.Text(text))
}

func muted(text string) g.Node {
	return h.Span(h.Class("muted"), g.Text(text))
}

// titled is a name with a line below it.
func titled(name g.Node, below string) g.Node {
	return h.Div(h.Class("titled"), name, g.If(below != "", h.Small(g.Text(below))))
}

func anchor(address, text string) g.Node {
	return h.A(h.Href(address), g.Text(text))
}

func empty(title, advice string) g.Node {
	return h.Div(h.Class("empty"), h.Strong(g.Text(title)), h.P(g.Text(advice)))
}

func notKnown() g.Node {
	return empty("Not known", "Not all of it has been read; the top of the page says why.")
}

// emptyOr gives the cause of an empty list, if that is a failed read, a missing right or the filter.
func (v *view) emptyOr(read extent, title, advice string) g.Node {
	if !read.isWhole {
		return notKnown()
	}
	if v.query.Get("q") != "" || v.query.Get("state") != "" {
		return empty("Nothing matches", "Change the filter, or clear it.")
	}
	if len(read.leftOut) > 0 {
		return empty("Nothing in what you may see", wording.FirstFew(read.leftOut, "; "))
	}
	return empty(title, advice)
}

// tile is one figure. It is a link if it has an address.
func tile(address, tone, label, figure, below string) g.Node {
	content := g.Group{h.Class("tile " + tone), h.Span(g.Text(label)), h.Strong(g.Text(figure)), h.Small(g.Text(below))}
	if address == "" {
		return h.Div(content)
	}
	return h.A(h.Href(address), content)
}

// table gives each cell its head too, since a narrow screen shows the rows as cards.
func table[T any](heads []string, rows []T, cellsOf func(T) []g.Node) g.Node {
	return h.Table(
		h.THead(h.Tr(g.Map(heads, func(head string) g.Node { return h.Th(h.Scope("col"), g.Text(head)) }))),
		h.TBody(g.Map(rows, func(row T) g.Node {
			var cells g.Group
			for i, cell := range cellsOf(row) {
				cells = append(cells, h.Td(h.Data("head", heads[i]), cell))
			}
			return h.Tr(cells)
		})),
	)
}

// filter is a form that puts what it has into the address. It keeps the rest of the query, but goes back to page 1.
func (v *view) filter(label string, more ...g.Node) g.Node {
	return h.Form(h.Class("filter"), h.Role("search"), h.Method("get"), v.keep("tz", "week", "since", "cpu-price", "memory-price"),
		h.Input(h.Type("search"), h.Name("q"), h.Value(v.query.Get("q")), h.Placeholder(label), h.Aria("label", label)),
		g.Group(more),
		h.Button(h.Type("submit"), g.Text("Filter")),
	)
}

// keep has a form send these parts of the query as they are.
func (v *view) keep(keys ...string) g.Node {
	return g.Map(keys, func(key string) g.Node {
		return g.If(v.query.Get(key) != "", h.Input(h.Type("hidden"), h.Name(key), h.Value(v.query.Get(key))))
	})
}

// menu takes pairs of a value and its text.
func menu(name, label, chosen string, pairs ...string) g.Node {
	var options g.Group
	for pair := range slices.Chunk(pairs, 2) {
		options = append(options, h.Option(h.Value(pair[0]), g.If(pair[0] == chosen, h.Selected()), g.Text(pair[1])))
	}
	return h.Select(h.Name(name), h.Aria("label", label), options)
}

// paged returns the rows of the page that the query names, and the links to the others.
func paged[T any](v *view, rows []T) ([]T, g.Node) {
	last := (len(rows) + pageSize - 1) / pageSize
	if last <= 1 {
		return rows, nil
	}
	number, _ := strconv.Atoi(v.query.Get("page")) // what is no number is the first
	number = min(max(number, 1), last)
	from, until := (number-1)*pageSize, min(number*pageSize, len(rows))
	return rows[from:until], h.Nav(h.Class("pager"), h.Aria("label", "Pages"),
		muted(fmt.Sprintf("%d to %d of %s", from+1, until, savings.Number(float64(len(rows))))),
		g.If(number > 1, h.A(h.Rel("prev"), h.Href(v.here("page", strconv.Itoa(number-1))), g.Text("Previous"))),
		g.If(number < last, h.A(h.Rel("next"), h.Href(v.here("page", strconv.Itoa(number+1))), g.Text("Next"))),
	)
}

func firstFew[T any](rows []T, most int) []T {
	return rows[:min(len(rows), most)]
}

// filtered returns a new slice, since the rows may be a cache's.
func filtered[T any](rows []T, isWanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !isWanted(row) })
}

// shape is an element of an SVG. It takes pairs of an attribute's name and its value.
func shape(name, class, title string, pairs ...string) g.Node {
	parts := g.Group{h.Class(class)}
	for pair := range slices.Chunk(pairs, 2) {
		parts = append(parts, g.Attr(pair[0], pair[1]))
	}
	return g.El(name, parts, g.If(title != "", g.El("title", g.Text(title))))
}

func label(class, x, y, text string) g.Node {
	return g.El("text", h.Class(class), g.Attr("x", x), g.Attr("y", y), g.Text(text))
}

func percent(fraction float64) string {
	return strconv.FormatFloat(100*fraction, 'f', 3, 64) + "%"
}

// legend takes pairs of a class and its text.
func legend(pairs ...string) g.Node {
	var items g.Group
	for pair := range slices.Chunk(pairs, 2) {
		items = append(items, h.Li(h.I(h.Class("swatch "+pair[0])), g.Text(pair[1])))
	}
	return h.Ul(h.Class("legend"), items)
}
