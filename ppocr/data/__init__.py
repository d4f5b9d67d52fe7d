"""Reading, checking, splitting and converting labelled images, in the common label formats."""
