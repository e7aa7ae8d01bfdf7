format: 1
name: libhmsbeagle
# This test asks for the SSE plugin, which needs SSE 4.1 and is therefore off.
tests: {skip: [hmctest]}
