extends RefCounted
## Two of these that hold each other are never freed.

var other: RefCounted
