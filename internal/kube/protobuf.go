package kube

import (
	"bytes"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file decodes a list one object at a time, since a whole page of them would be much of a pass's memory.
// It can also skip their specs, which the server cannot leave out, and which are most of what a large list costs.

// The numbers of fields in Kubernetes' protobuf, which never change.
const (
	contentField       = 2 // of the envelope around every reply
	metadataField      = 1 // of an object, or of a list
	itemField          = 2
	specField          = 2
	managedFieldsField = 17
)

// protobufPrefix comes before the envelope.
var protobufPrefix = []byte("k8s\x00")

// A protobufMessage merges what it decodes into what it has.
type protobufMessage interface{ Unmarshal([]byte) error }

func decodeProtobufPage[T any](reply []byte, q Query, visit func(*T)) (*metav1.ListMeta, error) {
	envelope, isProtobuf := bytes.CutPrefix(reply, protobufPrefix)
	if !isProtobuf {
		return nil, errors.New("the reply is not protobuf")
	}
	page := &metav1.ListMeta{}
	readList := func(f protobufField) error {
		if f.number != itemField {
			return page.Unmarshal(f.content)
		}
		object := new(T)
		if err := decodeObject(f.content, any(object).(protobufMessage), q.Slim); err != nil {
			return err
		}
		visit(object)
		return nil
	}
	return page, eachField(envelope, func(f protobufField) error {
		if f.number != contentField {
			return nil
		}
		return eachField(f.content, readList)
	})
}

func decodeObject(data []byte, object protobufMessage, isSlim bool) error {
	if !isSlim {
		return object.Unmarshal(data)
	}
	metadata := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(protobufMessage)
	return eachField(data, func(f protobufField) error {
		switch f.number {
		case specField:
			return nil
		case metadataField:
			return eachField(f.content, func(f protobufField) error {
				if f.number == managedFieldsField {
					return nil
				}
				return metadata.Unmarshal(f.whole)
			})
		}
		return object.Unmarshal(f.whole)
	})
}

type protobufField struct {
	number protowire.Number
	// whole has the field's tag too. content is set only for a field with a length, such as a message.
	whole, content []byte
}

func eachField(message []byte, do func(protobufField) error) error {
	for len(message) > 0 {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		f := protobufField{number: number, whole: message[:length]}
		if wireType == protowire.BytesType {
			f.content, _ = protowire.ConsumeBytes(f.whole[protowire.SizeTag(number):])
		}
		if err := do(f); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}
