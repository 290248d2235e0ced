package ttree

import (
	"fmt"

	"github.com/sagitta-hep/sagitta/eventio/rootio/internal/rootfile"
)

// A member is a TStreamerElement. Its comment has the range of a packed real.
type member struct{ typeName, comment []byte }

// memberOf returns what only the file's description of a class says of the member in a branch.
func (t *tree) memberOf(b *branch) (member, error) {
	list, err := t.file.Classes()
	if err != nil {
		return member{}, err
	}
	whole := object{Cursor: list}
	items, n := whole.array(true)
	for range n {
		class, item := items.pointer()
		items.TString() // the item's option
		if items.Err() != nil {
			break
		}
		if class != "TStreamerInfo" {
			continue
		}
		info := item.next()
		name, _ := info.named()
		checksum, version := info.Uint(4), info.Int(4)
		// A class without a version of its own is known by its checksum.
		if string(name) == string(b.owner) && (checksum == b.ownerChecksum || b.ownerChecksum == 0 && version == b.ownerVersion) {
			return info.member(b.index)
		}
	}
	list.Fail(fmt.Errorf("the file does not describe its class %.200s", b.owner))
	return member{}, list.Err()
}

// member reads on from the version in a TStreamerInfo.
func (o *object) member(index int64) (m member, err error) {
	_, array := o.pointer()
	items, n := array.array(false)
	if index >= int64(n) {
		o.Fail(rootfile.Damaged("its class has no member %d", index))
		return m, o.Err()
	}
	for range index {
		items.pointer()
	}
	class, item := items.pointer()
	element := item.next()
	if class == "TStreamerSTLstring" {
		element = element.next()
	}
	element = element.next()
	_, m.comment = element.named()
	element.Take(4*4 + 5*4) // fType, fSize, fArrayLength, fArrayDim, fMaxIndex
	m.typeName = element.TString()
	return m, o.Err()
}
