"""How labels of whole images mark a ruling line."""

# The transcription of a polygon without thickness, whose first half of the points runs along the ruling line.
# It is also marked `difficult`, so that everything but the detector's training ignores it.
RULE = "###rule"
