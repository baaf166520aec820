package aun

import "encoding/json"

// Object is a JSON object. What the client hands out has its integers as int64, and null as nil.
type Object = map[string]any

// deepCopy also turns the decoder's json.Number into int64, wherever that is exact.
func deepCopy(value any) any {
	switch value := value.(type) {
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
	case Object:
		return copyObject(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = deepCopy(item)
		}
		return items
	}
	return value
}

func copyObject(object Object) Object {
	fields := make(Object, len(object))
	for name, value := range object {
		fields[name] = deepCopy(value)
	}
	return fields
}

// text is empty for anything but a string.
func text(value any) string {
	text, _ := value.(string)
	return text
}

// integer is 0 for anything but an int64.
func integer(value any) int64 {
	integer, _ := value.(int64)
	return integer
}

// objects is the objects in a list, whether it was decoded or the application built it.
func objects(list any) []Object {
	found, _ := list.([]Object)
	items, _ := list.([]any)
	for _, item := range items {
		if object, ok := item.(Object); ok {
			found = append(found, object)
		}
	}
	return found
}
