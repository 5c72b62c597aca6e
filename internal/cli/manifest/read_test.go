package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func readString(text string) ([]*Object, error) {
	found, err := Read([]string{"-"}, strings.NewReader(text), Interest{})
	return found.Objects, err
}

func TestDocumentsAndTheirLines(t *testing.T) {
	tests := []struct {
		name string
		text string
		// want lists each object as kind:line.
		want    string
		wantErr string
	}{
		{name: "markers", text: "kind: A\n---\n\nkind: B\n...\n---\n", want: "A:1 B:4"},
		{name: "comments above", text: "# a\nkind: A\n---\n# b\nkind: B\n", want: "A:1 B:4"},
		{name: "a value on the marker's line", text: "--- {kind: A}\n--- {kind: B}", want: "A:1 B:2"},
		{name: "no start after an end", text: "kind: A\n...\nkind: B\n", want: "A:1 B:3"},
		{name: "an empty document with an end", text: "---\n...\n---\nkind: A\n", want: "A:4"},
		{name: "a version", text: "%YAML 1.2\n---\nkind: A\n", want: "A:3"},
		{name: "dashes in a string", text: "kind: A\ntext: |\n  ---\n  kind: B\n", want: "A:1"},
		{name: "a line separator in a string", text: "kind: A\ntext: \"a\u2028b\"\n---\nkind: B\n", want: "A:1 B:4"},
		{name: "joined files", text: "\ufeffkind: A\r\n\ufeff---\r\nkind: B\r\n", want: "A:1 B:3"},
		{name: "a stream of JSON", text: "{\n\"kind\": \"A\"}\n{\"kind\": \"B\"}", want: "A:1 B:3"},
		{
			name:    "a bad document hides no other",
			text:    "kind: A\n---\nkind: B\nspec: @\n---\nkind: C\n",
			want:    "A:1 C:6",
			wantErr: "standard input:3: it is not valid YAML: line 4:",
		},
		{
			name:    "as with kubectl, an anchor ends with its document",
			text:    "kind: &kind A\n---\nkind: *kind\n",
			want:    "A:1",
			wantErr: "unknown anchor",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			objects, err := readString(test.text)
			var found []string
			for _, object := range objects {
				found = append(found, fmt.Sprintf("%s:%d", object.GetKind(), object.Line))
			}
			if got := strings.Join(found, " "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if test.wantErr == "" && err != nil {
				t.Errorf("unexpected error: %v", err)
			}
			if !strings.Contains(fmt.Sprint(err), test.wantErr) {
				t.Errorf("got error %v, want %q", err, test.wantErr)
			}
		})
	}
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	objects, err := readString("kind: A\nvalues: [no, 'no', 010, 2027-03-29, ~]\n")
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%#v", objects[0].Object["values"])
	want := fmt.Sprintf("%#v", []any{false, "no", 8, "2027-03-29", nil})
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
