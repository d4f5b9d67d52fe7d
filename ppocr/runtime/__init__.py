"""Running exported models: the model directory, backends, threads and processes."""
