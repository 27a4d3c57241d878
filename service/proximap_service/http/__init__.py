"""Routes, uploads, access, errors and OpenAPI."""
