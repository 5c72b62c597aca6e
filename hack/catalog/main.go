// Command catalog writes all that follows from the rows of internal/catalog. Run it from the project's root.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if err := errors.Join(writeRights(), writeTables()); err != nil {
		log.Fatal(err)
	}
}

// edit replaces a file's text with what change makes of it.
func edit(name string, change func(text string) (string, error)) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	text, err := change(string(data))
	if err != nil {
		return &os.PathError{Op: "generating", Path: name, Err: err}
	}
	return write(name, text)
}

func write(name, text string) error {
	return os.WriteFile(filepath.FromSlash(name), []byte(text), 0o644)
}
