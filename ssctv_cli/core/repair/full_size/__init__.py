"""The engine for images of any size, which need not fit in memory.

`stream` shrinks the images to drafts, `matching` finds each one's donors, `rounds` improves the
drafts by the mix of predictions that validates best, and `tiles` brings them back to full size.
"""
