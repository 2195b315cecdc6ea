# A balanced random 4x4 grid at four overlaps. Every key has its default value.
name: default
