"""CSV, xlsx, YAML and JSON files, with errors that name the place."""
