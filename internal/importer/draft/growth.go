package draft

// MostCopied bounds, in bytes, what a translation copies from its export. A short export can name one long value in
// many places, and the flow would then outgrow memory before its size could be checked.
const MostCopied = 32 << 20

// MayCopy counts bytes that are about to be copied. Once it reports false, the draft is Overgrown.
func (d *Draft) MayCopy(bytes int) bool {
	d.copied += bytes
	return !d.Overgrown()
}

// Overgrown reports whether parts of the export have been left out for their size, so that the draft is of no use.
func (d *Draft) Overgrown() bool { return d.copied > MostCopied }
