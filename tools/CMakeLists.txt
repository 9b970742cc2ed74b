# The mlc executable.
