"""What a release is checked with: the promised surface, the reference, the stored formats and installs."""
