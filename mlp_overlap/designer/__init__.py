"""The graphical problem editor (Verley §3): a local page on which to paint a two-axis grid."""
