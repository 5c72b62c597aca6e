package manifest

import (
	"errors"
	"fmt"
	"regexp"
)

const (
	// MaxSize is the most bytes in a file, and in a document with its aliases written out.
	MaxSize = 16 << 20
	// maxObjectSize is more than a cluster can store in one object. Only a List may be larger.
	maxObjectSize = 2 << 20
	// MaxDepth is the most levels of nesting in a document.
	MaxDepth = 100
)

var listKind = regexp.MustCompile(`kind["']?\s*:\s*["']?\w*List\b`)

// checkLength goes by the text alone, since parsing can take a hundred times its size in memory.
func (d document) checkLength() error {
	if len(d.text) > maxObjectSize && !listKind.MatchString(d.text) {
		return errors.New("this document is over 2 MiB, which is more than a cluster can store; split it, or make it a List")
	}
	return nil
}

// checkLimits refuses a decoded YAML or JSON value that is too large or too deep.
func checkLimits(value any) error {
	var size sizeCounter
	return size.add(value, 0)
}

// A sizeCounter adds up the length of each string, and one byte for each value.
type sizeCounter struct {
	bytes int
}

func (c *sizeCounter) add(value any, depth int) error {
	c.bytes++
	if text, isString := value.(string); isString {
		c.bytes += len(text)
	}
	if c.bytes > MaxSize {
		return errors.New("it is over 16 MiB with its aliases written out")
	}
	if depth > MaxDepth {
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	}

	switch value := value.(type) {
	case []any:
		for index, item := range value {
			if err := c.addEntry(index, item, depth); err != nil {
				return err
			}
		}
	case map[string]any:
		return addMapping(c, value, depth)
	case map[any]any:
		return addMapping(c, value, depth)
	}
	return nil
}

// addMapping is generic because JSON's keys are strings, while YAML's may be of any type.
func addMapping[Key comparable](c *sizeCounter, mapping map[Key]any, depth int) error {
	for key, item := range mapping {
		if err := c.addEntry(key, item, depth); err != nil {
			return err
		}
	}
	return nil
}

func (c *sizeCounter) addEntry(key, item any, depth int) error {
	if err := c.add(key, depth); err != nil {
		return err
	}
	return c.add(item, depth+1)
}
