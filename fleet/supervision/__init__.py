"""Watch every drone, and give each trouble the mildest answer that is safe."""
