package brightness

// beyond drops the upsets of a field that swings if they recur all through its frames. A standing wave's change passes for
// one of gain except about its flat instants, so at a few frames a period those stand out as sudden.
func (u upsets) beyond(swings bool, frames int) upsets {
	const fewest, every = 3, 12
	if count := len(u.events) + len(u.visits); swings && count >= fewest && count*every >= frames {
		return upsets{}
	}
	return u
}
